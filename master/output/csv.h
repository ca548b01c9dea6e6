/* Rows of a CSV result file. Numbers read back exactly. */
#ifndef MASTER_OUTPUT_CSV_H
#define MASTER_OUTPUT_CSV_H

#include "master/output/result_file.h"

/* Start with `struct csv_row row = {.file = file}`. After csv_end it is ready for the next row. */
struct csv_row {
    struct result_file *file;
    size_t size; /* of its cells so far, which are the file's last pending bytes */
    bool not_finite;
};

/* Quoted if it must be, and kept from being a spreadsheet's formula. "" gives an empty cell. */
void csv_text(struct csv_row *row, const char *text);
void csv_integer(struct csv_row *row, int64_t value);
void csv_number(struct csv_row *row, double value);
/* Refuses, and leaves out, a row with a number that is not finite. */
bool csv_end(struct csv_row *row, struct error *err);

#endif
