/* Builds the tree from libyaml's events. Its own loader accepts alias cycles and has no limit on depth. */
#include "master/input/syntax/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "common/memory.h"

enum { MAX_DEPTH = 32, MAX_ANCHORS = 1000, MAX_BLOCKS = 1000000 };

struct builder {
    struct document *document;
    struct node top;   /* a list of the documents */
    struct node *open; /* the innermost list or map that has not ended */
    int depth;
    const char *key; /* read, and waiting for its value */
    size_t key_line;
    int anchor_count;
    struct anchor {
        const char *name;
        const struct node *node;
    } anchors[MAX_ANCHORS];
};

static void *keep(struct document *document, void *block)
{
    GROW(document->blocks, document->block_capacity, document->block_count + 1);
    document->blocks[document->block_count++] = block;
    return block;
}

struct node *node_add(struct node *parent, enum node_kind kind, const char *key, const char *text)
{
    struct node *node = keep(parent->document, allocate(1, sizeof *node));
    *node = (struct node){
        .document = parent->document, .kind = kind, .line = parent->line, .key = key, .text = text};
    node->parent = parent;
    *(parent->last != NULL ? &parent->last->next : &parent->first) = node;
    parent->last = node;
    parent->count++;
    return node;
}

static bool fail(const struct builder *builder, const yaml_event_t *event, const char *what)
{
    return error_at(builder->document->err, builder->document->path, event->start_mark.line + 1, "%s", what);
}

static bool wants_key(const struct builder *builder)
{
    return builder->open->kind == NODE_MAP && builder->key == NULL;
}

/* NULL on failure. */
static struct node *add_value(struct builder *builder, const yaml_event_t *event, enum node_kind kind,
                              const char *text, const yaml_char_t *anchor)
{
    const char *problem = NULL;
    if (wants_key(builder))
        problem = "a key must be a plain word; check the brackets and colons";
    else if (builder->open == &builder->top && builder->top.count > 0)
        problem = "a second document begins here; a run file holds one, so remove the `---`";
    else if (anchor != NULL && builder->anchor_count == MAX_ANCHORS)
        problem = "there are more than 1000 anchors; use fewer";
    else if (builder->document->block_count > MAX_BLOCKS)
        problem = "the run file has too many values; shorten it";
    if (problem != NULL) {
        fail(builder, event, problem);
        return NULL;
    }
    struct node *node = node_add(builder->open, kind, builder->key, text);
    node->line = builder->key != NULL ? builder->key_line : event->start_mark.line + 1;
    builder->key = NULL;
    if (anchor != NULL)
        builder->anchors[builder->anchor_count++] =
            (struct anchor){keep(builder->document, text_new("%s", (const char *)anchor)), node};
    return node;
}

static bool on_scalar(struct builder *builder, const yaml_event_t *event)
{
    const char *value = (const char *)event->data.scalar.value;
    for (size_t i = 0; i < event->data.scalar.length; i++)
        if ((unsigned char)value[i] < ' ' || value[i] == '\x7f')
            return fail(builder, event, "this text holds a line break or a control character; remove it");
    if (builder->open == &builder->top && value[0] == '\0')
        return true; /* an empty document, as after a closing `---` */

    const char *text = keep(builder->document, text_new("%s", value));
    if (!wants_key(builder))
        return add_value(builder, event, NODE_SCALAR, text, event->data.scalar.anchor) != NULL;
    builder->key = text;
    builder->key_line = event->start_mark.line + 1;
    return true;
}

static bool on_start(struct builder *builder, const yaml_event_t *event, enum node_kind kind,
                     const yaml_char_t *anchor)
{
    if (++builder->depth > MAX_DEPTH)
        return fail(builder, event, "lists and maps are nested too deeply; check the brackets");
    builder->open = add_value(builder, event, kind, "", anchor);
    return builder->open != NULL;
}

static bool copy_children(struct node *to, const struct node *from, int depth)
{
    FOR_EACH (child, from) {
        if (depth > MAX_DEPTH || to->document->block_count > MAX_BLOCKS)
            return false;
        struct node *copy = node_add(to, child->kind, child->key, child->text);
        copy->line = child->line;
        if (!copy_children(copy, child, depth + 1))
            return false;
    }
    return true;
}

static bool on_alias(struct builder *builder, const yaml_event_t *event)
{
    const struct node *original = NULL;
    for (int i = 0; i < builder->anchor_count; i++)
        if (strcmp(builder->anchors[i].name, (const char *)event->data.alias.anchor) == 0)
            original = builder->anchors[i].node;
    if (original == NULL)
        return fail(builder, event, "this alias has no anchor; define `&name` before `*name`");
    for (const struct node *outer = builder->open; outer != NULL; outer = outer->parent)
        if (outer == original)
            return fail(builder, event, "this alias refers to a value that contains it; write the value out");

    struct node *copy = add_value(builder, event, original->kind, original->text, NULL);
    if (copy == NULL)
        return false;
    return copy_children(copy, original, builder->depth) ||
           fail(builder, event, "the aliases expand to too many values; write the values out");
}

