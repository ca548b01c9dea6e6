/* Atoms from a structure file. Its types are matched to the run's species by name, or by a list that the
 * file's own comments and masses must not contradict. */
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "master/formats/structure.h"
#include "master/input/elements.h"
#include "master/input/sample/sample.h"
#include "master/input/syntax/keys.h"

/* Files round masses, as to 28 for silicon. */
#define MASS_TOLERANCE 0.01
#define ISOTOPE_SPREAD 0.2

struct type {
    int number;       /* from 1 */
    const char *name; /* the file's; may be "" */
    double mass;
    const struct node *listed; /* its item of `atoms.species`, or NULL */
};

static bool near(double mass, double other)
{
    return fabs(mass - other) <= MASS_TOLERANCE * other;
}

/* False if the mass is not even an isotope's of the element of that name. */
static bool may_weigh(const struct job *job, const char *name, double mass)
{
    double usual = job->units == UNITS_LJ ? 0 : element_mass(element_number(name));
    return usual == 0 || mass == 0 || fabs(mass - usual) <= ISOTOPE_SPREAD * usual;
}

/* Files write SI and si for Si, but force fields write CA for a carbon. A name that the run file has, or an
 * element's symbol, is left as it is. */
static const char *usual_spelling(const struct job *job, const struct species *type)
{
    const char *name = type->name;
    if (species_find(job, name) >= 0 || element_number(name) != 0)
        return name;
    for (int s = 0; s < job->species_count; s++)
        if (strcasecmp(job->species[s].name, name) == 0 &&
            (near(type->mass, job->species[s].mass) || may_weigh(job, job->species[s].name, type->mass)))
            return job->species[s].name;
    for (int number = 1; number <= ELEMENT_COUNT; number++)
        if (job->units != UNITS_LJ && strcasecmp(element_symbol(number), name) == 0 &&
            may_weigh(job, element_symbol(number), type->mass))
            return element_symbol(number);
    return name;
}

static bool is_listed(const struct node *list, const char *name)
{
    FOR_EACH (item, list)
        if (strcmp(item->text, name) == 0)
            return true;
    return list == NULL;
}

static bool match_by_name(struct loader *load, const struct node *file, const struct type *type, int *species)
{
    const struct node *list = node_find(load->source, "species");
    if (!is_valid_name(type->name))
        return refuse(file, "%s has a species `%s`; a name is " NAME_RULE, file->text, type->name);
    if (!is_listed(list, type->name))
        return refuse(list,
                      "%s names its own species, and has `%s`, which is not in `species`; add it, or "
                      "remove the list",
                      file->text, type->name);
    return species_add(load, file, type->name, species);
}

static bool match_by_number(struct loader *load, const struct node *file, const struct type *type,
                            int type_count, int *species)
{
    struct job *job = load->job;
    bool means_something = element_number(type->name) != 0 || species_find(job, type->name) >= 0;
    if (type->listed != NULL) {
        *species = species_find(job, type->listed->text);
        return !means_something || strcmp(type->name, type->listed->text) == 0 ||
               refuse(type->listed, "`species` makes type %d `%s`, but %s calls it `%s`; correct the order",
                      type->number, type->listed->text, file->text, type->name);
    }
    const struct node *only = node_first(node_find(load->root, "species"));
    if (!means_something && type_count == 1 && only != NULL && only->next == NULL)
        return species_add(load, file, only->key, species);
    if (means_something || (job->units == UNITS_LJ && is_valid_name(type->name)))
        return species_add(load, file, type->name, species);
    return refuse(file,
                  "%s only numbers its %d atom types; name them in order, as `species: [%s]` in `atoms`",
                  file->text, type_count, type_count == 1 ? "Si" : "Si, C");
}

/* Whether another of the run's elements is nearer to the mass, as when Co and Ni are swapped. */
static bool suits_another(const struct job *job, int species, double mass)
{
    double own = element_mass(element_number(job->species[species].name));
    for (int s = 0; s < job->species_count; s++)
        if (fabs(element_mass(element_number(job->species[s].name)) - mass) < fabs(own - mass))
            return true;
    return false;
}

