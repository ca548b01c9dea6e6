/* A bounded part of a text file of any size, in a time that does not grow with it. An excerpt holds whole
 * lines, after a first one that says "whole" or "part". */
#ifndef MASTER_VIEW_DATA_EXCERPT_H
#define MASTER_VIEW_DATA_EXCERPT_H

#include "common/bytes.h"
#include "master/view/data/folder.h"

/* A CSV file's header, and the rows whose first column, which never falls, is from `from` to `to`. If they
 * pass about `budget` bytes, evenly spaced ones are taken, with the first and the last. */
void excerpt_rows(struct folder_file *file, int64_t from, int64_t to, int64_t budget, struct bytes *out);
/* The last lines, within `budget` bytes. */
void excerpt_tail(struct folder_file *file, int64_t budget, struct bytes *out);

#endif
