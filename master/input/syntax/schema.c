/* The table of keys as a JSON Schema (draft 7), for editors. */
#include <jansson.h>
#include <string.h>

#include "master/input/syntax/keys.h"

#define NAME_PATTERN "^[A-Za-z][A-Za-z0-9_+-]{0,30}$"

static json_t *schema_of(const struct form *form);

static json_t *number_of(double value)
{
    return value == (double)(json_int_t)value ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *default_of(const struct key *key)
{
    json_t *value = json_loads(key->fallback, JSON_DECODE_ANY, NULL);
    return value != NULL ? value : key->form->kind == FORM_MAP ? json_object() : json_string(key->fallback);
}

static json_t *property_of(const struct key *key)
{
    json_t *schema = schema_of(key->form);
    if (key->help != NULL)
        json_object_set_new(schema, "description", json_string(key->help));
    if (key->fallback != NULL)
        json_object_set_new(schema, "default", default_of(key));
    return schema;
}

/* What holds once the variant is known: which keys are required, and which do not apply. */
static json_t *variant_rule(const struct form *form, json_t *condition, const char *variant)
{
    json_t *required = json_array(), *refused = json_object();
    for (const struct key *key = form->keys; key->name != NULL; key++)
        json_object_set_new(refused, key->name, json_false());
    for (const struct key *key = form->keys; key->name != NULL; key++) {
        if (!key_applies(key, variant) || (key->role == ROLE_CHOICE && strcmp(key->name, variant) != 0))
            continue;
        json_object_del(refused, key->name);
        if (key->role == ROLE_REQUIRED)
            json_array_append_new(required, json_string(key->name));
    }
    return json_pack("{s:o, s:{s:o, s:o}}", "if", condition, "then", "required", required, "properties",
                     refused);
}

static void set_if_any(json_t *schema, const char *name, json_t *list)
{
    if (json_array_size(list) > 0)
        json_object_set(schema, name, list);
    json_decref(list);
}

static json_t *map_schema(const struct form *form)
{
    json_t *properties = json_object(), *required = json_array(), *rules = json_array(),
           *choices = json_array();
    for (const struct key *key = form->keys; key->name != NULL; key++) {
        if (json_object_get(properties, key->name) == NULL)
            json_object_set_new(properties, key->name, property_of(key));
        if (key->role == ROLE_TYPE || (key->role == ROLE_REQUIRED && key->only == NULL))
            json_array_append_new(required, json_string(key->name));
        for (const char *const *word = key->form->words; key->role == ROLE_TYPE && *word != NULL; word++) {
            json_t *is_it = json_pack("{s:{s:{s:s}}, s:[s]}", "properties", key->name, "const", *word,
                                      "required", key->name);
            json_array_append_new(rules, variant_rule(form, is_it, *word));
        }
        if (key->role == ROLE_CHOICE) {
            json_t *is_there = json_pack("{s:[s]}", "required", key->name);
            json_array_append(choices, is_there);
            json_array_append_new(rules, variant_rule(form, is_there, key->name));
        }
    }
    json_t *schema = json_pack("{s:s, s:o, s:b}", "type", "object", "properties", properties,
                               "additionalProperties", false);
    set_if_any(schema, "required", required);
    set_if_any(schema, "oneOf", choices);
    set_if_any(schema, "allOf", rules);
    return schema;
}

static json_t *number_schema(const struct form *form)
{
    bool above_zero = form->low == SMALLEST_POSITIVE;
    return json_pack("{s:s, s:o, s:o}", "type", form->kind == FORM_INTEGER ? "integer" : "number",
                     above_zero ? "exclusiveMinimum" : "minimum", number_of(above_zero ? 0 : form->low),
                     "maximum", number_of(form->high));
}

static json_t *own_schema(const struct form *form)
{
    switch (form->kind) {
    case FORM_NUMBER:
    case FORM_INTEGER:
        return number_schema(form);
    case FORM_FLAG:
        return json_pack("{s:s}", "type", "boolean");
    case FORM_WORD: {
        json_t *words = json_array();
        for (const char *const *word = form->words; *word != NULL; word++)
            json_array_append_new(words, json_string(*word));
        return json_pack("{s:o}", "enum", words);
    }
    case FORM_NAME:
        return json_pack("{s:s, s:s}", "type", "string", "pattern", NAME_PATTERN);
    case FORM_TEXT:
        return json_pack("{s:s}", "type", "string");
    case FORM_LIST:
        return json_pack("{s:s, s:o, s:o, s:o}", "type", "array", "items", schema_of(form->item), "minItems",
                         number_of(form->low), "maxItems", number_of(form->high));
    case FORM_NAMED:
        return json_pack("{s:s, s:{s:s}, s:o, s:o, s:o}", "type", "object", "propertyNames", "pattern",
                         form->of_pairs ? "^.+-.+$" : NAME_PATTERN, "additionalProperties",
                         schema_of(form->item), "minProperties", number_of(form->low), "maxProperties",
                         number_of(form->high));
    default:
        return map_schema(form);
    }
}

static json_t *schema_of(const struct form *form)
{
    if (!form->or_single && form->other == NULL)
        return own_schema(form);
    json_t *options = json_array();
    for (; form != NULL; form = form->other) {
        if (form->or_single)
            json_array_append_new(options, schema_of(form->item));
        json_array_append_new(options, own_schema(form));
    }
    return json_pack("{s:o}", "anyOf", options);
}

void schema_print(FILE *out)
{
    json_t *schema = json_pack("{s:s, s:s}", "$schema", "http://json-schema.org/draft-07/schema#", "title",
                               "steadmd run file");
    json_object_update_new(schema, schema_of(&run_file_form));
    json_dumpf(schema, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(schema);
}
