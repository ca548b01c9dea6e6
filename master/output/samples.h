/* What rdf.csv, msd.csv and profile.csv share. */
#ifndef MASTER_OUTPUT_SAMPLES_H
#define MASTER_OUTPUT_SAMPLES_H

#include "master/output/csv.h"
#include "master/output/writer.h"

/* If the file is empty: the fixed columns, which end with NULL, and one for each species or pair of them. */
bool samples_header(struct writer *writer, const char *const *fixed, const char *prefix, bool pairs,
                    struct error *err);

static inline double *running_sums(struct writer *writer, const char *name, size_t count)
{
    return columns_values(&writer->values, name, TYPE_F64, count);
}

static inline double ratio(double above, double below)
{
    return below > 0 ? above / below : 0;
}

#endif
