/* From a source's atoms to the sample. */
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "master/input/sample/sample.h"

bool refuse_atom(const struct loader *load, size_t row, const char *format, ...)
{
    struct error what;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what.text, sizeof what.text, format, arguments);
    va_end(arguments);
    const int64_t *line = columns_data(load->atoms, COLUMN_LINE);
    return line != NULL ? error_at(load->err, load->structure_path, (size_t)line[row], "%s", what.text)
                        : refuse(load->source, "%s", what.text);
}

static bool read_vacuum(const struct loader *load, double vacuum[3])
{
    FOR_EACH (entry, node_find(load->source, "vacuum")) {
        int axis = 0;
        if (!read_axis(load, entry, entry->key, &axis))
            return false;
        vacuum[axis] = entry->number;
    }
    return true;
}

/* The bounding box, with its vacuum. It is at least 1 long, so that a flat molecule has a volume. */
static bool bound_axis(struct loader *load, int axis, double vacuum)
{
    struct box *box = load->box;
    struct atom_view atoms = atoms_view(load->atoms);
    const struct node *boundary = node_find(load->root, "boundary");
    if (box->boundary[axis] != BOUNDARY_OPEN && vacuum == 0)
        return refuse(boundary != NULL ? boundary : load->source,
                      "the atoms come with no cell along %c; make that `boundary` open, or add `vacuum: {%c: "
                      "...}` to `atoms`",
                      'x' + axis, 'x' + axis);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < atoms.count; i++) {
        low = fmin(low, atoms.position[i][axis]);
        high = fmax(high, atoms.position[i][axis]);
    }
    memset(box->cell[axis], 0, sizeof box->cell[axis]);
    box->cell[axis][axis] = fmax(high - low + vacuum, vacuum > 0 ? 0 : 1);
    box->origin[axis] = low - (box->cell[axis][axis] - (high - low)) / 2;
    return true;
}

/* Wraps along those of the chosen axes that are periodic. */
static bool wrap_atoms(struct loader *load, const bool along[3])
{
    struct box box = *load->box;
    for (int axis = 0; axis < 3; axis++)
        if (!along[axis])
            box.boundary[axis] = BOUNDARY_OPEN;
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; i < atoms.count; i++)
        if (!box_wrap(&box, atoms.position[i], atoms.image[i]))
            return refuse_atom(load, i,
                               "atom %d is too far from the cell to be wrapped into it; check its "
                               "position",
                               atoms.id[i]);
    return true;
}

/* Whether a file's atoms are a slab, which may jut out of its cell and would tear if it were wrapped before
 * the cell has grown. Atoms that are spread wider than even the grown cell are no slab. */
static bool is_slab(struct loader *load, int edge, double vacuum)
{
    if (vacuum == 0 || load->has_no_edge[edge] || load->box->boundary[edge] != BOUNDARY_PERIODIC)
        return false;
    struct atom_view atoms = atoms_view(load->atoms);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < atoms.count; i++) {
        double fraction[3];
        box_to_fraction(load->box, atoms.position[i], fraction);
        low = fmin(low, fraction[edge]);
        high = fmax(high, fraction[edge]);
    }
    bool fits = high - low < 1 + vacuum / box_height(load->box, edge);
    if (!fits || high - low > 1.5)
        add_note(load, "The file's atoms span %.3g cells along %c, as unwrapped positions do. %s", high - low,
                 'x' + edge,
                 fits ? "They stay so spread out in the vacuum."
                      : "They are wrapped before the vacuum is added.");
    return fits;
}

/* Images count only along periodic axes. Adding 0 turns -0 into 0, so that equal files give equal bytes. */
static void tidy_atoms(struct loader *load)
{
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        double mass = load->holds_momenta ? load->job->species[atoms.species[i]].mass : 1;
        for (int axis = 0; axis < 3; axis++) {
            atoms.position[i][axis] += 0.0;
            atoms.velocity[i][axis] = atoms.velocity[i][axis] / mass + 0.0;
            if (load->box->boundary[axis] != BOUNDARY_PERIODIC)
                atoms.image[i][axis] = 0;
        }
    }
}

/* As in LAMMPS, each copy's ids are raised by the largest id. */
static bool replicate(struct loader *load, const struct node *node)
{
    int64_t repeats[3];
    if (!read_repeats(node, load->box->dimensions, repeats))
        return false;
    if (load->has_no_edge[0])
        return refuse(node, "the file has no cell to repeat; give it one, or remove `replicate`");
    size_t count = load->atoms->rows;
    double copies = (double)repeats[0] * (double)repeats[1] * (double)repeats[2];
    int32_t last_id = atoms_view(load->atoms).id[count - 1];
    if (!check_atom_count(node, copies * (double)count))
        return false;
    if (copies * last_id > INT32_MAX)
        return refuse(node, "the copies' ids would pass %d; number the file's atoms from 1", INT32_MAX);

    struct atom_view atoms = atoms_resize(load->atoms, (size_t)copies * count);
    memset(atoms.image, 0, count * sizeof *atoms.image);
    for (int64_t copy = 1; copy < (int64_t)copies; copy++) {
        size_t first = (size_t)copy * count;
        int32_t shift[3] = {(int32_t)(copy % repeats[0]), (int32_t)(copy / repeats[0] % repeats[1]),
                            (int32_t)(copy / repeats[0] / repeats[1])};
        for (int c = 0; c < load->atoms->count; c++) {
            const struct column *column = &load->atoms->column[c];
            size_t size = count * column_row_size(column);
            memcpy((char *)column->data + (size_t)copy * size, column->data, size);
        }
        for (size_t i = 0; i < count; i++) {
            atoms.id[first + i] += (int32_t)copy * last_id;
            box_unwrap(load->box, atoms.position[i], shift, atoms.position[first + i]);
        }
    }
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3; axis++)
            load->box->cell[edge][axis] *= (double)repeats[edge];
    return true;
}

/* The box grows around the atoms, which stay where they are. */
static void add_vacuum(struct loader *load, int edge, double vacuum)
{
    struct box *box = load->box;
    double growth = vacuum / box_height(box, edge);
    for (int axis = 0; axis < 3; axis++) {
        box->origin[axis] -= box->cell[edge][axis] * growth / 2;
        box->cell[edge][axis] += box->cell[edge][axis] * growth;
    }
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; i < atoms.count; i++)
        atoms.image[i][edge] = 0;
}

bool sample_shape(struct loader *load)
{
    if (is_branch(load))
        return diameters_set(load);
    const struct node *repeats = node_find(load->source, "replicate");
    double vacuum[3] = {0};
    if (!read_vacuum(load, vacuum))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (load->has_no_edge[axis] && !bound_axis(load, axis, vacuum[axis]))
            return false;
    bool slab[3] = {0};
    if (load->structure_path != NULL) {
        for (int axis = 0; axis < 3; axis++)
            slab[axis] = is_slab(load, axis, vacuum[axis]);
        if (!wrap_atoms(load, (bool[]){!slab[0], !slab[1], !slab[2]}))
            return false;
        tidy_atoms(load);
    }
    if (repeats != NULL && !replicate(load, repeats))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (vacuum[axis] > 0 && !load->has_no_edge[axis])
            add_vacuum(load, axis, vacuum[axis]);
    return (!(slab[0] || slab[1] || slab[2]) || wrap_atoms(load, slab)) && edits_apply(load);
}
