/* The one table of the run file's keys. Validation, the JSON Schema and the key reference all come from it.
 */
#ifndef MASTER_INPUT_SYNTAX_KEYS_H
#define MASTER_INPUT_SYNTAX_KEYS_H

#include <stdio.h>

#include "master/input/syntax/document.h"

enum form_kind {
    FORM_NUMBER,
    FORM_INTEGER,
    FORM_FLAG,
    FORM_WORD, /* one of `words` */
    FORM_NAME, /* of a species or a group */
    FORM_TEXT,
    FORM_LIST,  /* of `item` */
    FORM_NAMED, /* a map from the user's names to `item` */
    FORM_MAP,   /* of `keys` */
};

/* What a value may be. */
struct form {
    enum form_kind kind;
    double low, high;         /* of a number, or of the count of items */
    const char *const *words; /* ends with NULL */
    const struct form *item;
    bool or_single;           /* one item may stand for a list of it */
    bool of_pairs;            /* the names are two species joined by a hyphen */
    const struct key *keys;   /* ends with a NULL name */
    const char *title;        /* of the map's own section in the reference */
    const struct form *other; /* that the value may have instead */
};

/* A map comes in variants if it has a key that chooses one. A map inside it is of the same variant. */
enum role {
    ROLE_OPTIONAL,
    ROLE_REQUIRED,
    ROLE_TYPE,   /* required; its value is the variant */
    ROLE_CHOICE, /* exactly one such key is required; its name is the variant */
};

struct key {
    const char *name;
    const struct form *form;
    const char *help;
    enum role role;
    const char *only;      /* the variants that it applies to, with ", " between; NULL for all */
    const char *fallback;  /* the default, as it would be written */
    const char *otherwise; /* or else in words */
};

/* Every number is within the largest, and one that must be above 0 is at least the smallest. */
#define LARGEST_NUMBER 1e15
#define SMALLEST_POSITIVE 1e-20
#define NAME_RULE "up to 31 letters, digits, _, + and -, beginning with a letter"

extern const struct form run_file_form;

bool key_applies(const struct key *key, const char *variant);
bool is_valid_name(const char *text);
/* As in "a number above 0". The caller frees it. */
char *form_describe(const struct form *form);

/* Checks every key and value, converts the values, and adds the defaults. Keys and words may be in any
 * letter case, and are given the table's. */
bool document_validate(struct document *document);

void schema_print(FILE *out);
void reference_print(FILE *out);

#endif
