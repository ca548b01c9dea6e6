/* Decides who may talk to the dashboard. */
#ifndef MASTER_VIEW_WEB_GUARD_H
#define MASTER_VIEW_WEB_GUARD_H

#include "master/view/web/page.h"

/* Why the request is refused, or NULL. A header or token that it lacks is NULL. */
const char *guard_refusal(const struct secret *secret, const char *host, const char *origin,
                          const char *token);

#endif
