/* Reads a request, a reply or a status, in which any field may be missing or null. */
#ifndef MASTER_CONTROL_FIELDS_H
#define MASTER_CONTROL_FIELDS_H

#include <jansson.h>
#include <string.h>

static inline bool has_number(const json_t *object, const char *key)
{
    return json_is_number(json_object_get(object, key));
}

static inline double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static inline bool text_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(text_in(object, key), text) == 0;
}

static inline bool run_is_live(const json_t *status)
{
    return text_is(status, "state", "starting") || text_is(status, "state", "running") ||
           text_is(status, "state", "recovering");
}

#endif
