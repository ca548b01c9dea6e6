#include <math.h>
#include <string.h>

#include "common/maths.h"
#include "common/random.h"
#include "master/input/sample/sample.h"

/* Lets three times 0.33 pass. */
#define FRACTION_SLACK 0.011

/* Rounds each share down, and gives the atoms that are left to the largest remainders. */
static bool count_by_fractions(const struct node *fractions, size_t total, size_t count[MAX_SPECIES])
{
    double sum = 0, remainder[MAX_SPECIES] = {0};
    FOR_EACH (entry, fractions)
        sum += entry->number;
    if (fabs(sum - 1) > FRACTION_SLACK)
        return refuse(fractions, "the fractions of `species` add up to %g; they must add up to 1", sum);
    size_t left = total, s = 0;
    FOR_EACH (entry, fractions) {
        double share = entry->number / sum * (double)total;
        count[s] = (size_t)share;
        remainder[s] = share - (double)count[s];
        left -= count[s++];
    }
    for (; left > 0; left--) {
        size_t best = 0;
        for (s = 1; s < fractions->count; s++)
            best = remainder[s] > remainder[best] ? s : best;
        count[best]++;
        remainder[best] = -1;
    }
    s = 0;
    FOR_EACH (entry, fractions)
        if (count[s++] == 0)
            return refuse(entry,
                          "a fraction of %g leaves `%s` none of the %zu atoms; raise it, or use more "
                          "atoms",
                          entry->number, entry->key, total);
    return true;
}

/* Draws from an urn without putting back, so the counts are exact and every arrangement is as likely. The
 * species of `fractions` are the job's first. */
static bool mix_species(const struct loader *load, const struct node *fractions, struct atom_view atoms)
{
    size_t left[MAX_SPECIES] = {0};
    if (!count_by_fractions(fractions, atoms.count, left))
        return false;
    for (size_t i = 0; i < atoms.count; i++) {
        struct random_stream stream = random_stream(load->job->seed, RANDOM_SPECIES, atoms.id[i], 0);
        uint64_t pick = random_bits(&stream) % (atoms.count - i);
        uint8_t species = 0;
        for (; pick >= left[species]; species++)
            pick -= left[species];
        left[species]--;
        atoms.species[i] = species;
    }
    return true;
}

bool fill_atoms(struct loader *load, size_t count, const uint8_t *sublattice, size_t sites, int sublattices)
{
    const struct node *names = node_find(load->source, "species");
    if (names == NULL)
        return refuse(load->source, "`species` is missing from `atoms`; add it, as `species: Ar`");
    if (names->kind == NODE_LIST && names->count != 1 && names->count != (size_t)sublattices)
        return refuse(
            names,
            "a list of `species` names each sublattice, and there are %d here; for a random mixture "
            "give fractions, as {A: 0.5, B: 0.5}",
            sublattices);
    struct atom_view atoms = atoms_resize(load->atoms, count);
    for (size_t i = 0; i < count; i++)
        atoms.id[i] = (int32_t)(i + 1);

    if (names->kind == NODE_MAP && !mix_species(load, names, atoms))
        return false;
    if (names->kind == NODE_LIST && names->count > 1) {
        uint8_t species[MAX_SPECIES], listed = 0;
        FOR_EACH (item, names)
            species[listed++] = (uint8_t)species_find(load->job, item->text);
        for (size_t i = 0; i < count; i++)
            atoms.species[i] = species[sublattice[i % sites]];
    }
    return diameters_set(load);
}

bool find_size(const struct loader *load, const struct node *otherwise, const struct node **size)
{
    static const char *const keys[] = {"constant", "density", "packing"};
    bool hard = job_has_hard_spheres(load->job);
    *size = NULL;
    for (int k = 0; k < 3; k++) {
        const struct node *given = node_find(load->source, keys[k]);
        if (given != NULL && *size != NULL)
            return refuse(given, "`%s` and `%s` both set the size; remove one", (*size)->key, keys[k]);
        *size = given != NULL ? given : *size;
    }
    *size = *size != NULL ? *size : otherwise;
    if (*size == NULL)
        return refuse(load->source, "`atoms` has no size; add `density`%s%s", hard ? " or `packing`" : "",
                      node_find(load->source, "lattice") != NULL ? " or `constant`" : "");
    return hard || strcmp((*size)->key, "packing") != 0 ||
           refuse(*size, "`packing` applies only to hard spheres; give a `density`");
}

double volume_for(const struct loader *load, const struct node *size)
{
    bool by_packing = strcmp(size->key, "packing") == 0;
    return (by_packing ? measure_spheres(load).volume : (double)load->atoms->rows) / size->number;
}

double dimension_root(const struct box *box, double value)
{
    return box->dimensions == 2 ? sqrt(value) : maths_cbrt(value);
}
