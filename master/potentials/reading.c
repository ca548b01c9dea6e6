#include "master/potentials/reading.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"

enum { MOST_NAMES = 256 };

void names_free(struct names *names)
{
    free(names->name);
    *names = (struct names){0};
}

static int names_find(const struct names *names, const char *name, int compare(const char *, const char *))
{
    for (size_t n = 0; n < names->count; n++)
        if (compare(names->name[n], name) == 0)
            return (int)n;
    return -1;
}

bool names_add(struct names *names, struct lines *in, const char *name, int *place)
{
    *place = names_find(names, name, strcmp);
    if (*place >= 0)
        return true;
    if (strlen(name) >= NAME_SIZE)
        return lines_fail(in, "the name '%.40s' is longer than %d characters", name, NAME_SIZE - 1);
    if (names->count == MOST_NAMES)
        return lines_fail(in, "the file names more than %d elements", MOST_NAMES);
    GROW(names->name, names->capacity, names->count + 1);
    snprintf(names->name[names->count], NAME_SIZE, "%s", name);
    *place = (int)names->count++;
    return true;
}

const char *reading_element(const struct reading *reading, int species)
{
    const char *const *elements = reading->request->elements;
    return elements != NULL && elements[species] != NULL ? elements[species]
                                                         : reading->job->species[species].name;
}

/* -1 unless exactly one name fits. */
static int find_in_any_case(const struct names *names, const char *name)
{
    int place = names_find(names, name, strcasecmp);
    for (size_t n = (size_t)place + 1; place >= 0 && n < names->count; n++)
        if (strcasecmp(names->name[n], name) == 0)
            return -1;
    return place;
}

static bool fail_to_match(struct reading *reading, const struct names *names, size_t line, int species)
{
    struct error list = {""};
    for (size_t n = 0; n < names->count; n++)
        error_set(&list, "%s%s%s", list.text, n > 0 ? ", " : "", names->name[n]);
    return reading_fail_at(
        reading, line,
        "the file has no element '%s', only %.600s; rename the species, or say which it is "
        "with `elements: {%s: NAME}` under `potential`",
        reading_element(reading, species), list.text, reading->job->species[species].name);
}

bool reading_match(struct reading *reading, const struct names *names, size_t line, int place[MAX_SPECIES])
{
    for (int s = 0; s < reading->job->species_count; s++) {
        place[s] = names_find(names, reading_element(reading, s), strcmp);
        if (place[s] < 0)
            place[s] = find_in_any_case(names, reading_element(reading, s));
        if (place[s] < 0)
            return fail_to_match(reading, names, line, s);
    }
    return true;
}

void *reading_column(struct reading *reading, const char *name, size_t count, size_t size)
{
    return columns_values(&reading->job->potential.parameters, name, TYPE_F64, count * size / sizeof(double));
}

bool reading_fail_at(struct reading *reading, size_t line, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    reading->in.number = line;
    return lines_fail(&reading->in, "%s", cause.text);
}

void reading_note(struct reading *reading, size_t line, const char *format, ...)
{
    if (reading->note->text[0] != '\0')
        return;
    struct error remark;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark.text, sizeof remark.text, format, arguments);
    va_end(arguments);
    error_at(reading->note, reading->in.path, line, "%s", remark.text);
}
