/* The sections of a LAMMPS data file. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/readers/readers.h"

struct data_file {
    struct draft *draft;
    struct lines *in;
    const char *section; /* the last one begun */
    size_t heading_line;
    char comment_names[MAX_SPECIES][NAME_SIZE];
};

/* In a row some word starts as a number does. In a heading, or among the names of columns, none does. */
static bool is_row(const struct lines *in)
{
    for (const char *at = in->rest; *at != '\0'; at += strspn(at, " \t")) {
        if (isdigit((unsigned char)at[strspn(at, "+-.")]))
            return true;
        at += strcspn(at, " \t");
    }
    return false;
}

/* Moves to a section's next row. LAMMPS skips the line under a heading, so people put the columns' names
 * there. */
static bool next_row(struct data_file *file, size_t done, size_t rows)
{
    struct lines *in = file->in;
    while (lines_next_content(in)) {
        if (is_row(in))
            return true;
        if (in->number != file->heading_line + 1)
            break;
    }
    return lines_fail(
        in,
        "the %s section ends after %zu of the %zu rows that the header promises; add the rest or "
        "correct the header",
        file->section, done, rows);
}

static bool read_labels(struct data_file *file)
{
    struct structure *out = &file->draft->out;
    for (int done = 0; done < out->species_count; done++) {
        int64_t type = 0;
        if (!next_row(file, (size_t)done, (size_t)out->species_count) ||
            !lines_integer(file->in, "the type", 1, out->species_count, &type))
            return false;
        const char *label = lines_word(file->in);
        if (label == NULL)
            return lines_fail(file->in, "the line ends before the label");
        for (int other = 0; other < out->species_count; other++)
            if (strcmp(label, out->species[other].name) == 0)
                return lines_fail(file->in, "the label '%s' is already type %d's", label, other + 1);
        if (!draft_name_species(file->draft, (int)type - 1, label) ||
            !lines_expect_end(file->in, "the label"))
            return false;
    }
    return true;
}

static bool read_masses(struct data_file *file)
{
    struct lines *in = file->in;
    struct structure *out = &file->draft->out;
    for (int done = 0; done < out->species_count; done++) {
        int species = 0;
        double mass = 0;
        if (!next_row(file, (size_t)done, (size_t)out->species_count) ||
            !draft_find_species(file->draft, lines_word(in), &species) ||
            !lines_double(in, "the mass", &mass) || !lines_expect_end(in, "the mass"))
            return false;
        if (out->species[species].mass != 0)
            return lines_fail(in, "type %d already has a mass", species + 1);
        if (!draft_set_mass(file->draft, species, mass))
            return false;
        in->rest = in->comment;
        const char *name = lines_join_words(in);
        if (strchr(name, ' ') == NULL && isalpha((unsigned char)*name) && strlen(name) < NAME_SIZE)
            memcpy(file->comment_names[species], name, strlen(name) + 1);
    }
    return true;
}

enum style { ATOMIC, CHARGE, MOLECULAR, FULL, UNSTATED, UNSUPPORTED };

/* The words before the position. */
static const struct {
    size_t count;
    uint8_t roles[4];
} styles[] = {
    [ATOMIC] = {2, {ROLE_ID, ROLE_SPECIES}},
    [CHARGE] = {3, {ROLE_ID, ROLE_SPECIES, ROLE_CHARGE}},
    [MOLECULAR] = {3, {ROLE_ID, ROLE_MOLECULE, ROLE_SPECIES}},
    [FULL] = {4, {ROLE_ID, ROLE_MOLECULE, ROLE_SPECIES, ROLE_CHARGE}},
};

/* The comment after "Atoms" may name the style, with a suffix as in atomic/kk, or be anything else. */
static enum style style_named(const char *word)
{
    static const char *const names[] = {
        [ATOMIC] = " atomic ",
        [CHARGE] = " charge ",
        [MOLECULAR] = " molecular bond angle ",
        [FULL] = " full ",
        [UNSTATED] = "",
        [UNSUPPORTED] =
            (" amoeba body bpm dielectric dipole dpd edpd electron ellipsoid hybrid line mdpd meso mesont "
             "oxdna peri rheo smd sph sphere spin tdpd template tri wavepacket "),
    };
    char *spaced = text_new(" %.*s ", (int)strcspn(word, "/"), word);
    enum style found = UNSTATED;
    for (enum style style = ATOMIC; style <= UNSUPPORTED; style++)
        found = strcasestr(names[style], spaced) != NULL ? style : found;
    free(spaced);
    return found;
}