static bool on_event(struct builder *builder, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return on_scalar(builder, event);
    case YAML_ALIAS_EVENT:
        return on_alias(builder, event);
    case YAML_SEQUENCE_START_EVENT:
        return on_start(builder, event, NODE_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return on_start(builder, event, NODE_MAP, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        builder->open = builder->open->parent;
        builder->depth--;
        return true;
    default:
        return true;
    }
}

static bool indents_with_tab(const char *text, size_t size, size_t line)
{
    size_t at = 0;
    for (; at < size && line > 0; at++)
        line -= text[at] == '\n';
    while (at < size && (text[at] == ' ' || text[at] == '-'))
        at++;
    return at < size && text[at] == '\t';
}

static size_t line_at(const char *text, size_t size, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < size; i++)
        line += text[i] == '\n';
    return line;
}

static bool syntax_error(const struct document *document, const yaml_parser_t *parser, const char *text,
                         size_t size)
{
    struct error *err = document->err;
    if (parser->error == YAML_MEMORY_ERROR)
        fatal("out of memory");
    if (parser->error == YAML_READER_ERROR)
        return error_at(err, document->path, line_at(text, size, parser->problem_offset),
                        "%s; save the run file as plain UTF-8 text", parser->problem);
    size_t line = parser->problem_mark.line + 1, began = parser->context_mark.line + 1;
    if (indents_with_tab(text, size, parser->problem_mark.line))
        return error_at(err, document->path, line, "this line is indented with a tab; YAML needs spaces");
    if (memmem(text, size, "```", 3) != NULL && strstr(parser->problem, "cannot start") != NULL)
        return error_at(err, document->path, line,
                        "this line is not YAML; remove the ``` lines that were copied with the text");
    /* The parser puts the end of the file on a line of its own, which nobody could look at. */
    size_t last = line_at(text, size, size - 1);
    if (line > last && memchr(text, '\n', size) != NULL)
        return error_at(err, document->path, began < last ? began : last,
                        "what begins on this line is never finished; the file is cut off, or lacks a colon "
                        "or a closing bracket or quote");
    char context[128] = "";
    if (parser->context != NULL && began != line)
        snprintf(context, sizeof context, " %s that began on line %zu", parser->context, began);
    return error_at(err, document->path, line,
                    "%s%s; check the indentation, the brackets, and that a space follows each colon",
                    parser->problem, context);
}

/* Text that is copied from a web page has them. They look like spaces, and YAML takes them for letters. */
static bool check_spaces(const struct document *document, const char *text, size_t size)
{
    bool in_comment = false;
    for (size_t at = 0, line = 1; at + 1 < size; at++) {
        line += text[at] == '\n';
        in_comment = text[at] == '#' || (in_comment && text[at] != '\n');
        if (!in_comment && text[at] == '\xC2' && text[at + 1] == '\xA0')
            return error_at(document->err, document->path, line,
                            "this line has a no-break space (U+00A0); replace it with a plain one");
    }
    return true;
}

bool document_parse(struct document *document, const char *path, const void *text, size_t size,
                    struct error *err)
{
    *document = (struct document){.path = path, .err = err};
    struct builder builder = {.document = document, .top = {.document = document, .kind = NODE_LIST}};
    builder.open = &builder.top;
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        fatal("out of memory");
    yaml_parser_set_input_string(&parser, text, size);

    bool ok = check_spaces(document, text, size);
    for (bool ended = false; ok && !ended;) {
        yaml_event_t event;
        ok = yaml_parser_parse(&parser, &event) ? on_event(&builder, &event)
                                                : syntax_error(document, &parser, text, size);
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    if (!ok)
        return false;
    if (builder.top.first == NULL)
        return error_at(err, path, 1, "the run file is empty; `steadmd init argon` writes one to start from");
    document->root = builder.top.first;
    document->root->parent = NULL;
    return true;
}

void document_free(struct document *document)
{
    for (size_t i = 0; i < document->block_count; i++)
        free(document->blocks[i]);
    free(document->blocks);
    *document = (struct document){0};
}

const struct node *node_first(const struct node *owner)
{
    return owner != NULL ? owner->first : NULL;
}

const struct node *node_find(const struct node *map, const char *key)
{
    FOR_EACH (entry, map)
        if (entry->key != NULL && strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

const struct node *node_given(const struct node *map, const char *key)
{
    const struct node *entry = node_find(map, key);
    return entry != NULL && !entry->is_default ? entry : NULL;
}

const char *node_name(const struct node *node)
{
    while (node != NULL && node->key == NULL)
        node = node->parent;
    return node != NULL ? node->key : "run file";
}

bool refuse(const struct node *node, const char *format, ...)
{
    struct error what;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what.text, sizeof what.text, format, arguments);
    va_end(arguments);
    return error_at(node->document->err, node->document->path, node->line, "%s", what.text);
}
