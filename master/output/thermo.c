#include "master/output/thermo.h"

#include <string.h>

#include "master/output/csv.h"
#include "master/output/writer.h"

const char *const thermo_names[THERMO_QUANTITIES] = {"temperature",
                                                     "potential_energy",
                                                     "kinetic_energy",
                                                     "total_energy",
                                                     "conserved",
                                                     "pressure",
                                                     "pxx",
                                                     "pyy",
                                                     "pzz",
                                                     "pxy",
                                                     "pxz",
                                                     "pyz",
                                                     "volume",
                                                     "lx",
                                                     "ly",
                                                     "lz"};

static struct thermo thermo_of(const struct report *report)
{
    struct thermo thermo;
    REQUIRE(report->payload_size == sizeof thermo);
    memcpy(&thermo, report->payload, sizeof thermo);
    return thermo;
}

void thermo_quantities(const struct report *report, double out[THERMO_QUANTITIES])
{
    struct thermo thermo = thermo_of(report);
    const struct box *box = &report->box;
    double trace = 0;
    for (int axis = 0; axis < box->dimensions; axis++)
        trace += thermo.pressure[axis];

    *out++ = thermo.temperature;
    *out++ = thermo.potential_energy;
    *out++ = thermo.kinetic_energy;
    *out++ = thermo.potential_energy + thermo.kinetic_energy;
    *out++ = thermo.conserved;
    *out++ = trace / box->dimensions;
    out = mempcpy(out, thermo.pressure, sizeof thermo.pressure);
    *out++ = box_volume(box);
    for (int axis = 0; axis < 3; axis++)
        *out++ = box->cell[axis][axis];
}

static bool write_header(struct writer *writer, struct error *err)
{
    struct csv_row row = {.file = &writer->file};
    csv_text(&row, "step");
    csv_text(&row, "time");
    csv_text(&row, "stage");
    for (int i = 0; i < THERMO_QUANTITIES; i++)
        csv_text(&row, thermo_names[i]);
    if (job_has_hard_spheres(writer->job))
        csv_text(&row, "collisions");
    return csv_end(&row, err);
}

static bool add_row(struct writer *writer, const struct report *report, struct error *err)
{
    if (report->kind != REPORT_THERMO)
        return true;
    if (result_file_is_empty(&writer->file) && !write_header(writer, err))
        return false;
    double quantities[THERMO_QUANTITIES];
    thermo_quantities(report, quantities);

    struct csv_row row = {.file = &writer->file};
    csv_integer(&row, report->step);
    csv_number(&row, report->time);
    csv_integer(&row, report->stage + 1);
    for (int i = 0; i < THERMO_QUANTITIES; i++)
        csv_number(&row, quantities[i]);
    if (job_has_hard_spheres(writer->job))
        csv_integer(&row, thermo_of(report).collisions);
    return csv_end(&row, err);
}

const struct writer_type thermo_writer = {.file_name = "thermo.csv", .add = add_row};
