/* Extended XYZ, as specified by libAtoms/extxyz, and plain XYZ, whose second line is free text. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/readers/readers.h"

/* The values of the keys that matter, or NULL. */
struct comment {
    char *lattice, *origin, *pbc, *properties, *units;
    bool is_extended;   /* some value is one that free text would not have */
    struct error fault; /* the first, which counts only in an extended file */
};

static const char BLANKS[] = " \t";

/* Past a quoted, bracketed or bare value; NULL if it is never closed. */
static char *skip_value(char *at)
{
    if (*at == '"' || *at == '\'') {
        char quote = *at++;
        for (; *at != quote && *at != '\0'; at++)
            at += at[0] == '\\' && at[1] != '\0';
        return *at == quote ? at + 1 : NULL;
    }
    if (*at != '[' && *at != '{')
        return at + strcspn(at, " \t=");
    for (int depth = 0; *at != '\0'; at++) {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth == 0)
            return at + 1;
    }
    return NULL;
}

static char **slot_of(struct comment *comment, const char *key, size_t length)
{
    const struct {
        const char *key;
        char **slot;
    } keys[] = {{"lattice", &comment->lattice},
                {"origin", &comment->origin},
                {"pbc", &comment->pbc},
                {"properties", &comment->properties},
                {"units", &comment->units}};
    if (length > 2 && *key == '"') {
        key++;
        length -= 2;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (length == strlen(keys[i].key) && strncasecmp(key, keys[i].key, length) == 0)
            return keys[i].slot;
    return NULL;
}

/* Every way to write a list becomes words with spaces between them. */
static char *copy_as_words(const char *start, const char *end)
{
    char *words = text_new("%.*s", (int)(end - start), start);
    for (char *at = words; (at = strpbrk(at, "\"'[]{},")) != NULL;)
        *at = ' ';
    return words;
}

/* The place of a word for false (even) or true (odd); -1 for any other. */
static int find_truth(const char *word, size_t length)
{
    static const char *const truths[] = {"F", "T", "false", "true", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        if (length == strlen(truths[i]) && strncasecmp(word, truths[i], length) == 0)
            return (int)i;
    return -1;
}

/* Tells a key of extended XYZ, even a malformed one, from free text such as "lattice = 5.431". `value` runs
 * to the end of the line. */
static bool is_extended_value(const struct comment *comment, char *const *slot, const char *value)
{
    static const char between[] = " \t,\"'[]{}";
    const char *word = value + strspn(value, between);
    if (slot == &comment->properties)
        return word[strcspn(word, ": \t=")] == ':';
    if (slot == &comment->pbc)
        return find_truth(word, strcspn(word, between)) >= 0;
    /* Without quotes, a second number may well mean something else. */
    int numbers = 0, needed = word == value ? 3 : 2;
    double number = 0;
    for (size_t length; numbers < needed && (length = scan_double(word, &number)) > 0; numbers++)
        word += length + strspn(word + length, between);
    return slot == &comment->lattice && numbers == needed;
}

static PRINTF_LIKE(2) void keep_fault(struct comment *comment, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (comment->fault.text[0] == '\0')
        (void)vsnprintf(comment->fault.text, sizeof comment->fault.text, format, arguments);
    va_end(arguments);
}

static void split_comment(char *line, struct comment *comment)
{
    bool is_open = false; /* after a value that is never closed, the rest is only searched for keys */
    for (char *at = line; *(at += strspn(at, " \t=")) != '\0';) {
        /* Free text has stray quotes and brackets, so only a double quote can open a key. */
        char *key = at;
        char *quoted = *key == '"' ? skip_value(key) : NULL;
        at = quoted != NULL ? quoted : key + strcspn(key, " \t=");
        size_t length = (size_t)(at - key);
        at += strspn(at, BLANKS);
        char **slot = slot_of(comment, key, length);
        if (slot == &comment->lattice && *at == '"')
            keep_fault(comment, "Lattice needs an = before its value");
        else if (*at == '=')
            at += 1 + strspn(at + 1, BLANKS);
        else
            continue;
        char *value = at;
        comment->is_extended |= slot != NULL && is_extended_value(comment, slot, value);
        at = is_open ? NULL : skip_value(value);
        is_open = at == NULL;
        if (at == NULL) {
            keep_fault(comment, "the %c that opens the value of '%.*s' is never closed", *value, (int)length,
                       key);
            at = value + strcspn(value, " \t=");
        } else if (slot != NULL && *slot != NULL) {
            keep_fault(comment, "the key '%.*s' is given twice", (int)length, key);
        } else if (slot != NULL) {
            *slot = copy_as_words(value, at);
        }
    }
    /* Nine words are a cell, whatever slips they have. */
    if (comment->lattice != NULL && lines_count_words(&(struct lines){.rest = comment->lattice}) == 9)
        comment->is_extended = true;
}

static bool read_lattice(struct draft *draft, char *text)
{
    struct lines *in = &draft->in;
    double (*cell)[3] = draft->out.box.cell;
    in->rest = text;
    size_t count = lines_count_words(in);
    if (count != 9 && count != 3)
        return lines_fail(in, "Lattice has %zu values, but must have the nine of three edges, in quotes",
                          count);
    for (int edge = 0; edge < 3; edge++) {
        if (!lines_doubles(in, "a value of Lattice", &cell[edge][count == 3 ? edge : 0], count / 3))
            return false;
        bool is_given = cell[edge][0] != 0 || cell[edge][1] != 0 || cell[edge][2] != 0;
        draft->out.box.boundary[edge] = is_given ? BOUNDARY_PERIODIC : BOUNDARY_OPEN;
        draft->out.has_cell |= is_given;
    }
    return true;
}

static bool read_origin(struct draft *draft, char *text)
{
    draft->in.rest = text;
    return lines_doubles(&draft->in, "a value of Origin", draft->out.box.origin, 3) &&
           lines_expect_end(&draft->in, "the three values of Origin");
}

static bool read_pbc(struct draft *draft, char *text)
{
    struct lines *in = &draft->in;
    in->rest = text;
    size_t count = lines_count_words(in);
    const char *word = NULL;
    for (int axis = 0; axis < 3; axis++) {
        word = count == 3 || (count == 1 && axis == 0) ? lines_word(in) : word;
        int found = word != NULL ? find_truth(word, strlen(word)) : -1;
        if (found < 0)
            return lines_fail(in, "pbc must be three of T or F in quotes, such as pbc=\"T T F\"");
        draft->out.box.boundary[axis] = found % 2 == 1 ? BOUNDARY_PERIODIC : BOUNDARY_OPEN;
        if (found % 2 == 1 && !draft->out.has_cell)
            return lines_fail(in, "pbc makes an axis periodic, but there is no Lattice to give its length");
    }
    return true;
}

/* Of the properties that give the same thing, the first one here is used. */
enum gives { GIVES_SPECIES, GIVES_POSITION, GIVES_VELOCITY, GIVES_MASS, GIVES_SIZE, GIVES_ITS_OWN };
static const struct property {
    const char *name;
    enum gives gives;
    enum role role;
    enum velocity_source velocities;
} properties[] = {
    {"species", GIVES_SPECIES, ROLE_SPECIES, 0},
    {"element", GIVES_SPECIES, ROLE_SPECIES, 0},
    {"Z", GIVES_SPECIES, ROLE_ATOMIC_NUMBER, 0},
    {"numbers", GIVES_SPECIES, ROLE_ATOMIC_NUMBER, 0},
    {"type", GIVES_SPECIES, ROLE_SPECIES, 0},
    {"pos", GIVES_POSITION, ROLE_POSITION, 0},
    {"positions", GIVES_POSITION, ROLE_POSITION, 0},
    /* ASE moves atoms by their momenta, and carries any other column along unchanged. */
    {"momenta", GIVES_VELOCITY, ROLE_VELOCITY, VELOCITIES_AS_ASE_MOMENTA},
    {"velo", GIVES_VELOCITY, ROLE_VELOCITY, VELOCITIES_PER_FEMTOSECOND},
    {"vel", GIVES_VELOCITY, ROLE_VELOCITY, VELOCITIES_IN_UNKNOWN_UNITS},
    {"velocity", GIVES_VELOCITY, ROLE_VELOCITY, VELOCITIES_IN_UNKNOWN_UNITS},
    {"velocities", GIVES_VELOCITY, ROLE_VELOCITY, VELOCITIES_IN_UNKNOWN_UNITS},
    {"masses", GIVES_MASS, ROLE_MASS, 0},
    {"mass", GIVES_MASS, ROLE_MASS, 0},
    {"diameter", GIVES_SIZE, ROLE_DIAMETER, 0},
    {"radius", GIVES_SIZE, ROLE_RADIUS, 0},
    {"id", GIVES_ITS_OWN, ROLE_ID, 0},
    {"initial_charges", GIVES_ITS_OWN, ROLE_CHARGE, 0},
    {"charges", GIVES_ITS_OWN, ROLE_CHARGE, 0},
    {"charge", GIVES_ITS_OWN, ROLE_CHARGE, 0},
    {"move_mask", GIVES_ITS_OWN, ROLE_MOVABLE, 0},
};

struct place {
    size_t first, width; /* no width if the file lacks the property */
};

static bool place_properties(struct lines *in, char *text, struct line_form *form, struct place *places)
{
    in->rest = text;
    text = lines_join_words(in);
    while (text != NULL) {
        const char *name = strsep(&text, ":");
        const char *type = strsep(&text, ":");
        const char *count = strsep(&text, ":");
        int64_t width = 0;
        if (count == NULL || strlen(type) != 1 || strchr("SIRLsirl", *type) == NULL ||
            !parse_integer(count, &width) || width < 1)
            return lines_fail(
                in,
                "Properties is malformed at '%.60s'; it must be name:type:count, again and again, "
                "as in species:S:1:pos:R:3",
                name);
        if (width > MOST_WORDS - (int64_t)form->words)
            return lines_fail(in, "Properties has more than the limit of %d columns", MOST_WORDS);
        size_t first = form_extend(form, (size_t)width);
        for (size_t p = 0; p < COUNT_OF(properties); p++) {
            if (strcasecmp(name, properties[p].name) != 0)
                continue;
            if (places[p].width > 0)
                return lines_fail(in, "Properties has '%s' twice", name);
            places[p] = (struct place){first, (size_t)width};
        }
    }
    return true;
}

static bool read_properties(struct draft *draft, char *text, struct line_form *form)
{
    struct place places[COUNT_OF(properties)] = {0};
    if (!place_properties(&draft->in, text, form, places))
        return false;
    bool given[GIVES_ITS_OWN + 1] = {0};
    for (size_t p = 0; p < COUNT_OF(properties); p++) {
        const struct property *property = &properties[p];
        bool is_spare = given[property->gives] && property->gives != GIVES_ITS_OWN;
        if (places[p].width == 0 || (is_spare && property->gives != GIVES_MASS))
            continue;
        given[property->gives] = true;
        enum role role = is_spare ? ROLE_SECOND_MASS : property->role;
        size_t width = role >= ROLE_POSITION ? 3 : 1;
        if (places[p].width != width && role != ROLE_MOVABLE)
            return lines_fail(&draft->in, "Properties gives '%s' %zu columns, but it must have %zu",
                              property->name, places[p].width, width);
        for (size_t i = 0; i < places[p].width; i++)
            form->roles[places[p].first + i] = (uint8_t)(role + i % width);
        if (role == ROLE_SPECIES && strcmp(property->name, "type") != 0)
            draft->numbers_may_be_elements = draft->request->units != UNITS_LJ;
        if (role == ROLE_VELOCITY)
            draft->velocities = property->velocities;
    }
    draft->has_diameters = given[GIVES_SIZE];
    return (given[GIVES_SPECIES] && given[GIVES_POSITION]) ||
           lines_fail(&draft->in, "Properties lacks %s", given[GIVES_SPECIES] ? "pos:R:3" : "species:S:1");
}

static bool read_units(struct draft *draft, char *text)
{
    draft->in.rest = text;
    return draft_check_units(draft, lines_join_words(&draft->in));
}

static bool read_cell(struct draft *draft, const struct comment *comment)
{
    if (!comment->is_extended) {
        if (comment->lattice != NULL)
            draft->out.note =
                "its comment names a lattice but gives no cell; one is written Lattice=\"9 0 0 0 9 0 0 0 9\"";
        return true;
    }
    if (comment->fault.text[0] != '\0')
        return lines_fail(&draft->in, "%s", comment->fault.text);
    return (comment->lattice == NULL || read_lattice(draft, comment->lattice)) &&
           (comment->origin == NULL || !draft->out.has_cell || read_origin(draft, comment->origin)) &&
           (comment->pbc == NULL || read_pbc(draft, comment->pbc));
}

static bool read_comment(struct draft *draft, struct line_form *form)
{
    struct comment comment = {0};
    char plain[] = "species:S:1:pos:R:3";
    draft->cell_line = draft->columns_line = draft->in.number;
    split_comment(draft->in.rest, &comment);
    form->allows_more = !comment.is_extended || comment.properties == NULL;
    bool ok = (comment.units == NULL || read_units(draft, comment.units)) && read_cell(draft, &comment) &&
              read_properties(draft, form->allows_more ? plain : comment.properties, form);
    draft->in.rest = NULL; /* it pointed into these */
    free(comment.lattice);
    free(comment.origin);
    free(comment.pbc);
    free(comment.properties);
    free(comment.units);
    return ok;
}

static bool starts_frame(struct lines *in)
{
    int64_t count = 0;
    const char *after = in->rest + scan_integer(in->rest, &count);
    const char *next = after + strspn(after, BLANKS);
    return after > in->rest && (*next == '\0' || *next == '#');
}

static bool read_header(struct draft *draft, struct line_form *form)
{
    lines_cut_comment(&draft->in);
    if (!draft_read_count(draft))
        return false;
    if (!lines_next(&draft->in))
        return lines_fail(&draft->in,
                          "the file ends before the comment line that follows the number of atoms");
    return form == NULL || read_comment(draft, form);
}

const struct framed_format xyz_format = {starts_frame, read_header};
