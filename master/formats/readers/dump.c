/* The text that LAMMPS's `dump atom` and `dump custom` write. */
#include <string.h>

#include "common/memory.h"
#include "master/formats/lammps_box.h"
#include "master/formats/readers/readers.h"

/* Takes the words off the line if it goes on with them. */
static bool take_words(struct lines *in, const char *words)
{
    size_t length = strlen(words);
    lines_has_word(in);
    if (strncasecmp(in->rest, words, length) != 0 || (in->rest[length] != ' ' && in->rest[length] != '\0'))
        return false;
    in->rest += length;
    return true;
}

static bool next_line(struct lines *in)
{
    return lines_next_content(in) || lines_fail(in, "the file ends inside a frame's header");
}

static bool read_boundaries(struct draft *draft)
{
    struct lines *in = &draft->in;
    bool stated = lines_has_word(in); /* the oldest dumps have none */
    for (int axis = 0; axis < 3; axis++) {
        const char *word = stated ? lines_word(in) : "pp";
        if (word == NULL || strlen(word) != 2 || strspn(word, "pfsmPFSM") != 2)
            return lines_fail(in, "BOX BOUNDS must end with three boundaries, such as pp pp ff");
        draft->out.box.boundary[axis] = strcasecmp(word, "pp") == 0 ? BOUNDARY_PERIODIC : BOUNDARY_OPEN;
    }
    return true;
}

/* The lines hold the bounds of the whole tilted cell, and its tilts. */
static bool set_from_bounds(struct draft *draft, double lines[3][4])
{
    struct box *box = &draft->out.box;
    box->cell[1][0] = lines[0][2];
    box->cell[2][0] = lines[1][2];
    box->cell[2][1] = lines[2][2];
    double below[3];
    double above[3];
    lammps_overhang(box, below, above);
    for (int axis = 0; axis < 3; axis++) {
        box->origin[axis] = lines[axis][0] + below[axis];
        box->cell[axis][axis] = lines[axis][1] - above[axis] - box->origin[axis];
        if (!(box->cell[axis][axis] > 0))
            return draft_fail_at(draft, draft->cell_line, "the box has no length along %c", "xyz"[axis]);
    }
    return true;
}

static bool read_box(struct draft *draft)
{
    struct lines *in = &draft->in;
    size_t count = take_words(in, "abc origin") ? 4 : take_words(in, "xy xz yz") ? 3 : 2;
    draft->cell_line = in->number;
    draft->out.has_cell = true;
    memset(draft->out.box.cell, 0, sizeof draft->out.box.cell);
    if (!read_boundaries(draft))
        return false;
    double lines[3][4] = {0};
    for (int i = 0; i < 3; i++)
        if (!next_line(in) || !lines_doubles(in, "a value of the box", lines[i], count) ||
            !lines_expect_end(in, "the box's values"))
            return false;
    if (count < 4)
        return set_from_bounds(draft, lines);
    for (int i = 0; i < 3; i++) {
        memcpy(draft->out.box.cell[i], lines[i], sizeof(vector3));
        draft->out.box.origin[i] = lines[i][3];
    }
    return true;
}

static bool skip_box(struct lines *in)
{
    for (int i = 0; i < 3; i++)
        if (!next_line(in))
            return false;
    return true;
}

/* A vector's three columns follow one another here. */
enum column_name {
    X = 0,
    XS = 3,
    XU = 6,
    XSU = 9,
    VX = 12,
    IX = 15,
    ID = 18,
    TYPE,
    LABEL,
    ELEMENT,
    Q,
    MASS,
    DIAMETER,
    RADIUS
};
static const char *const names[] = {
    "x",  "y",  "z",  "xs", "ys", "zs", "xu",   "yu",        "zu",      "xsu", "ysu",  "zsu",      "vx",
    "vy", "vz", "ix", "iy", "iz", "id", "type", "typelabel", "element", "q",   "mass", "diameter", "radius"};

struct heading {
    struct line_form *form;
    int axes;                      /* that a vector must have */
    size_t place[COUNT_OF(names)]; /* from 1; 0 if missing */
};

static bool assign(const struct heading *heading, int name, int role)
{
    if (heading->place[name] > 0)
        heading->form->roles[heading->place[name] - 1] = (uint8_t)role;
    return heading->place[name] > 0;
}

static int count_parts(const struct heading *heading, enum column_name x)
{
    int count = 0;
    for (int axis = 0; axis < heading->axes; axis++)
        count += heading->place[x + axis] > 0;
    return count;
}