/* From the first row. Six columns are id, type and charge, or id, molecule and type: a charge of 0 is no
 * type. */
static enum style guess_style(const struct draft *draft, size_t words)
{
    if (words != 6 && words != 9)
        return words == 7 || words == 10 ? FULL : ATOMIC;
    const char *third = draft->in.rest;
    for (int i = 0; i < 2; i++) {
        third += strcspn(third, " ");
        third += strspn(third, " ");
    }
    int64_t type = 0;
    bool is_type = third[scan_integer(third, &type)] == ' ' && type >= 1 && type <= draft->out.species_count;
    return is_type || isalpha((unsigned char)*third) ? MOLECULAR : CHARGE;
}

static bool make_form(struct draft *draft, enum style style, size_t words, struct line_form *form)
{
    size_t before = styles[style].count;
    if (words != before + 3 && words != before + 6)
        return lines_fail(&draft->in,
                          "the atom has %zu columns, but its style has %zu, or %zu with image flags", words,
                          before + 3, before + 6);
    draft->columns_line = draft->in.number;
    form_extend(form, words);
    memcpy(form->roles, styles[style].roles, before);
    for (size_t i = 0; i < words - before; i++)
        form->roles[before + i] = (uint8_t)(i < 3 ? ROLE_POSITION + i : ROLE_IMAGE + i - 3);
    form->least_molecule = INT64_MAX;
    return true;
}

/* steadmd's own files keep a hard sphere's diameter in the row's comment. */
static const char DIAMETER_COMMENT[] = " diameter ";

static bool has_diameter(const struct lines *in)
{
    return strncmp(in->comment, DIAMETER_COMMENT, strlen(DIAMETER_COMMENT)) == 0;
}

static bool read_diameter(struct draft *draft)
{
    struct lines *in = &draft->in;
    if (!has_diameter(in))
        return lines_fail(in, "the atom lacks the '# diameter' that the first one has");
    in->rest = in->comment + strlen(DIAMETER_COMMENT);
    double *diameter = &draft->diameter[draft->count - 1];
    return lines_double(in, "the diameter", diameter) &&
           (*diameter > 0 || lines_fail(in, "the diameter must be above 0"));
}

static bool read_atom_rows(struct data_file *file, struct line_form *form)
{
    struct draft *draft = file->draft;
    draft->has_diameters = has_diameter(file->in);
    do {
        if (!read_atom_line(draft, form) || (draft->has_diameters && !read_diameter(draft)))
            return false;
    } while (draft->count < (size_t)draft->promised && next_row(file, draft->count, (size_t)draft->promised));
    return !file->in->failed && draft_index_ids(draft);
}

static bool read_atoms(struct data_file *file)
{
    struct draft *draft = file->draft;
    struct lines *in = file->in;
    in->rest = in->comment;
    const char *hint = lines_word(in);
    enum style stated = hint != NULL ? style_named(hint) : UNSTATED;
    if (stated == UNSUPPORTED)
        return lines_fail(in, "the atom style '%.60s' cannot be read; use atomic, charge, molecular or full",
                          hint);
    if (!next_row(file, 0, (size_t)draft->promised))
        return false;

    lines_join_words(in);
    size_t words = lines_count_words(in);
    enum style style = stated != UNSTATED ? stated : guess_style(draft, words);
    struct line_form form = {0};
    bool ok = make_form(draft, style, words, &form) && read_atom_rows(file, &form);
    if (ok && stated == UNSTATED && style == MOLECULAR && form.least_molecule >= 1 &&
        form.most_molecule <= draft->out.species_count)
        ok = draft_fail_at(draft, file->heading_line,
                           "the second and third columns could be molecule and type, or type and "
                           "charge; write 'Atoms # molecular' or 'Atoms # charge'");
    form_free(&form);
    return ok;
}

