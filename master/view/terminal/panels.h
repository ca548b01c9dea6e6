/* The three parts of `steadmd status`, laid out from the status object. A missing field is left out. */
#ifndef MASTER_VIEW_TERMINAL_PANELS_H
#define MASTER_VIEW_TERMINAL_PANELS_H

#include <jansson.h>

#include "master/view/terminal/sheet.h"

void panel_progress(struct sheet *sheet, const json_t *status);
void panel_cluster(struct sheet *sheet, const json_t *status);
/* The newest `most`, oldest first. */
void panel_events(struct sheet *sheet, const json_t *status, size_t most);

#endif