static bool take_mass(struct loader *load, const struct node *file, const struct type *type, bool by_name,
                      int index)
{
    struct species *species = &load->job->species[index];
    const struct node *given = species_setting(load, index, "mass");
    const struct node *blame = given != NULL ? given : type->listed != NULL ? type->listed : file;
    if (type->mass == 0)
        return true;
    if (species->mass != 0)
        return near(type->mass, species->mass) ||
               refuse(blame,
                      "`%s` has a mass of %g, but %s gives its type %d a mass of %g; correct one of "
                      "them, or the order of the species",
                      species->name, species->mass, file->text, type->number, type->mass);
    species->mass = type->mass;
    double usual = load->job->units == UNITS_LJ ? 0 : element_mass(element_number(species->name));
    if (usual == 0 || (near(type->mass, usual) && !suits_another(load->job, index, type->mass)))
        return true;
    if (by_name) {
        add_note(load, "%s has a mass of %g, as %s says; the element's is %g.", species->name, type->mass,
                 file->text, usual);
        return true;
    }
    return refuse(blame,
                  "type %d of %s has a mass of %g, but `%s` has %g; correct the order of the species, or for "
                  "an isotope add `species: {%s: {mass: %g}}`",
                  type->number, file->text, type->mass, species->name, usual, species->name, type->mass);
}

/* A LAMMPS dump calls every type C until it is told otherwise. Such names give way to the run file's list,
 * unless there is one type and the list has carbon. */
static void drop_unset_names(struct loader *load, const struct node *file, struct structure *structure)
{
    const struct node *list = node_find(load->source, "species");
    int named = 0, carbons = 0;
    for (int t = 0; t < structure->species_count; t++) {
        named += structure->species[t].name[0] != '\0';
        carbons += strcmp(structure->species[t].name, "C") == 0;
    }
    if (!structure->names_may_be_unset || list == NULL || carbons == 0 || carbons < named ||
        (carbons == 1 && is_listed(list, "C")))
        return;
    for (int t = 0; t < structure->species_count; t++)
        structure->species[t].name[0] = '\0';
    add_note(load, "%s calls every atom C, as LAMMPS does by default, so `species` names its types.",
             file->text);
}

/* Whether the file's names alone say which species each atom is. They do not if types share one. */
static bool names_suffice(const struct loader *load, const struct node *file,
                          const struct structure *structure, bool *suffice)
{
    *suffice = !structure->names_are_guessed;
    for (int t = 0; *suffice && t < structure->species_count; t++) {
        const struct species *type = &structure->species[t];
        *suffice = type->name[0] != '\0' || type->count == 0;
        for (int other = 0; type->name[0] != '\0' && other < t; other++) {
            if (strcmp(type->name, structure->species[other].name) != 0)
                continue;
            *suffice = false;
            return node_find(load->source, "species") != NULL ||
                   refuse(file,
                          "%s calls both type %d and type %d `%s`; name every type in "
                          "`species`, as [%s, %s] if that is right",
                          file->text, other + 1, t + 1, type->name, type->name, type->name);
        }
    }
    return true;
}

static bool match_species(struct loader *load, const struct node *file, struct structure *structure)
{
    const struct node *list = node_find(load->source, "species"), *listed = node_first(list);
    uint8_t species_of[MAX_SPECIES] = {0};
    if (list != NULL && list->kind == NODE_MAP)
        return refuse(list,
                      "fractions apply to a lattice or random atoms; for a file, list its types' names");
    drop_unset_names(load, file, structure);
    bool by_name = false;
    if (!names_suffice(load, file, structure, &by_name))
        return false;
    if (!by_name && list != NULL && list->count != (size_t)structure->species_count)
        return refuse(list, "`species` names %zu types, but %s has %d; name each of them", list->count,
                      file->text, structure->species_count);
    for (int t = 0; t < structure->species_count; t++, listed = listed != NULL ? listed->next : NULL) {
        struct type type = {t + 1, usual_spelling(load->job, &structure->species[t]),
                            structure->species[t].mass, listed};
        if (by_name && structure->species[t].count == 0 &&
            (type.name[0] == '\0' || !is_listed(list, type.name)))
            continue;
        int species = 0;
        if (!(by_name ? match_by_name(load, file, &type, &species)
                      : match_by_number(load, file, &type, structure->species_count, &species)) ||
            !take_mass(load, file, &type, by_name, species))
            return false;
        species_of[t] = (uint8_t)species;
    }
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; i < atoms.count; i++)
        atoms.species[i] = species_of[atoms.species[i]];
    return true;
}

