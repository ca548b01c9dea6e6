#include "master/formats/readers/atom_line.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/elements.h"

void form_free(struct line_form *form)
{
    free(form->roles);
    *form = (struct line_form){0};
}

size_t form_extend(struct line_form *form, size_t words)
{
    size_t first = form->words;
    form->words += words;
    form->roles = reallocate(form->roles, form->words, sizeof *form->roles);
    memset(form->roles + first, ROLE_UNUSED, words);
    return first;
}

/* What can be checked only once the line has given its species. */
struct loose_ends {
    const char *element;
    double mass, second_mass;
};

static bool read_integer(struct lines *in, const char *what, int32_t least, int32_t *out)
{
    int64_t value = 0;
    bool ok = lines_integer(in, what, least, INT32_MAX, &value);
    *out = (int32_t)value;
    return ok;
}

static bool read_positive(struct lines *in, const char *what, double scale, double *out)
{
    if (!lines_double(in, what, out))
        return false;
    *out *= scale;
    return (*out > 0 && isfinite(*out)) ||
           lines_fail(in, "%s is %g, but must be above 0", what, *out / scale);
}

static bool set_species(struct draft *draft, size_t row, const char *word)
{
    int species = 0;
    bool ok = draft_find_species(draft, word, &species);
    draft->atoms.species[row] = (uint8_t)species;
    return ok;
}

/* LAMMPS writes 0 for every id under `atom_modify id no`. The atoms then keep their numbers in order. */
static bool read_id(struct draft *draft, size_t row)
{
    int32_t id = 0;
    if (!read_integer(&draft->in, "the atom's id", 0, &id))
        return false;
    if (row == 0)
        draft->ids_are_zero = id == 0;
    if (draft->ids_are_zero != (id == 0))
        return lines_fail(
            &draft->in,
            "the id is %d, but that on line %zu is %d; number the atoms from 1, or make every id 0", id,
            draft->out.line[0], draft->ids_are_zero ? 0 : draft->atoms.id[0]);
    if (id != 0)
        draft->atoms.id[row] = id;
    return true;
}

static bool read_molecule(struct lines *in, struct line_form *form)
{
    int64_t molecule = 0;
    bool ok = lines_integer(in, "the molecule's number", 0, INT64_MAX, &molecule);
    form->least_molecule = molecule < form->least_molecule ? molecule : form->least_molecule;
    form->most_molecule = molecule > form->most_molecule ? molecule : form->most_molecule;
    return ok;
}

static bool read_charge(struct lines *in)
{
    double charge = 0;
    return lines_double(in, "the charge", &charge) &&
           (charge == 0 ||
            lines_fail(in,
                       "the atom has a charge of %g, and steadmd has no electrostatics; set the "
                       "charges to 0 to run without them",
                       charge));
}

static bool read_movable(struct lines *in)
{
    return strchr("Tt1", *lines_word(in)) != NULL ||
           lines_fail(in,
                      "move_mask fixes this atom, which a structure file cannot do; remove the column, and "
                      "freeze a group in the run file");
}

static bool read_word(struct draft *draft, struct line_form *form, int role, size_t row,
                      struct loose_ends *ends)
{
    static const char *const names[] = {"x",
                                        "y",
                                        "z",
                                        "the x velocity",
                                        "the y velocity",
                                        "the z velocity",
                                        "the x image flag",
                                        "the y image flag",
                                        "the z image flag"};
    struct lines *in = &draft->in;
    if (role >= ROLE_POSITION) {
        const char *name = names[role - ROLE_POSITION];
        if (role < ROLE_VELOCITY)
            return lines_double(in, name, &draft->atoms.position[row][role - ROLE_POSITION]);
        if (role < ROLE_IMAGE)
            return lines_double(in, name, &draft->atoms.velocity[row][role - ROLE_VELOCITY]);
        return read_integer(in, name, -INT32_MAX, &draft->atoms.image[row][role - ROLE_IMAGE]);
    }
    int64_t number = 0;
    switch (role) {
    case ROLE_ID:
        return read_id(draft, row);
    case ROLE_SPECIES:
        return set_species(draft, row, lines_word(in));
    case ROLE_ELEMENT:
        ends->element = lines_word(in);
        return true;
    case ROLE_ATOMIC_NUMBER:
        return lines_integer(in, "the atomic number", 1, ELEMENT_COUNT, &number) &&
               set_species(draft, row, element_symbol((int)number));
    case ROLE_MOLECULE:
        return read_molecule(in, form);
    case ROLE_CHARGE:
        return read_charge(in);
    case ROLE_MASS:
        return read_positive(in, "the mass", 1, &ends->mass);
    case ROLE_SECOND_MASS:
        return read_positive(in, "the mass", 1, &ends->second_mass);
    case ROLE_DIAMETER:
        return read_positive(in, "the diameter", 1, &draft->diameter[row]);
    case ROLE_RADIUS:
        return read_positive(in, "the radius", 2, &draft->diameter[row]);
    case ROLE_MOVABLE:
        return read_movable(in);
    default:
        lines_word(in);
        return true;
    }
}

bool read_atom_line(struct draft *draft, struct line_form *form)
{
    struct lines *in = &draft->in;
    size_t row = draft_add_atom(draft);
    struct loose_ends ends = {0};
    size_t words = 0;
    for (; words < form->words && lines_has_word(in); words++)
        if (!read_word(draft, form, form->roles[words], row, &ends))
            return false;
    if (!form->allows_more && lines_has_word(in) && *in->rest != '#')
        words += lines_count_words(in);
    if (words != form->words)
        return lines_fail(in, "the atom has %zu columns, but must have the %zu that line %zu implies", words,
                          form->words, draft->columns_line);

    int species = draft->atoms.species[row];
    draft->masses_conflict |= ends.second_mass > 0 && fabs(ends.mass - ends.second_mass) > 1e-3 * ends.mass;
    return (ends.element == NULL || draft_name_species(draft, species, ends.element)) &&
           (ends.mass == 0 || draft_set_mass(draft, species, ends.mass));
}
