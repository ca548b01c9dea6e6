/* Builds the records' objects from values that JSON may refuse. */
#ifndef MASTER_RUN_JSON_H
#define MASTER_RUN_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>

#include "common/memory.h"

/* File names and a worker's last words need not be UTF-8. */
static inline json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string != NULL)
        return string;
    char *ascii = text_new("%s", text);
    for (char *at = ascii; *at != '\0'; at++)
        if ((unsigned char)*at > 127)
            *at = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

static inline void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

static inline void set_count(json_t *object, const char *key, int64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

/* One that is not finite is left out. */
static inline void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_real(value));
}

static inline void set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

#endif