static bool flatten(struct loader *load)
{
    struct atom_view atoms = atoms_view(load->atoms);
    double plane = atoms.position[0][2];
    for (size_t i = 0; i < atoms.count; i++) {
        if (fabs(atoms.position[i][2] - plane) > 1e-9 || fabs(atoms.velocity[i][2]) > 1e-9)
            return refuse_atom(load, i,
                               "atom %d lies or moves out of the plane; in a 2-D run all atoms have one "
                               "z, and no velocity along it",
                               atoms.id[i]);
        atoms.position[i][2] = atoms.velocity[i][2] = 0;
        atoms.image[i][2] = 0;
    }
    load->box->origin[2] = 0;
    memcpy(load->box->cell[2], (double[3]){0, 0, 1}, sizeof(vector3));
    return true;
}

static void take_structure(struct loader *load, struct structure *structure)
{
    int dimensions = load->box->dimensions;
    *load->box = structure->box;
    load->box->dimensions = dimensions;
    for (int axis = 0; axis < dimensions; axis++)
        load->has_no_edge[axis] = !structure->has_cell;
    load->holds_momenta = structure->holds_momenta;
    *load->atoms = structure->atoms;
    structure->atoms = (struct columns){0};
    int64_t *line = columns_ensure(load->atoms, COLUMN_LINE, TYPE_I64, 1);
    for (size_t i = 0; i < load->atoms->rows; i++)
        line[i] = (int64_t)structure->line[i];
    if (structure->note != NULL)
        add_note(load, "%s: %s", node_find(load->source, "file")->text, structure->note);
    if (structure->was_rotated)
        add_note(load,
                 "The structure was rotated, so that its first edge lies along x and its second in the xy "
                 "plane.");
}

static struct structure_request request_of(const struct loader *load)
{
    const struct node *frame = node_find(load->source, "frame");
    const struct node *unit = node_find(load->source, "velocity_unit");
    const struct node *list = node_find(load->source, "species");
    struct structure_request request = {.path = load->structure_path,
                                        .units = load->job->units,
                                        .frame = FRAME_ONLY,
                                        .is_flat = load->box->dimensions == 2,
                                        .skip_velocities = node_find(load->root, "temperature") != NULL,
                                        .listed_species = list != NULL ? list->count : 0,
                                        .most_atoms = most_atoms()};
    if (frame != NULL)
        request.frame = strcmp(frame->text, "last") == 0 ? FRAME_LAST : frame->integer; /* `first` is 0 */
    if (unit != NULL)
        request.velocity_unit = strcmp(unit->text, "A/ps") == 0 ? VELOCITY_A_PER_PS : VELOCITY_A_PER_FS;
    return request;
}

bool structure_load(struct loader *load)
{
    const struct node *file = node_find(load->source, "file"),
                      *unit = node_find(load->source, "velocity_unit");
    if (unit != NULL && load->job->units == UNITS_LJ)
        return refuse(unit, "velocities in lj units are reduced; remove `velocity_unit`");
    load->structure_path = resolve_path(file);
    load->input->lacks_file = access(load->structure_path, R_OK) != 0;
    if (load->input->lacks_file)
        return refuse(file, "cannot open %s: %m; a path is relative to the run file", load->structure_path);

    struct structure_request request = request_of(load);
    struct structure structure = {0};
    if (!structure_read(&request, &structure, load->err))
        return false;
    take_structure(load, &structure);
    bool ok = match_species(load, file, &structure) && read_boundary(load) &&
              (load->box->dimensions == 3 || flatten(load));
    structure_free(&structure);
    if (ok)
        atoms_sort_by_id(load->atoms);
    return ok && diameters_set(load);
}
