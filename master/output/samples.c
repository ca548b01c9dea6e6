#include "master/output/samples.h"

#include <stdlib.h>

#include "common/memory.h"

/* The prefix keeps a species' name apart from the fixed columns, and from a spreadsheet's formulas. */
static void put_species_heading(struct csv_row *row, const char *prefix, const char *first,
                                const char *second)
{
    char *text = text_new("%s_%s%s%s", prefix, first, *second != '\0' ? "-" : "", second);
    csv_text(row, text);
    free(text);
}

bool samples_header(struct writer *writer, const char *const *fixed, const char *prefix, bool pairs,
                    struct error *err)
{
    if (!result_file_is_empty(&writer->file))
        return true;
    const struct species *species = writer->job->species, *end = species + writer->job->species_count;
    struct csv_row row = {.file = &writer->file};
    for (; *fixed != NULL; fixed++)
        csv_text(&row, *fixed);
    for (const struct species *a = species; a < end; a++)
        for (const struct species *b = a; b < (pairs ? end : a + 1); b++)
            put_species_heading(&row, prefix, a->name, pairs ? b->name : "");
    return csv_end(&row, err);
}
