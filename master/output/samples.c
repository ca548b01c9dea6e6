/* rdf.csv, msd.csv and profile.csv, from the workers' samples. The first and the last hold means over a
 * stage, and are written at its end. */
#include <stdlib.h>

#include "common/analysis_payload.h"
#include "common/maths.h"
#include "common/memory.h"
#include "master/output/csv.h"
#include "master/output/writer.h"

/* The prefix keeps a species' name apart from the fixed columns, and from a spreadsheet's formulas. */
static void put_species_heading(struct csv_row *row, const char *prefix, const char *first,
                                const char *second)
{
    char *text = text_new("%s_%s%s%s", prefix, first, *second != '\0' ? "-" : "", second);
    csv_text(row, text);
    free(text);
}

static bool write_header(struct writer *writer, const char *const *fixed, const char *prefix, bool pairs,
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

static double *running_sums(struct writer *writer, const char *name, size_t count)
{
    return columns_values(&writer->values, name, TYPE_F64, count);
}

static double ratio(double above, double below)
{
    return below > 0 ? above / below : 0;
}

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
    bool ok = write_header(writer, header, "g", true, err);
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
    return write_header(writer, header, "msd", false, err) &&
           write_msd_row(writer, report->stage, time, squares, err);
}

static bool write_profile(struct writer *writer, const struct report *report, const double *sums,
                          struct error *err)
{
    static const char *const header[] = {"stage", "position", "density", "temperature",
                                         "vx",    "vy",       "vz",      NULL};
    const struct job *job = writer->job;
    const int bins = job->stages[report->stage].output.profile.bins;
    const double samples = *running_sums(writer, "samples", 1), origin = *running_sums(writer, "origin", 1),
                 length = *running_sums(writer, "length", 1);
    struct csv_row row = {.file = &writer->file};
    bool ok = write_header(writer, header, "density", false, err);
    for (int bin = 0; ok && bin < bins; bin++, sums += PROFILE_COUNTS + job->species_count) {
        double density = 0;
        for (int s = 0; s < job->species_count; s++)
            density += sums[PROFILE_COUNTS + s];
        csv_integer(&row, report->stage + 1);
        csv_number(&row, (origin + length * (bin + 0.5) / bins) / samples);
        csv_number(&row, density / samples);
        csv_number(&row, ratio(sums[PROFILE_HEAT], sums[PROFILE_FREEDOM] * units_of(job->units)->boltzmann));
        for (int axis = 0; axis < 3; axis++)
            csv_number(&row, ratio(sums[PROFILE_MOMENTUM + axis], sums[PROFILE_MASS]));
        for (int s = 0; s < job->species_count; s++)
            csv_number(&row, sums[PROFILE_COUNTS + s] / samples);
        ok = csv_end(&row, err);
    }
    return ok;
}

static bool add_profile(struct writer *writer, const struct report *report, struct error *err)
{
    if (report->kind == REPORT_PROFILE) {
        const struct output *output = &writer->job->stages[report->stage].output;
        struct reader in = reader_of(report->payload, report->payload_size);
        size_t width = PROFILE_COUNTS + (size_t)writer->job->species_count;
        size_t count = width * (size_t)output->profile.bins;
        double *sums = running_sums(writer, "bins", count);
        double per_volume = output->profile.bins / box_volume(&report->box);
        for (size_t i = 0; i < count; i++)
            sums[i] += get_f64(&in) * (i % width < PROFILE_COUNTS ? 1 : per_volume);
        REQUIRE(!in.failed);
        ++*running_sums(writer, "samples", 1);
        *running_sums(writer, "origin", 1) += report->box.origin[output->profile.axis];
        *running_sums(writer, "length", 1) += report->box.cell[output->profile.axis][output->profile.axis];
    } else if (report->kind == REPORT_STAGE_END && writer->values.count > 0) {
        if (!write_profile(writer, report, columns_data(&writer->values, "bins"), err))
            return false;
        columns_free(&writer->values);
    }
    return true;
}

const struct writer_type rdf_writer = {.file_name = "rdf.csv", .add = add_rdf};
const struct writer_type msd_writer = {.file_name = "msd.csv", .add = add_msd};
const struct writer_type profile_writer = {.file_name = "profile.csv", .add = add_profile};
