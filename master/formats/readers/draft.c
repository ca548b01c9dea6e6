#include "master/formats/readers/draft.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/input/elements.h"

void draft_free(struct draft *draft)
{
    lines_close(&draft->in);
    structure_free(&draft->out);
    free(draft->first_link);
    free(draft->next_link);
}

bool draft_read_count(struct draft *draft)
{
    draft->promise_line = draft->in.number;
    return lines_integer(&draft->in, "the number of atoms", 0, INT64_MAX, &draft->promised);
}

bool draft_check_count(struct draft *draft)
{
    int64_t most = draft->request->most_atoms < INT32_MAX ? draft->request->most_atoms : INT32_MAX;
    if (draft->promised == 0)
        return draft_fail_at(draft, draft->promise_line, "there are no atoms");
    return draft->promised <= most || draft_fail_at(draft, draft->promise_line,
                                                    "%" PRId64 " atoms are more than the limit of %" PRId64
                                                    " that the program and this machine's memory set",
                                                    draft->promised, most);
}

/* The room follows what has been read, since the promise may be false. */
static void make_room(struct draft *draft)
{
    size_t room = draft->count * 8 + 4096;
    room = room < (size_t)draft->promised ? room : (size_t)draft->promised;
    draft->atoms = atoms_resize(&draft->out.atoms, room);
    draft->out.line = reallocate(draft->out.line, room, sizeof *draft->out.line);
    if (draft->has_diameters)
        draft->diameter = columns_ensure(&draft->out.atoms, COLUMN_DIAMETER, TYPE_F64, 1);
}

size_t draft_add_atom(struct draft *draft)
{
    if (draft->count == draft->atoms.count)
        make_room(draft);
    size_t row = draft->count++;
    draft->out.line[row] = draft->in.number;
    draft->atoms.id[row] = (int32_t)draft->count;
    draft->atoms.species[row] = 0;
    memset(draft->atoms.position[row], 0, sizeof(vector3));
    memset(draft->atoms.velocity[row], 0, sizeof(vector3));
    memset(draft->atoms.image[row], 0, sizeof(image3));
    return row;
}

bool draft_check_units(struct draft *draft, const char *word)
{
    static const char *const systems[] = {"lj", "metal", "real", "si", "cgs", "electron", "micro", "nano"};
    const char *wanted = units_of(draft->request->units)->name;
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (strcasecmp(word, systems[i]) != 0)
            continue;
        draft->units_line = draft->in.number;
        if (strcmp(systems[i], wanted) != 0)
            return lines_fail(&draft->in,
                              "the file is in %s units, but the run file says 'units: %s'; change "
                              "that, or convert the file",
                              systems[i], wanted);
    }
    return true;
}

static bool find_unsettled(struct draft *draft, int64_t number, int *species)
{
    struct structure *out = &draft->out;
    if (number < 1 || number > ELEMENT_COUNT)
        return lines_fail(&draft->in,
                          "the species is %" PRId64
                          ", but must be a name, a type from 1 to %d, or an atomic number up to %d",
                          number, MAX_SPECIES, ELEMENT_COUNT);
    for (*species = 0; *species < out->species_count; ++*species)
        if (draft->number_of[*species] == number)
            return true;
    if (out->species_count == MAX_SPECIES)
        return lines_fail(&draft->in, "%" PRId64 " is one species more than the limit of %d", number,
                          MAX_SPECIES);
    draft->number_of[out->species_count++] = (int)number;
    return true;
}

/* They are types if they run from 1 without a gap, or if the run file names as many as they need. */
void draft_settle_numbers(struct draft *draft)
{
    struct structure *out = &draft->out;
    if (!draft->numbers_may_be_elements || !draft->types_are_numbered)
        return;
    int largest = 0;
    for (int s = 0; s < out->species_count; s++)
        largest = draft->number_of[s] > largest ? draft->number_of[s] : largest;
    if (largest > MAX_SPECIES ||
        (largest != out->species_count && (size_t)largest != draft->request->listed_species)) {
        for (int s = 0; s < out->species_count; s++)
            snprintf(out->species[s].name, NAME_SIZE, "%s", element_symbol(draft->number_of[s]));
        out->note = "the numbers of its species are taken as atomic numbers; if they are types, name each "
                    "from 1 on in `species`";
        return;
    }
    struct species types[MAX_SPECIES] = {0};
    for (int s = 0; s < out->species_count; s++)
        types[draft->number_of[s] - 1] = out->species[s];
    memcpy(out->species, types, sizeof types);
    out->species_count = largest;
    for (size_t i = 0; i < draft->count; i++)
        draft->atoms.species[i] = (uint8_t)(draft->number_of[draft->atoms.species[i]] - 1);
}

