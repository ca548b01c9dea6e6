/* The title and header of a LAMMPS data file: lines of numbers and then a keyword, in any order. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/readers/readers.h"

enum keyword {
    ATOMS,
    TYPES,
    X_BOUNDS,
    Y_BOUNDS,
    Z_BOUNDS,
    TILTS,
    EDGE_A,
    EDGE_B,
    EDGE_C,
    ORIGIN,
    KEYWORD_COUNT,
    /* Counts of things that cannot be run, and of things that matter only with those. */
    UNSUPPORTED,
    HARMLESS
};

/* The first ones are in the order of their keywords. */
static const struct header_line {
    const char *words;
    size_t values;
    enum keyword keyword;
} header_lines[] = {
    {"atoms", 1, ATOMS},
    {"atom types", 1, TYPES},
    {"xlo xhi", 2, X_BOUNDS},
    {"ylo yhi", 2, Y_BOUNDS},
    {"zlo zhi", 2, Z_BOUNDS},
    {"xy xz yz", 3, TILTS},
    {"avec", 3, EDGE_A},
    {"bvec", 3, EDGE_B},
    {"cvec", 3, EDGE_C},
    {"abc origin", 3, ORIGIN},
    {"bonds", 1, UNSUPPORTED},
    {"angles", 1, UNSUPPORTED},
    {"dihedrals", 1, UNSUPPORTED},
    {"impropers", 1, UNSUPPORTED},
    {"crossterms", 1, UNSUPPORTED},
    {"ellipsoids", 1, UNSUPPORTED},
    {"lines", 1, UNSUPPORTED},
    {"triangles", 1, UNSUPPORTED},
    {"bodies", 1, UNSUPPORTED},
    {"bond types", 1, HARMLESS},
    {"angle types", 1, HARMLESS},
    {"dihedral types", 1, HARMLESS},
    {"improper types", 1, HARMLESS},
    {"extra bond per atom", 1, HARMLESS},
    {"extra angle per atom", 1, HARMLESS},
    {"extra dihedral per atom", 1, HARMLESS},
    {"extra improper per atom", 1, HARMLESS},
    {"extra special per atom", 1, HARMLESS},
};

struct header {
    size_t line[KEYWORD_COUNT]; /* 0 if missing */
    double values[KEYWORD_COUNT][3];
};

/* By the words that the present line ends with. */
static const struct header_line *recognise(struct lines *in)
{
    const char *text = lines_join_words(in);
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT_OF(header_lines); i++) {
        size_t tail = strlen(header_lines[i].words);
        if (length > tail && text[length - tail - 1] == ' ' &&
            strcasecmp(text + length - tail, header_lines[i].words) == 0)
            return &header_lines[i];
    }
    return NULL;
}

bool is_data_header_line(struct lines *in)
{
    return recognise(in) != NULL;
}

/* What follows "KEY = " in the title, or NULL. */
static const char *title_value(const char *title, const char *key_and_sign)
{
    const char *found = strcasestr(title, key_and_sign);
    return found != NULL ? found + strlen(key_and_sign) : NULL;
}

/* write_data puts the units there, and steadmd the boundaries as well. */
static bool read_title(struct draft *draft)
{
    const char *title = lines_join_words(&draft->in);
    const char *boundary = title_value(title, "boundary = ");
    bool stated = boundary != NULL && strspn(boundary, "pf ") >= strlen("p p p");
    for (int axis = 0; axis < 3; axis++)
        draft->out.box.boundary[axis] =
            stated && boundary[2 * axis] == 'f' ? BOUNDARY_OPEN : BOUNDARY_PERIODIC;

    const char *units = title_value(title, "units = ");
    char word[NAME_SIZE] = "";
    for (size_t i = 0; units != NULL && i + 1 < sizeof word && isalpha((unsigned char)units[i]); i++)
        word[i] = units[i];
    return draft_check_units(draft, word);
}