/* Without ids, the velocities are in the order of the atoms. */
static bool read_velocity(struct draft *draft, size_t row, bool *seen)
{
    struct lines *in = &draft->in;
    int64_t id = 0;
    if (!lines_integer(in, "the atom's id", 0, INT32_MAX, &id))
        return false;
    if (draft->ids_are_zero ? id != 0 : !draft_find_id(draft, (int32_t)id, &row))
        return lines_fail(in, "no atom has the id %" PRId64, id);
    if (seen[row])
        return lines_fail(in, "the id %" PRId64 " is repeated; each atom needs one velocity", id);
    seen[row] = true;
    return lines_doubles(in, "a part of the velocity", draft->atoms.velocity[row], 3) &&
           lines_expect_end(in, "the velocity");
}

static bool read_velocities(struct data_file *file)
{
    struct draft *draft = file->draft;
    if (draft->count == 0)
        return lines_fail(file->in, "Velocities must come after Atoms");
    bool *seen = allocate(draft->count, sizeof *seen);
    bool ok = true;
    for (size_t done = 0; ok && done < draft->count; done++)
        ok = next_row(file, done, draft->count) && read_velocity(draft, done, seen);
    free(seen);
    return ok;
}

static const struct section {
    const char *heading;
    bool (*read)(struct data_file *file);
} sections[] = {
    {"Atoms", read_atoms},
    {"Velocities", read_velocities},
    {"Masses", read_masses},
    {"Atom Type Labels", read_labels},
};

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static const struct section *find_section(const char *heading)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcasecmp(heading, sections[i].heading) == 0)
            return &sections[i];
    return NULL;
}

/* The line under the heading may hold anything, as in next_row. */
static bool skip_section(struct lines *in)
{
    size_t under_heading = in->number + 1;
    while (lines_next_content(in))
        if (in->number == under_heading ? find_section(lines_join_words(in)) != NULL : !is_row(in))
            break;
    return !in->failed;
}

/* Reads the section that the present line heads, and moves to the line after it. */
static bool read_section(struct data_file *file, bool *seen)
{
    struct lines *in = file->in;
    const char *heading = lines_join_words(in);
    const struct section *section = find_section(heading);
    if (section != NULL) {
        if (seen[section - sections])
            return lines_fail(in, "there is a second %s section", section->heading);
        seen[section - sections] = true;
        file->section = section->heading;
        file->heading_line = in->number;
        if (section->read(file) && lines_next_content(in) && isdigit((unsigned char)*in->rest))
            return lines_fail(
                in,
                "the %s section has more rows than the header promises; remove them or correct the "
                "header",
                file->section);
        return !in->failed;
    }
    /* The header has shown that there is nothing for a bond's coefficients or labels to act on. */
    if (!ends_with(heading, " Coeffs") && !ends_with(heading, " Type Labels"))
        return lines_fail(
            in,
            "the section '%.60s' cannot be used; steadmd takes Masses, Atom Type Labels, Atoms and "
            "Velocities",
            heading);
    if (strncasecmp(heading, "Pair", strlen("Pair")) == 0)
        file->draft->out.note = "its pair coefficients are not used: the run file gives the potential";
    return skip_section(in);
}

static void guess_names(const struct data_file *file)
{
    struct structure *out = &file->draft->out;
    for (int s = 0; s < out->species_count; s++) {
        if (*out->species[s].name == '\0' && *file->comment_names[s] != '\0') {
            memcpy(out->species[s].name, file->comment_names[s], NAME_SIZE);
            out->names_are_guessed = true;
        }
    }
}

bool read_data_file(struct draft *draft)
{
    struct data_file file = {.draft = draft, .in = &draft->in};
    bool has_depth = false;
    if (!read_data_header(draft, &has_depth))
        return false;
    bool seen[COUNT_OF(sections)] = {0};
    while (lines_has_word(file.in))
        if (!read_section(&file, seen))
            return false;
    if (draft->count == 0)
        return lines_fail(file.in, "the file ends without an Atoms section");
    for (size_t i = 0; !has_depth && i < draft->count; i++)
        if (draft->atoms.position[i][2] != 0)
            return draft_fail_at(draft, draft->out.line[i],
                                 "z is not 0, so the header needs a 'zlo zhi' or 'cvec' line");
    guess_names(&file);
    return true;
}
