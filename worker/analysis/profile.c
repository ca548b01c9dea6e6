/* Atoms, mass, momentum and heat in equal slices of the cell along one axis. */
#include <stdlib.h>

#include "common/analysis_payload.h"
#include "common/memory.h"
#include "worker/analysis/analysis.h"
#include "worker/ensembles/groups.h"
#include "worker/totals.h"

/* A lattice plane that lies on the edge between two bins belongs to the upper one, however it was rounded. */
static const double EDGE_NUDGE = 0x1p-40;

struct tally_sheet {
    size_t bins, width;
    __int128 *sums; /* a row for each bin; PROFILE_FREEDOM counts atoms */
    double scale[PROFILE_FREEDOM];
};

/* False for an atom beyond the cell along an open axis. */
static bool find_bin(const struct box *box, const double position[3], int axis, size_t bins, size_t *bin)
{
    double fraction[3];
    box_to_fraction(box, position, fraction);
    double at = floor((fraction[axis] + EDGE_NUDGE) * (double)bins), last = (double)bins - 1;
    if (box->boundary[axis] == BOUNDARY_OPEN && !(at >= 0 && fraction[axis] <= 1 + EDGE_NUDGE))
        return false;
    if (box->boundary[axis] == BOUNDARY_PERIODIC && at > last)
        at = 0;
    *bin = (size_t)fmin(fmax(at, 0), last);
    return true;
}

static bool agree_on_scales(const struct engine_setup *setup, struct atom_view view,
                            struct tally_sheet *sheet)
{
    double fastest = 0, heaviest = 0;
    for (size_t i = 0; i < view.count; i++)
        for (int axis = 0; axis < 3; axis++)
            fastest = larger_size(fastest, view.velocity[i][axis]);
    if (!totals_largest(setup->team, &fastest, 1))
        return false;
    for (int s = 0; s < setup->job->species_count; s++)
        heaviest = larger_size(heaviest, setup->job->species[s].mass);
    sheet->scale[PROFILE_MASS] = total_scale(heaviest);
    for (int axis = 0; axis < 3; axis++)
        sheet->scale[PROFILE_MOMENTUM + axis] = total_scale(heaviest * fastest);
    sheet->scale[PROFILE_HEAT] = total_scale(3 * heaviest * fastest * fastest);
    return true;
}

static void add_atoms(const struct engine_setup *setup, const struct columns *atoms,
                      struct tally_sheet *sheet)
{
    const struct stage *stage = &setup->job->stages[setup->state->stage];
    struct atom_view view = atoms_view(atoms);
    const int32_t *groups = columns_data(atoms, COLUMN_GROUPS);
    struct selection thermal = free_atoms(stage);
    for (size_t i = 0, bin; i < view.count; i++) {
        if (!find_bin(&setup->state->box, view.position[i], stage->output.profile.axis, sheet->bins, &bin))
            continue;
        __int128 *row = sheet->sums + bin * sheet->width;
        row[PROFILE_COUNTS + view.species[i]]++;
        if (!is_selected(thermal, groups, i))
            continue;
        const double mass = setup->job->species[view.species[i]].mass, *v = view.velocity[i];
        const double terms[] = {mass, mass * v[0], mass * v[1], mass * v[2],
                                mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2])};
        for (int k = 0; k < PROFILE_FREEDOM; k++)
            row[k] += total_term(terms[k], sheet->scale[k]);
        row[PROFILE_FREEDOM]++;
    }
}

static void put_bin(const struct engine_setup *setup, const struct tally_sheet *sheet, size_t bin,
                    struct bytes *payload)
{
    const __int128 *row = sheet->sums + bin * sheet->width;
    double values[PROFILE_COUNTS + MAX_SPECIES] = {0}, heat = 0;
    for (size_t k = 0; k < sheet->width; k++)
        values[k] = total_value(row[k], k < PROFILE_FREEDOM ? sheet->scale[k] : 1);
    if (row[PROFILE_FREEDOM] > 1) {
        const double *p = values + PROFILE_MOMENTUM;
        heat = values[PROFILE_HEAT] - (p[0] * p[0] + p[1] * p[1] + p[2] * p[2]) / values[PROFILE_MASS];
    }
    values[PROFILE_HEAT] = fmax(heat, 0) * units_of(setup->job->units)->mv2_energy;
    values[PROFILE_FREEDOM] = fmax(values[PROFILE_FREEDOM] - 1, 0) * setup->state->box.dimensions;
    put_bytes(payload, values, sheet->width * sizeof *values);
}

bool analysis_profile(const struct engine_setup *setup, const struct columns *atoms, struct bytes *payload,
                      struct error *err)
{
    (void)err;
    struct tally_sheet sheet = {.bins = (size_t)setup->job->stages[setup->state->stage].output.profile.bins,
                                .width = PROFILE_COUNTS + (size_t)setup->job->species_count};
    if (!agree_on_scales(setup, atoms_view(atoms), &sheet))
        return false;
    sheet.sums = allocate(sheet.bins * sheet.width, sizeof *sheet.sums);
    add_atoms(setup, atoms, &sheet);
    bool ok = totals_add(setup->team, sheet.sums, sheet.bins * sheet.width);
    payload->size = 0;
    for (size_t bin = 0; ok && bin < sheet.bins; bin++)
        put_bin(setup, &sheet, bin, payload);
    free(sheet.sums);
    return ok;
}
