/* The one HTML page of the dashboard and of a report, with its styles and scripts inside it. */
#ifndef MASTER_VIEW_WEB_PAGE_H
#define MASTER_VIEW_WEB_PAGE_H

#include "common/bytes.h"

/* 128 random bits, in hexadecimal. */
struct secret {
    char text[33];
};

struct secret secret_new(void);

/* Asks the server that it came from. */
void page_of_dashboard(struct bytes *out);
/* Holds the answers about the run in `folder`, and may ask nobody. */
void page_of_report(const char *folder, struct bytes *out);

#endif