static bool find_numbered(struct draft *draft, int64_t number, int *species)
{
    struct structure *out = &draft->out;
    if (!draft->types_are_fixed && !draft->types_are_numbered && out->species_count > 0)
        return lines_fail(&draft->in,
                          "the species is a number, but earlier ones are names; use only one kind");
    draft->types_are_numbered = true;
    if (draft->numbers_may_be_elements)
        return find_unsettled(draft, number, species);
    if (draft->types_are_fixed && (number < 1 || number > out->species_count))
        return lines_fail(&draft->in,
                          "the type is %" PRId64 ", but the header has %d atom types, numbered from 1",
                          number, out->species_count);
    if (number < 1 || number > MAX_SPECIES)
        return lines_fail(&draft->in,
                          "the type is %" PRId64 ", but must be from 1 to the limit of %d; give an "
                          "element by its symbol",
                          number, MAX_SPECIES);
    out->species_count = number > out->species_count ? (int)number : out->species_count;
    *species = (int)number - 1;
    return true;
}

bool draft_find_species(struct draft *draft, const char *word, int *species)
{
    struct structure *out = &draft->out;
    int64_t number = 0;
    if (parse_integer(word, &number))
        return find_numbered(draft, number, species);
    for (*species = 0; *species < out->species_count; ++*species)
        if (strcmp(word, out->species[*species].name) == 0)
            return true;
    if (draft->types_are_fixed)
        return lines_fail(&draft->in,
                          "the type '%.60s' is neither a whole number nor a label from an earlier Atom "
                          "Type Labels section",
                          word);
    if (draft->types_are_numbered)
        return lines_fail(&draft->in,
                          "the species is '%.60s', but earlier ones are numbers; use only one kind", word);
    if (out->species_count == MAX_SPECIES)
        return lines_fail(&draft->in, "'%.60s' is one species more than the limit of %d", word, MAX_SPECIES);
    return draft_name_species(draft, out->species_count++, word);
}

bool draft_name_species(struct draft *draft, int species, const char *name)
{
    char *known = draft->out.species[species].name;
    if (*known != '\0')
        return strcmp(known, name) == 0 ||
               lines_fail(&draft->in, "type %d is named '%.60s' here and '%s' earlier", species + 1, name,
                          known);
    double number = 0;
    if (parse_double(name, &number))
        return lines_fail(&draft->in, "the species is '%.60s', but must be a name; is a column missing?",
                          name);
    if (strlen(name) >= NAME_SIZE)
        return lines_fail(&draft->in, "the name '%.60s' is longer than the limit of %d bytes", name,
                          NAME_SIZE - 1);
    memcpy(known, name, strlen(name) + 1);
    return true;
}

bool draft_set_mass(struct draft *draft, int species, double mass)
{
    double *known = &draft->out.species[species].mass;
    if (mass <= 0)
        return lines_fail(&draft->in, "the mass is %g, but must be above 0", mass);
    if (*known == 0)
        *known = mass;
    return fabs(mass - *known) <= 1e-6 * mass ||
           lines_fail(&draft->in,
                      "the mass is %.10g here and %.10g earlier for the same species; a species has one "
                      "mass, so give each isotope a name of its own",
                      mass, *known);
}

/* Close ids get close buckets, which keeps the usual file in the cache; far ones are scattered. */
static uint32_t *bucket_of(const struct draft *draft, int32_t id)
{
    uint64_t scatter = ((uint64_t)id >> draft->bucket_bits) * 0x9E3779B97F4A7C15 >> 32;
    return &draft->first_link[((uint64_t)id + scatter) & ((1ULL << draft->bucket_bits) - 1)];
}

bool draft_find_id(const struct draft *draft, int32_t id, size_t *row)
{
    for (uint32_t link = *bucket_of(draft, id); link != 0; link = draft->next_link[link - 1]) {
        *row = link - 1;
        if (draft->atoms.id[*row] == id)
            return true;
    }
    return false;
}

bool draft_index_ids(struct draft *draft)
{
    draft->bucket_bits = 64 - __builtin_clzll(draft->count);
    draft->first_link = allocate((size_t)1 << draft->bucket_bits, sizeof *draft->first_link);
    draft->next_link = allocate(draft->count, sizeof *draft->next_link);
    for (size_t row = 0; row < draft->count; row++) {
        int32_t id = draft->atoms.id[row];
        size_t other = 0;
        if (draft_find_id(draft, id, &other))
            return draft_fail_at(draft, draft->out.line[row],
                                 "the id %d is repeated from line %zu; each atom needs "
                                 "its own",
                                 id, draft->out.line[other]);
        draft->next_link[row] = *bucket_of(draft, id);
        *bucket_of(draft, id) = (uint32_t)row + 1;
    }
    return true;
}