static bool read_count(struct draft *draft, const struct header_line *form)
{
    struct lines *in = &draft->in;
    if (form->keyword == ATOMS)
        return draft_read_count(draft) && draft_check_count(draft);
    int64_t count = 0;
    if (form->keyword == TYPES) {
        bool ok = lines_integer(in, "the number of atom types", 1, MAX_SPECIES, &count);
        draft->out.species_count = ok ? (int)count : 0;
        return ok;
    }
    return lines_integer(in, "the count", 0, INT64_MAX, &count) &&
           (form->keyword == HARMLESS || count == 0 ||
            lines_fail(in,
                       "the file has %" PRId64 " %s, which steadmd cannot simulate; it takes only free atoms",
                       count, form->words));
}

static bool read_header_line(struct draft *draft, const struct header_line *form, struct header *header)
{
    struct lines *in = &draft->in;
    if (form->keyword < KEYWORD_COUNT) {
        if (header->line[form->keyword] != 0)
            return lines_fail(in, "'%s' is repeated from line %zu", form->words, header->line[form->keyword]);
        header->line[form->keyword] = in->number;
    }
    if (form->values == 1
            ? !read_count(draft, form)
            : !lines_doubles(in, "a value of the box", header->values[form->keyword], form->values))
        return false;
    return strcasecmp(lines_join_words(in), form->words) == 0 ||
           lines_fail(in, "there is a word too many before '%s'", form->words);
}

static bool require(struct draft *draft, const struct header *header, enum keyword keyword)
{
    return header->line[keyword] != 0 ||
           lines_fail(&draft->in,
                      "the header ends here without its '%s' line; line 1 is a title, and does not count",
                      header_lines[keyword].words);
}

static bool set_bounded_box(struct draft *draft, const struct header *header)
{
    struct box *box = &draft->out.box;
    if (!require(draft, header, X_BOUNDS) || !require(draft, header, Y_BOUNDS))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const double *bounds = header->values[X_BOUNDS + axis];
        box->origin[axis] = bounds[0];
        box->cell[axis][axis] = bounds[1] - bounds[0];
        if (bounds[1] <= bounds[0])
            return draft_fail_at(draft, header->line[X_BOUNDS + axis], "%chi must be above %clo", "xyz"[axis],
                                 "xyz"[axis]);
    }
    box->cell[1][0] = header->values[TILTS][0];
    box->cell[2][0] = header->values[TILTS][1];
    box->cell[2][1] = header->values[TILTS][2];
    draft->cell_line = header->line[X_BOUNDS];
    return true;
}

static bool set_general_box(struct draft *draft, const struct header *header)
{
    for (int keyword = X_BOUNDS; keyword <= TILTS; keyword++)
        if (header->line[keyword] != 0)
            return draft_fail_at(draft, header->line[keyword],
                                 "'%s' cannot stand with avec, bvec, cvec or abc origin; "
                                 "give the box in one way",
                                 header_lines[keyword].words);
    memcpy(draft->out.box.cell, header->values + EDGE_A, sizeof draft->out.box.cell);
    memcpy(draft->out.box.origin, header->values[ORIGIN], sizeof(vector3));
    draft->cell_line = header->line[EDGE_A];
    return require(draft, header, EDGE_A) && require(draft, header, EDGE_B);
}

bool read_data_header(struct draft *draft, bool *has_depth)
{
    struct lines *in = &draft->in;
    /* LAMMPS's defaults, which 2-D files rely on. */
    struct header header = {.values = {[Z_BOUNDS] = {-0.5, 0.5}, [EDGE_C] = {0, 0, 1}}};
    if (!lines_next(in) || !read_title(draft))
        return false;
    while (lines_next_content(in)) {
        const struct header_line *form = recognise(in);
        if (form == NULL && isalpha((unsigned char)*in->rest))
            break;
        if (form == NULL)
            return lines_fail(in, "'%.60s' is not a header line, such as '100 atoms' or '0 10 xlo xhi'",
                              in->rest);
        if (!read_header_line(draft, form, &header))
            return false;
    }
    draft->out.has_cell = draft->types_are_fixed = draft->types_are_numbered = true;
    *has_depth = header.line[Z_BOUNDS] != 0 || header.line[EDGE_C] != 0;
    bool general = header.line[EDGE_A] + header.line[EDGE_B] + header.line[EDGE_C] + header.line[ORIGIN] > 0;
    return !in->failed && require(draft, &header, ATOMS) && require(draft, &header, TYPES) &&
           (general ? set_general_box(draft, &header) : set_bounded_box(draft, &header));
}