static bool assign_vector(struct lines *in, const struct heading *heading, enum column_name x, enum role role)
{
    for (int axis = 0; axis < 3; axis++)
        if (!assign(heading, (int)x + axis, (int)role + axis) && axis < heading->axes &&
            count_parts(heading, x) > 0)
            return lines_fail(in, "the column %s is missing; %s %s %s must come together", names[x + axis],
                              names[x], names[x + 1], names[x + 2]);
    return true;
}

static bool assign_positions(struct draft *draft, const struct heading *heading)
{
    /* Unwrapped positions say more than wrapped ones, unless those come with image flags. */
    static const enum column_name orders[2][4] = {{XU, XSU, X, XS}, {X, XS, XU, XSU}};
    const enum column_name *order = orders[count_parts(heading, IX) == heading->axes];
    for (int i = 0; i < 4; i++) {
        if (count_parts(heading, order[i]) < heading->axes)
            continue;
        draft->positions_are_fractions = order[i] == XS || order[i] == XSU;
        return assign_vector(&draft->in, heading, order[i], ROLE_POSITION) &&
               (order[i] >= XU || assign_vector(&draft->in, heading, IX, ROLE_IMAGE));
    }
    return lines_fail(&draft->in, "the atoms have no positions; dump x y z, xs ys zs or xu yu zu");
}

static bool read_columns(struct draft *draft, struct line_form *form)
{
    struct lines *in = &draft->in;
    draft->columns_line = in->number;
    if (lines_count_words(in) > MOST_WORDS)
        return lines_fail(in, "there are more than the limit of %d columns", MOST_WORDS);
    struct heading heading = {.form = form, .axes = draft->request->is_flat ? 2 : 3};
    for (const char *word; (word = lines_word(in)) != NULL;) {
        size_t place = form_extend(form, 1) + 1;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (heading.place[i] == 0 && strcasecmp(word, names[i]) == 0)
                heading.place[i] = place;
    }
    enum role name_role = assign(&heading, TYPE, ROLE_SPECIES) ? ROLE_ELEMENT : ROLE_SPECIES;
    if (!assign(&heading, LABEL, name_role) && !assign(&heading, ELEMENT, name_role) &&
        name_role == ROLE_SPECIES)
        return lines_fail(in, "the atoms have no species; dump their type or element");
    draft->out.names_may_be_unset = name_role == ROLE_ELEMENT && heading.place[LABEL] == 0;
    assign(&heading, ID, ROLE_ID);
    assign(&heading, Q, ROLE_CHARGE);
    assign(&heading, MASS, ROLE_MASS);
    draft->has_diameters = assign(&heading, DIAMETER, ROLE_DIAMETER) || assign(&heading, RADIUS, ROLE_RADIUS);
    return assign_positions(draft, &heading) && assign_vector(in, &heading, VX, ROLE_VELOCITY);
}

static bool starts_frame(struct lines *in)
{
    return strncasecmp(in->rest, "ITEM:", strlen("ITEM:")) == 0;
}

static bool read_item(struct draft *draft, bool wanted)
{
    struct lines *in = &draft->in;
    if (take_words(in, "NUMBER OF ATOMS"))
        return next_line(in) && draft_read_count(draft) && lines_expect_end(in, "the number of atoms");
    /* Only the first frame has it. */
    if (take_words(in, "UNITS"))
        return next_line(in) && draft_check_units(draft, lines_word(in));
    if (take_words(in, "TIMESTEP") || take_words(in, "TIME"))
        return next_line(in);
    if (take_words(in, "BOX BOUNDS"))
        return wanted ? read_box(draft) : skip_box(in);
    return lines_fail(in, "'ITEM: %.60s' is no part of a dump of atoms", in->rest);
}

static bool read_header(struct draft *draft, struct line_form *form)
{
    struct lines *in = &draft->in;
    draft->promise_line = 0;
    for (;;) {
        lines_cut_comment(in);
        lines_join_words(in);
        if (!starts_frame(in))
            return lines_fail(in, "'%.60s' stands where an ITEM: line should", in->rest);
        in->rest += strlen("ITEM:");
        if (take_words(in, "ATOMS"))
            break;
        if (!read_item(draft, form != NULL) || !next_line(in))
            return false;
    }
    if (draft->promise_line == 0 || (form != NULL && !draft->out.has_cell))
        return lines_fail(in, "ITEM: %s must come before the atoms",
                          draft->promise_line == 0 ? "NUMBER OF ATOMS" : "BOX BOUNDS");
    return form == NULL || read_columns(draft, form);
}

const struct framed_format dump_format = {starts_frame, read_header};
