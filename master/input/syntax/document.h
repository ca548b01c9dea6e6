/* One YAML document as a tree whose nodes know their lines. Aliases are expanded. */
#ifndef MASTER_INPUT_SYNTAX_DOCUMENT_H
#define MASTER_INPUT_SYNTAX_DOCUMENT_H

#include <stdint.h>

#include "common/error.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    struct document *document;
    enum node_kind kind;
    size_t line;
    const char *key;  /* in its map; NULL in a list */
    const char *text; /* of a scalar */
    struct node *parent, *first, *last, *next;
    size_t count;
    /* Set by validation. `integer` also holds a flag, and a word's place among the choices. */
    double number;
    int64_t integer;
    bool is_default;
};

#define FOR_EACH(item, owner) for (const struct node *item = node_first(owner); (item); (item) = (item)->next)

struct document {
    const char *path;
    struct error *err; /* where refuse() writes */
    struct node *root;
    void **blocks; /* every node and text */
    size_t block_count, block_capacity;
};

/* Borrows `path` and `err`. Free the document after a failure too. */
bool document_parse(struct document *document, const char *path, const void *text, size_t size,
                    struct error *err);
void document_free(struct document *document);

/* Adds a child at the end. Borrows the texts. */
struct node *node_add(struct node *parent, enum node_kind kind, const char *key, const char *text);

/* These three accept NULL. The last gives NULL for a default. */
const struct node *node_first(const struct node *owner);
const struct node *node_find(const struct node *map, const char *key);
const struct node *node_given(const struct node *map, const char *key);
/* What to call it in a message: its key, or that of the list that it is in. */
const char *node_name(const struct node *node);

/* Sets the document's error to "FILE:LINE: ...", and returns false. */
bool refuse(const struct node *node, const char *format, ...) PRINTF_LIKE(2);

#endif
