/* Species are numbered in the order of `atoms.species`, then of `species`, then of the structure file. */
#include <string.h>

#include "master/input/elements.h"
#include "master/input/loader.h"

int species_find(const struct job *job, const char *name)
{
    for (int i = 0; i < job->species_count; i++)
        if (strcmp(job->species[i].name, name) == 0)
            return i;
    return -1;
}

bool species_named(const struct loader *load, const struct node *node, const char *name, int *index)
{
    const struct job *job = load->job;
    *index = species_find(job, name);
    if (*index >= 0)
        return true;
    char known[MAX_SPECIES * (NAME_SIZE + 2)] = "";
    for (int i = 0, length = 0; i < job->species_count; i++)
        length += sprintf(known + length, "%s%s", i > 0 ? ", " : "", job->species[i].name);
    return refuse(node, "there is no species `%.60s`; the species are %s", name, known);
}

bool species_add(struct loader *load, const struct node *node, const char *name, int *index)
{
    struct job *job = load->job;
    if (is_branch(load))
        return species_named(load, node, name, index);
    *index = species_find(job, name);
    if (*index >= 0)
        return true;
    if (job->species_count == MAX_SPECIES)
        return refuse(node, "`%s` is one species too many; the limit is %d", name, MAX_SPECIES);
    *index = job->species_count++;
    snprintf(job->species[*index].name, NAME_SIZE, "%s", name);
    return true;
}

const struct node *species_setting(const struct loader *load, int species, const char *key)
{
    return node_given(node_find(node_find(load->root, "species"), load->job->species[species].name), key);
}

bool species_declare(struct loader *load)
{
    int index = 0;
    FOR_EACH (item, node_find(load->source, "species"))
        if (!species_add(load, item, item->key != NULL ? item->key : item->text, &index))
            return false;
    FOR_EACH (entry, node_find(load->root, "species")) {
        if (!species_add(load, entry, entry->key, &index))
            return false;
        struct species *species = &load->job->species[index];
        species->mass = number_or(entry, "mass", species->mass);
        FOR_EACH (setting, entry)
            if (!setting->is_default && strcmp(setting->key, "mass") != 0 && !job_has_hard_spheres(load->job))
                return refuse(setting, "`%s` applies only to hard spheres; remove it", setting->key);
    }
    FOR_EACH (edit, node_find(load->source, "edit")) {
        const struct node *to = node_find(edit, "to");
        if (to != NULL && !species_add(load, to, to->text, &index))
            return false;
    }
    return true;
}

bool species_complete_masses(struct loader *load)
{
    struct job *job = load->job;
    const struct node *settings = node_find(load->root, "species");
    for (struct species *species = job->species; species < job->species + job->species_count; species++) {
        if (species->mass == 0)
            species->mass = job->units == UNITS_LJ ? 1 : element_mass(element_number(species->name));
        if (species->mass == 0)
            return refuse(settings != NULL ? settings : load->source,
                          "`%s` is no element's symbol, so its mass is unknown; give it as `species: {%s: "
                          "{mass: ...}}`",
                          species->name, species->name);
    }
    return true;
}

bool species_count_atoms(struct loader *load)
{
    struct job *job = load->job;
    struct atom_view atoms = atoms_view(load->atoms);
    job->atom_count = (int64_t)atoms.count;
    for (int s = 0; s < job->species_count; s++)
        job->species[s].count = 0;
    for (size_t i = 0; i < atoms.count; i++)
        job->species[atoms.species[i]].count++;

    /* Settings that reach no atom are most likely under a misspelt name. */
    FOR_EACH (entry, node_find(load->root, "species")) {
        if (job->species[species_find(job, entry->key)].count > 0)
            continue;
        for (int s = 0; s < job->species_count; s++)
            if (job->species[s].count > 0 && node_find(entry->parent, job->species[s].name) == NULL &&
                entry->first != NULL && !entry->first->is_default)
                return refuse(
                    entry,
                    "no atom is of species `%s`, while `%s` has no entry here; correct the name, or "
                    "remove this entry",
                    entry->key, job->species[s].name);
        add_note(load, "No atom is of species %s.", entry->key);
    }
    return true;
}
