/* What the text formats share: a header with numbers, and then a line for each atom. */
#ifndef MASTER_OUTPUT_ATOM_TEXT_H
#define MASTER_OUTPUT_ATOM_TEXT_H

#include "common/atoms.h"
#include "common/job.h"
#include "common/report.h"
#include "master/output/result_file.h"

enum { ALL_DIGITS = 0 }; /* as many as it takes to read back exactly */

/* As printf. The text waits in the file's buffer. */
void text_put(struct result_file *file, const char *format, ...) PRINTF_LIKE(2);
/* Exact numbers with spaces between them, and then `after`. */
void text_put_numbers(struct result_file *file, const double *values, int count, const char *after);

enum field_kind {
    FIELD_REALS,    /* double x width */
    FIELD_INTEGERS, /* int32_t x width */
    FIELD_NAME,     /* the rest take the species column */
    FIELD_TYPE,
    FIELD_ATOMIC_NUMBER,
    FIELD_TEXT, /* the same string on every line */
};

struct field {
    const char *heading; /* as the format spells it */
    enum field_kind kind;
    int width;
    const void *data; /* NULL leaves the field out */
};

struct atom_table {
    const struct job *job;
    const struct field *fields;
    size_t field_count, rows;
    int digits;
};

void text_put_headings(struct result_file *file, const struct atom_table *table);
bool text_put_atoms(struct result_file *file, const struct atom_table *table, struct error *err);

bool species_are_elements(const struct job *job);

#endif
