/* rdf.csv: the mean of a stage's samples, written at its end. */
#include "common/analysis_payload.h"
#include "common/maths.h"
#include "master/output/samples.h"

static double shell_volume(int dimensions, double inner, double outer)
{
    if (dimensions == 2)
        return PI * (outer * outer - inner * inner);
    return 4 * PI / 3 * (outer * outer * outer - inner * inner * inner);
}

/* An atom's own images are pairs like any other, so an ideal gas has N^2 / 2 of them in each volume of the
 * box. */
static bool write_rdf(struct writer *writer, const struct report *report, const double *sums,
                      struct error *err)
{
    static const char *const header[] = {"stage", "r", "g", NULL};
    const struct job *job = writer->job;
    const struct output *output = &job->stages[report->stage].output;
    const double width = output->rdf.max / output->rdf.bins, samples = *running_sums(writer, "samples", 1);
    const size_t bins = (size_t)output->rdf.bins, pairs = species_pair_count(job->species_count);
    struct csv_row row = {.file = &writer->file};
    bool ok = samples_header(writer, header, "g", true, err);
    for (size_t bin = 0; ok && bin < bins; bin++) {
        double inner = (double)bin * width, all = 0, atoms = (double)job->atom_count;
        double ideal = samples * shell_volume(report->box.dimensions, inner, inner + width) / 2;
        for (size_t pair = 0; pair < pairs; pair++)
            all += sums[pair * bins + bin];
        csv_integer(&row, report->stage + 1);
        csv_number(&row, ((double)bin + 0.5) * output->rdf.max / output->rdf.bins);
        csv_number(&row, all / (ideal * atoms * atoms));
        size_t pair = 0;
        for (int a = 0; a < job->species_count; a++)
            for (int b = a; b < job->species_count; b++) {
                double ways =
                    (double)job->species[a].count * (double)job->species[b].count * (a == b ? 1 : 2);
                csv_number(&row, ratio(sums[pair++ * bins + bin], ideal * ways));
            }
        ok = csv_end(&row, err);
    }
    return ok;
}

static bool add_rdf(struct writer *writer, const struct report *report, struct error *err)
{
    if (report->kind == REPORT_RDF) {
        struct reader in = reader_of(report->payload, report->payload_size);
        size_t count = species_pair_count(writer->job->species_count) *
                       (size_t)writer->job->stages[report->stage].output.rdf.bins;
        double *sums = running_sums(writer, "pairs_x_volume", count), volume = box_volume(&report->box);
        for (size_t i = 0; i < count; i++)
            sums[i] += (double)get_i64(&in) * volume;
        REQUIRE(!in.failed);
        ++*running_sums(writer, "samples", 1);
    } else if (report->kind == REPORT_STAGE_END && writer->values.count > 0) {
        if (!write_rdf(writer, report, columns_data(&writer->values, "pairs_x_volume"), err))
            return false;
        columns_free(&writer->values);
    }
    return true;
}

const struct writer_type rdf_writer = {.file_name = "rdf.csv", .add = add_rdf};
