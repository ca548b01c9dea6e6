#include "worker/spheres/rows.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { CURVE_BITS = 10 }; /* along each axis */

struct cargo {
    int count;
    struct {
        uint8_t *data;
        size_t size;
    } column[MAX_COLUMNS];
};

static struct cargo cargo_of(const struct columns *atoms)
{
    static const char *const own[] = {COLUMN_ID,    COLUMN_SPECIES,  COLUMN_POSITION, COLUMN_VELOCITY,
                                      COLUMN_IMAGE, COLUMN_DIAMETER, COLUMN_AGE};
    struct cargo cargo = {0};
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++) {
        size_t k = 0;
        while (k < COUNT_OF(own) && strcmp(column->name, own[k]) != 0)
            k++;
        if (k == COUNT_OF(own)) {
            cargo.column[cargo.count].data = column->data;
            cargo.column[cargo.count++].size = column_row_size(column);
        }
    }
    return cargo;
}

size_t rows_cargo_size(const struct columns *atoms)
{
    struct cargo cargo = cargo_of(atoms);
    size_t size = 0;
    for (int k = 0; k < cargo.count; k++)
        size += cargo.column[k].size;
    return size;
}

const double *rows_base_diameters(const struct sphere_system *system, const struct columns *atoms)
{
    return columns_data(atoms, system->growth != NULL ? COLUMN_FULL_DIAMETER : COLUMN_DIAMETER);
}

vector3 *rows_fractions(const struct sphere_system *system, const struct columns *atoms)
{
    const struct box *box = &system->setup->state->box;
    const double *age = columns_data(atoms, COLUMN_AGE);
    struct atom_view view = atoms_view(atoms);
    vector3 *fractions = allocate(view.count, sizeof *fractions);
    for (size_t row = 0; row < view.count; row++)
        for (int axis = 0; axis < box->dimensions; axis++) {
            double x = view.position[row][axis] + (age != NULL ? view.velocity[row][axis] * age[row] : 0);
            double fraction = (x - box->origin[axis]) / box->cell[axis][axis];
            fractions[row][axis] =
                box->boundary[axis] == BOUNDARY_PERIODIC ? fraction - floor(fraction) : fraction;
        }
    return fractions;
}

/* Puts two zeros between each two of ten bits. */
static uint64_t spread_bits(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    return (bits | bits << 2) & 0x09249249;
}

/* The rows along Morton's curve, in the low halves. */
static uint64_t *spatial_order(const struct sphere_system *system, const struct columns *atoms)
{
    const double *edge = system->domain.rules.edge;
    double scale = ((1 << CURVE_BITS) - 1) / fmax(fmax(edge[0], edge[1]), edge[2]);
    vector3 *fractions = rows_fractions(system, atoms);
    uint64_t *keys = allocate(atoms->rows, sizeof *keys);
    for (size_t row = 0; row < atoms->rows; row++) {
        keys[row] = row;
        for (int axis = 0; axis < 3; axis++)
            keys[row] |= spread_bits((uint64_t)fabs(fractions[row][axis] * edge[axis] * scale))
                         << (32 + axis);
    }
    free(fractions);
    uint64_t *sorted = allocate(atoms->rows, sizeof *sorted);
    for (int shift = 32; shift < 32 + 3 * CURVE_BITS; shift += CURVE_BITS) {
        size_t start[(1 << CURVE_BITS) + 1] = {0}, mask = (1 << CURVE_BITS) - 1;
        for (size_t k = 0; k < atoms->rows; k++)
            start[(keys[k] >> shift & mask) + 1]++;
        for (size_t digit = 0; digit < mask; digit++)
            start[digit + 1] += start[digit];
        for (size_t k = 0; k < atoms->rows; k++)
            sorted[start[keys[k] >> shift & mask]++] = keys[k];
        uint64_t *spare = keys;
        keys = sorted;
        sorted = spare;
    }
    free(sorted);
    return keys;
}

