/* Checks a document against the table of keys. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "master/input/syntax/keys.h"

enum { LONGEST_WORD = 64 };

static bool validate(struct node *node, const struct form *form, const char *variant);

/* Decimal only, with _ allowed between digits. */
static bool parse_number(const char *text, double *out)
{
    char digits[LONGEST_WORD];
    size_t length = 0;
    for (const char *at = text; *at != '\0'; at++) {
        if (length + 1 == sizeof digits || strchr("0123456789+-.eE_", *at) == NULL)
            return false;
        if (*at != '_' || at == text || !isdigit(at[-1]) || !isdigit((unsigned char)at[1]))
            digits[length++] = *at;
    }
    digits[length] = '\0';
    char *end = NULL;
    *out = strtod(digits, &end) + 0.0; /* -0 becomes 0 */
    return length > 0 && *end == '\0';
}

static int find_word(const char *const *words, const char *text)
{
    for (int i = 0; words[i] != NULL; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static bool is_blank(const struct node *node)
{
    static const char *const blanks[] = {"", "~", "null", NULL};
    return node->kind == NODE_SCALAR && find_word(blanks, node->text) >= 0;
}

static bool convert_scalar(struct node *node, const struct form *form)
{
    static const char *const flags[] = {"false", "true", "no", "yes", "off", "on", NULL};
    switch (form->kind) {
    case FORM_NUMBER:
    case FORM_INTEGER:
        if (!parse_number(node->text, &node->number) || node->number < form->low || node->number > form->high)
            return false;
        node->integer = (int64_t)node->number;
        return form->kind == FORM_NUMBER || node->number == floor(node->number);
    case FORM_FLAG:
        node->integer = find_word(flags, node->text) % 2;
        return node->integer >= 0;
    case FORM_WORD:
        node->integer = find_word(form->words, node->text);
        if (node->integer >= 0)
            node->text = form->words[node->integer];
        return node->integer >= 0;
    case FORM_NAME:
        return is_valid_name(node->text);
    default:
        return form->kind == FORM_TEXT;
    }
}

/* What is likely to be behind a scalar that does not fit. */
static const char *scalar_hint(const struct node *node, const struct form *form)
{
    if (form->or_single)
        form = form->item;
    double number = 0;
    if (form->kind == FORM_NAME)
        return "; a name is " NAME_RULE;
    if (form->kind == FORM_MAP && strchr(node->text, ':') != NULL)
        return "; put a space after each colon";
    if (form->kind != FORM_NUMBER && form->kind != FORM_INTEGER)
        return "";
    if (strchr(node->text, ',') != NULL)
        return "; write a decimal point, and no comma between thousands";
    if (!parse_number(node->text, &number))
        return isdigit((unsigned char)node->text[0]) ? "; write a plain number, with no unit" : "";
    if (number > 0 && number < form->low && form->low < 1e-9)
        return "; it is too small to compute with";
    return fabs(number) > fmax(form->high, 1e9) ? "; it is past the limit" : "";
}

static bool refuse_value(const struct node *node, const struct form *form)
{
    char *wanted = form_describe(form);
    const char *subject = node->key == NULL && node->parent != NULL ? "an item of " : "";
    if (node->parent == NULL)
        refuse(node, "this is no run file, which has lines such as `units: lj`");
    else if (is_blank(node))
        refuse(node, "%s`%.60s` has no value; it must be %s", subject, node_name(node), wanted);
    else if (node->kind == NODE_SCALAR)
        refuse(node, "%s`%.60s` is `%.60s`, but must be %s%s", subject, node_name(node), node->text, wanted,
               scalar_hint(node, form));
    else if (node->kind == NODE_LIST)
        refuse(node, "%s`%.60s` is a list of %zu, but must be %s", subject, node_name(node), node->count,
               wanted);
    else
        refuse(node, "%s`%.60s` is a map, but must be %s", subject, node_name(node), wanted);
    free(wanted);
    return false;
}

/* Levenshtein's distance, with a swap of neighbours counted as one. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t m = strnlen(typed, LONGEST_WORD - 1), n = strnlen(known, LONGEST_WORD - 1);
    uint8_t cost[LONGEST_WORD][LONGEST_WORD];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                size_t gap = 1U + (cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1]);
                best = cost[i - 1][j - 1] + (size_t)(tolower((unsigned char)typed[i - 1]) != known[j - 1]);
                best = gap < best ? gap : best;
            }
            if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1] &&
                cost[i - 2][j - 2] + 1U < best)
                best = cost[i - 2][j - 2] + 1U;
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[m][n];
}

static bool refuse_unknown(const struct node *entry, const struct form *form, const char *variant)
{
    if (strchr(entry->key, ':') != NULL || strchr(entry->key, '=') != NULL)
        return refuse(entry, "unknown key `%.60s`; write `key: value`, with a space after the colon",
                      entry->key);
    if (isdigit((unsigned char)entry->key[0]) && is_blank(entry))
        return refuse(entry, "unknown key `%.60s`; a comma ends a value, so write numbers without one",
                      entry->key);
    char known[400] = "";
    const char *nearest = NULL;
    size_t least = SIZE_MAX, length = 0;
    for (const struct key *key = form->keys; key->name != NULL; key++) {
        if (!key_applies(key, variant))
            continue;
        if (length < sizeof known)
            length += (size_t)snprintf(known + length, sizeof known - length, ", %s", key->name);
        bool is_prefix =
            strlen(entry->key) > 2 && strncasecmp(entry->key, key->name, strlen(entry->key)) == 0;
        size_t distance = is_prefix ? 1 : edit_distance(entry->key, key->name);
        if (distance < least) {
            least = distance;
            nearest = key->name;
        }
    }
    if (nearest != NULL && least <= 1 + strlen(nearest) / 3 && strlen(nearest) > 1)
        return refuse(entry, "unknown key `%.60s`; did you mean `%s`?", entry->key, nearest);
    return refuse(entry, "unknown key `%.60s`; the keys here are %s", entry->key,
                  length > 0 ? known + 2 : "none");
}

static const struct key *find_key(const struct form *form, const char *name, const char *variant)
{
    for (const struct key *key = form->keys; key->name != NULL; key++)
        if (strcasecmp(key->name, name) == 0 && key_applies(key, variant))
            return key;
    return NULL;
}

static bool is_first_of_its_key(const struct node *entry)
{
    const struct node *first = node_find(entry->parent, entry->key);
    return first == entry || refuse(entry, "`%.60s` is repeated; it is also on line %zu, so remove one",
                                    entry->key, first->line);
}

static bool refuse_missing(const struct node *map, const struct key *key)
{
    char *wanted = form_describe(key->form);
    if (map->parent == NULL)
        refuse(map, "`%s` is missing from the run file; add it, as %s", key->name, wanted);
    else
        refuse(map, "`%s` is missing from %s`%.60s`; add it, as %s", key->name,
               map->key != NULL ? "" : "this item of ", node_name(map), wanted);
    free(wanted);
    return false;
}

/* Leaves *variant alone if the map has no key that chooses one. */
static bool choose_variant(struct node *map, const struct form *form, const char **variant)
{
    const struct node *chosen = NULL;
    char choices[128] = "";
    for (const struct key *key = form->keys; key->name != NULL; key++) {
        struct node *entry = (struct node *)node_find(map, key->name);
        if (key->role == ROLE_TYPE) {
            if (entry == NULL)
                return refuse_missing(map, key);
            if (!validate(entry, key->form, NULL))
                return false;
            *variant = entry->text;
        } else if (key->role == ROLE_CHOICE) {
            if (entry != NULL && chosen != NULL)
                return refuse(entry, "`%s` and `%s` exclude each other; remove one", chosen->key, key->name);
            chosen = entry != NULL ? entry : chosen;
            snprintf(choices + strlen(choices), sizeof choices - strlen(choices), ", `%s`", key->name);
        }
    }
    if (chosen != NULL)
        *variant = chosen->key;
    return chosen != NULL || choices[0] == '\0' ||
           refuse(map, "`%s` needs one of %s", node_name(map), choices + 2);
}

/* The variant as far as it can be told before validation, so that hints suit it. */
static const char *stated_type(const struct node *map, const struct form *form)
{
    const struct node *type = node_find(map, "type");
    if (form->keys[0].role != ROLE_TYPE || type == NULL)
        return NULL;
    int word = find_word(form->keys[0].form->words, type->text);
    return word >= 0 ? form->keys[0].form->words[word] : NULL;
}

static bool validate_map(struct node *map, const struct form *form, const char *variant)
{
    for (struct node *entry = map->first; entry != NULL; entry = entry->next) {
        const struct key *key = find_key(form, entry->key, NULL);
        if (key == NULL)
            return refuse_unknown(entry, form, variant != NULL ? variant : stated_type(map, form));
        entry->key = key->name;
        if (!is_first_of_its_key(entry))
            return false;
    }
    if (!choose_variant(map, form, &variant))
        return false;
    for (const struct key *key = form->keys; key->name != NULL; key++)
        if (key->fallback != NULL && key_applies(key, variant) && node_find(map, key->name) == NULL)
            node_add(map, NODE_SCALAR, key->name, key->fallback)->is_default = true;

    for (struct node *entry = map->first; entry != NULL; entry = entry->next) {
        const struct key *key = find_key(form, entry->key, variant);
        if (key == NULL)
            return refuse(entry, "`%s` does not apply to `%s`; remove it (it is for %s)", entry->key, variant,
                          find_key(form, entry->key, NULL)->only);
        if (!validate(entry, key->form, variant))
            return false;
    }
    for (const struct key *key = form->keys; key->name != NULL; key++)
        if (key->role == ROLE_REQUIRED && key_applies(key, variant) && node_find(map, key->name) == NULL)
            return refuse_missing(map, key);
    return true;
}

static bool validate_items(struct node *owner, const struct form *form, const char *variant)
{
    if ((double)owner->count > form->high && form->high > 3)
        return refuse(owner, "`%s` has %zu entries; the most is %g", node_name(owner), owner->count,
                      form->high);
    if (owner->count == 0 && form->low > 0)
        return refuse(owner, "`%.60s` is empty; give it an entry", node_name(owner));
    if ((double)owner->count < form->low || (double)owner->count > form->high)
        return refuse_value(owner, form);
    for (struct node *item = owner->first; item != NULL; item = item->next) {
        if (form->kind == FORM_NAMED && !form->of_pairs && !is_valid_name(item->key))
            return refuse(item, "`%.60s` is no name; a name is " NAME_RULE, item->key);
        if ((form->kind == FORM_NAMED && !is_first_of_its_key(item)) || !validate(item, form->item, variant))
            return false;
    }
    return true;
}

/* Turns a scalar into a list of that one item. */
static bool convert_single(struct node *node, const struct form *form)
{
    if (!convert_scalar(node, form->item))
        return false;
    struct node *item = node_add(node, NODE_SCALAR, NULL, node->text);
    item->number = node->number;
    item->integer = node->integer;
    node->kind = NODE_LIST;
    return true;
}

static bool validate(struct node *node, const struct form *form, const char *variant)
{
    if (is_blank(node) && form->kind == FORM_MAP && node->parent != NULL)
        node->kind = NODE_MAP; /* its keys may all be commented out */
    for (const struct form *one = form; one != NULL && !is_blank(node); one = one->other) {
        if (node->kind == NODE_MAP && one->kind == FORM_MAP)
            return validate_map(node, one, variant);
        if ((node->kind == NODE_MAP && one->kind == FORM_NAMED) ||
            (node->kind == NODE_LIST && one->kind == FORM_LIST))
            return validate_items(node, one, variant);
        if (node->kind == NODE_SCALAR &&
            (one->or_single ? convert_single(node, one) : convert_scalar(node, one)))
            return true;
    }
    return refuse_value(node, form);
}

bool document_validate(struct document *document)
{
    return validate(document->root, &run_file_form, NULL);
}
