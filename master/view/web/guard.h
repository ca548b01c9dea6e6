/* Decides who may talk to the dashboard, and what they may ask of a run. */
#ifndef MASTER_VIEW_WEB_GUARD_H
#define MASTER_VIEW_WEB_GUARD_H

#include <jansson.h>

#include "master/view/web/page.h"

/* Why the request is refused, or NULL. A header or token that it lacks is NULL. */
const char *guard_refusal(const struct secret *secret, const char *host, const char *origin,
                          const char *token);
/* Only what one of the page's buttons sends, with no further field. */
bool guard_allows_command(const json_t *asked);

#endif
