/* profile.csv: the mean of a stage's samples, written at its end. */
#include "common/analysis_payload.h"
#include "master/output/samples.h"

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
    bool ok = samples_header(writer, header, "density", false, err);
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

const struct writer_type profile_writer = {.file_name = "profile.csv", .add = add_profile};
