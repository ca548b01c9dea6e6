/* msd.csv: a row for each sample. */
#include "master/output/samples.h"

static bool write_msd_row(struct writer *writer, int stage, double time, const double *squares,
                          struct error *err)
{
    const struct job *job = writer->job;
    double mean = 0;
    for (int s = 0; s < job->species_count; s++)
        mean += squares[s] * ((double)job->species[s].count / (double)job->atom_count);
    struct csv_row row = {.file = &writer->file};
    csv_integer(&row, stage + 1);
    csv_number(&row, time);
    csv_number(&row, mean);
    for (int s = 0; s < job->species_count; s++)
        csv_number(&row, squares[s]);
    return csv_end(&row, err);
}

static bool add_msd(struct writer *writer, const struct report *report, struct error *err)
{
    static const char *const header[] = {"stage", "time", "msd", NULL};
    if (report->kind != REPORT_MSD)
        return true;
    double squares[MAX_SPECIES] = {0};
    struct reader in = reader_of(report->payload, report->payload_size);
    double time = get_f64(&in);
    get_bytes(&in, squares, (size_t)writer->job->species_count * sizeof *squares);
    REQUIRE(!in.failed);
    return samples_header(writer, header, "msd", false, err) &&
           write_msd_row(writer, report->stage, time, squares, err);
}

const struct writer_type msd_writer = {.file_name = "msd.csv", .add = add_msd};