void rows_import(struct sphere_system *system, const struct columns *atoms)
{
    struct domain *domain = &system->domain;
    struct atom_view view = atoms_view(atoms);
    struct cargo cargo = cargo_of(atoms);
    const double *age = columns_data(atoms, COLUMN_AGE), *diameter = rows_base_diameters(system, atoms);
    double per_length = 1 / length_unit(system), per_speed = 1 / speed_unit(system);
    double ticks_per_time = 1 / (time_unit(system) * TICK);
    uint64_t *order = spatial_order(system, atoms);
    for (size_t k = 0; k < view.count; k++) {
        size_t row = (uint32_t)order[k], slot = domain_new_slot(domain);
        struct sphere *s = sphere_of(domain, slot);
        *s = (struct sphere){.t = domain->now - (age != NULL ? (int64_t)(age[row] * ticks_per_time) : 0),
                             .id = view.id[row],
                             .species = view.species[row]};
        /* Adding 0 turns -0 into 0, whose sign would otherwise depend on which sphere found a collision. */
        for (int axis = 0; axis < 3; axis++) {
            s->x[axis] = view.position[row][axis] * per_length + 0.0;
            s->v[axis] = view.velocity[row][axis] * per_speed + 0.0;
        }
        set_radius(domain, (int)slot, diameter[row] * per_length / 2);
        memcpy(domain->image[slot], view.image[row], sizeof(image3));
        uint8_t *to = domain->cargo + slot * domain->cargo_size;
        for (int c = 0; c < cargo.count; c++)
            to = mempcpy(to, cargo.column[c].data + row * cargo.column[c].size, cargo.column[c].size);
    }
    free(order);
}

static void shape_export(const struct sphere_system *system, bool with_ages, struct columns *out)
{
    const struct domain *domain = &system->domain;
    size_t rows = 0;
    for (int slot = 1; slot < domain->slots; slot++)
        rows += system->halo == NULL || !sphere_of(domain, slot)->copy;
    columns_resize(out, rows);
    for (const struct column *c = system->model.column; c < system->model.column + system->model.count; c++)
        columns_ensure(out, c->name, c->type, c->width);
    if (with_ages)
        columns_ensure(out, COLUMN_AGE, TYPE_F64, 1);
}

void rows_export(const struct sphere_system *system, bool with_ages, struct columns *out)
{
    shape_export(system, with_ages, out);
    const struct domain *domain = &system->domain;
    struct atom_view view = atoms_view(out);
    struct cargo cargo = cargo_of(out);
    double *age = columns_data(out, COLUMN_AGE), *diameter = columns_data(out, COLUMN_DIAMETER);
    double length = length_unit(system), speed = speed_unit(system), tick = time_unit(system) * TICK;
    size_t row = 0;
    for (size_t slot = 1; slot < (size_t)domain->slots; slot++) {
        const struct sphere *s = sphere_of(domain, slot);
        if (s->copy)
            continue;
        f64x4 x = with_ages ? load3(s->x) : position_at(s, domain->now);
        view.id[row] = (int32_t)s->id;
        view.species[row] = s->species;
        for (int axis = 0; axis < 3; axis++) {
            view.position[row][axis] = x[axis] * length;
            view.velocity[row][axis] = s->v[axis] * speed;
            view.image[row][axis] = domain->image[slot][axis];
        }
        if (with_ages)
            age[row] = (double)(domain->now - s->t) * tick;
        else
            box_wrap(&system->setup->state->box, view.position[row], view.image[row]);
        diameter[row] = 2 * radius_of(domain, (int)slot, domain->tuning.alike) * domain->rules.size * length;
        const uint8_t *from = domain->cargo + slot * domain->cargo_size;
        for (int c = 0; c < cargo.count; from += cargo.column[c++].size)
            memcpy(cargo.column[c].data + row * cargo.column[c].size, from, cargo.column[c].size);
        row++;
    }
}
