/* One atom's line, in any of the formats. They differ only in which word means what. */
#ifndef MASTER_FORMATS_READERS_ATOM_LINE_H
#define MASTER_FORMATS_READERS_ATOM_LINE_H

#include "master/formats/readers/draft.h"

enum role {
    ROLE_UNUSED,
    ROLE_ID,
    ROLE_SPECIES, /* a name or a number */
    ROLE_ELEMENT, /* the name of the numbered species */
    ROLE_ATOMIC_NUMBER,
    ROLE_MOLECULE,
    ROLE_CHARGE,
    ROLE_MASS,
    ROLE_SECOND_MASS,
    ROLE_DIAMETER,
    ROLE_RADIUS,
    ROLE_MOVABLE,
    /* Each of these is followed by its y and z. */
    ROLE_POSITION,
    ROLE_VELOCITY = ROLE_POSITION + 3,
    ROLE_IMAGE = ROLE_VELOCITY + 3,
};

enum { MOST_WORDS = 1 << 16 };

/* All zeros is a line of no words. */
struct line_form {
    uint8_t *roles;
    size_t words;
    bool allows_more;
    int64_t least_molecule, most_molecule; /* of the lines read */
};

void form_free(struct line_form *form);
/* Appends unused words, and returns the place of the first. */
size_t form_extend(struct line_form *form, size_t words);

/* Adds the atom of the present line. */
bool read_atom_line(struct draft *draft, struct line_form *form);

#endif
