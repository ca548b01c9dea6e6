/* Reads the files of a run's folder, which a live run may be extending or cutting back. */
#ifndef MASTER_VIEW_DATA_FOLDER_H
#define MASTER_VIEW_DATA_FOLDER_H

#include <stdint.h>
#include <stdio.h>

#include "common/error.h"

/* Holds the header of rdf.csv for the most species with the longest names. */
enum { FOLDER_LINE_SIZE = 1 << 16 };

struct folder_file {
    const char *name;
    FILE *stream;
    int64_t size;                /* when it was opened */
    int64_t line_start;          /* of `line` */
    int64_t at;                  /* where the next line begins */
    char line[FOLDER_LINE_SIZE]; /* with its line end */
};

/* Only a plain file is opened: a link could lead out of the folder. Borrows `name`. */
struct folder_file *folder_open(const char *folder, const char *name, struct error *err);
void folder_close(struct folder_file *file); /* accepts NULL */
/* -1 if folder_open would not open it. */
int64_t folder_file_size(const char *folder, const char *name);

/* False at the end, and for a line that is unfinished or too long. */
bool folder_next_line(struct folder_file *file);
/* Goes to the first line that begins at or after `offset`. */
void folder_seek_line(struct folder_file *file, int64_t offset);
bool folder_read(const struct folder_file *file, int64_t offset, void *out, size_t size);

#endif
