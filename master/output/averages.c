/* averages.csv: the mean of each thermo column over the rows of each stage of dynamics. */
#include "common/memory.h"
#include "master/output/block_average.h"
#include "master/output/csv.h"
#include "master/output/thermo.h"
#include "master/output/writer.h"

static struct block_level *levels_of(struct writer *writer, int quantity)
{
    size_t values = BLOCK_LEVELS * sizeof(struct block_level) / sizeof(double);
    return columns_values(&writer->values, thermo_names[quantity], TYPE_F64, values);
}

static bool write_stage(struct writer *writer, int stage, int64_t rows, struct error *err)
{
    static const char *const header[] = {"stage", "quantity", "mean", "error", "samples", "note"};
    struct csv_row row = {.file = &writer->file};
    if (result_file_is_empty(&writer->file)) {
        for (size_t i = 0; i < COUNT_OF(header); i++)
            csv_text(&row, header[i]);
        if (!csv_end(&row, err))
            return false;
    }
    for (int quantity = 0; quantity < THERMO_QUANTITIES && rows > 0; quantity++) {
        struct estimate estimate = block_average_estimate(levels_of(writer, quantity), rows);
        csv_integer(&row, stage + 1);
        csv_text(&row, thermo_names[quantity]);
        csv_number(&row, estimate.mean);
        csv_number(&row, estimate.error);
        csv_integer(&row, rows);
        csv_text(&row, estimate.trusted ? "" : "too short");
        if (!csv_end(&row, err))
            return false;
    }
    columns_free(&writer->values);
    return true;
}

static bool add(struct writer *writer, const struct report *report, struct error *err)
{
    if (report->kind != REPORT_THERMO && report->kind != REPORT_STAGE_END)
        return true;
    int64_t *rows = columns_values(&writer->values, "rows", TYPE_I64, 1);
    if (report->kind == REPORT_STAGE_END)
        return write_stage(writer, report->stage, *rows, err);
    /* The pressure of hard spheres is a mean since the row before, so the run's first row has none. */
    if (writer->job->stages[report->stage].type == STAGE_MINIMIZE ||
        (report->step == 0 && job_has_hard_spheres(writer->job)))
        return true;
    double values[THERMO_QUANTITIES];
    thermo_quantities(report, values);
    for (int quantity = 0; quantity < THERMO_QUANTITIES; quantity++)
        block_average_add(levels_of(writer, quantity), *rows, values[quantity]);
    ++*rows;
    return true;
}

const struct writer_type averages_writer = {.file_name = "averages.csv", .add = add};
