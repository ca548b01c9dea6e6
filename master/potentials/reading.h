/* What the readers of potential files share. */
#ifndef MASTER_POTENTIALS_READING_H
#define MASTER_POTENTIALS_READING_H

#include "common/potential_tables.h"
#include "master/formats/lines.h"
#include "master/potentials/potential_file.h"

struct reading {
    struct lines in;
    const struct potential_request *request;
    struct job *job;
    struct error *note;
};

/* Each begins with the file's first line read, and none of it used. */
bool tersoff_file_read(struct reading *reading);
bool sw_file_read(struct reading *reading);
bool eam_file_read(struct reading *reading);
bool table_file_read(struct reading *reading);

/* Names that a file uses, each once, in order of appearance. */
struct names {
    char (*name)[NAME_SIZE];
    size_t count, capacity;
};

void names_free(struct names *names);
/* Gives the name's place, adding it if it is new. Fails if it is too long, or one too many. */
bool names_add(struct names *names, struct lines *in, const char *name, int *place);

/* What the file should call a species. */
const char *reading_element(const struct reading *reading, int species);
/* Finds each species' place among the names. Letter case counts only between two that differ in nothing
 * else. A failure points at `line`. */
bool reading_match(struct reading *reading, const struct names *names, size_t line, int place[MAX_SPECIES]);

/* Adds a column of zeros to the potential's parameters. */
void *reading_column(struct reading *reading, const char *name, size_t count, size_t size);
/* For a fault that shows only after its line was left. Returns false. */
bool reading_fail_at(struct reading *reading, size_t line, const char *format, ...) PRINTF_LIKE(3);
/* Tells the user something about a line. Only the first note is kept. */
void reading_note(struct reading *reading, size_t line, const char *format, ...) PRINTF_LIKE(3);

#endif
