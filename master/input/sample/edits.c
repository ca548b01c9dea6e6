/* `keep`, `delete` and `retype`. */
#include <stdlib.h>
#include <string.h>

#include "master/input/sample/sample.h"

static bool retype(struct loader *load, const uint32_t *rows, size_t count, int species)
{
    struct atom_view atoms = atoms_view(load->atoms);
    double *diameter = full_diameters(load);
    for (size_t k = 0; k < count; k++) {
        atoms.species[rows[k]] = (uint8_t)species;
        if (diameter != NULL && !diameter_of(load, species, atoms.id[rows[k]], &diameter[rows[k]]))
            return false;
    }
    return true;
}

static bool apply_edit(struct loader *load, const struct node *edit)
{
    const struct node *to = node_find(edit, "to"), *region = edit->first == to ? edit->last : edit->first;
    size_t count = 0;
    uint32_t *rows = region_select(load, region, strcmp(region->key, "delete") != 0, &count);
    if (rows == NULL)
        return false;
    bool ok = count > 0 || refuse(region, "this deletes every atom; make the region smaller");
    if (ok && to != NULL)
        ok = retype(load, rows, count, species_find(load->job, to->text));
    else if (ok)
        columns_select(load->atoms, rows, count);
    free(rows);
    return ok;
}

bool edits_apply(struct loader *load)
{
    FOR_EACH (edit, node_find(load->source, "edit"))
        if (!apply_edit(load, edit))
            return false;
    /* A file's atoms keep their ids, and others close the gaps. */
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; load->structure_path == NULL && i < atoms.count; i++)
        atoms.id[i] = (int32_t)(i + 1);
    return true;
}
