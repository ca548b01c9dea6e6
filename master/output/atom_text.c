#include "master/output/atom_text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/formats/decimal.h"
#include "master/input/elements.h"

void text_put(struct result_file *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_from_list(format, arguments);
    va_end(arguments);
    put_bytes(&file->pending, text, strlen(text));
    free(text);
}

void text_put_numbers(struct result_file *file, const double *values, int count, const char *after)
{
    for (int i = 0; i < count; i++) {
        char text[DECIMAL_ROOM];
        *print_exact(text, values[i]) = '\0';
        text_put(file, "%s%s", text, i + 1 < count ? " " : after);
    }
}

void text_put_headings(struct result_file *file, const struct atom_table *table)
{
    for (size_t f = 0; f < table->field_count; f++)
        if (table->fields[f].data != NULL)
            text_put(file, "%s", table->fields[f].heading);
}

bool species_are_elements(const struct job *job)
{
    for (int s = 0; s < job->species_count; s++)
        if (element_number(job->species[s].name) == 0)
            return false;
    return true;
}

/* Worked out once for each species, and not for each atom. */
struct species_text {
    char name[NAME_SIZE];
    size_t length;
    int atomic_number;
};

static char *print_value(char *at, const struct field *field, size_t index, int digits,
                         const struct species_text *species)
{
    const double *reals = field->data;
    const int32_t *integers = field->data;
    const uint8_t *kinds = field->data;
    switch (field->kind) {
    case FIELD_REALS:
        return digits == ALL_DIGITS ? print_exact(at, reals[index]) : print_rounded(at, reals[index], digits);
    case FIELD_INTEGERS:
        return print_integer(at, integers[index]);
    case FIELD_NAME:
        memcpy(at, species[kinds[index]].name, NAME_SIZE);
        return at + species[kinds[index]].length;
    case FIELD_TYPE:
        return print_integer(at, kinds[index] + 1);
    case FIELD_ATOMIC_NUMBER:
        return print_integer(at, species[kinds[index]].atomic_number);
    case FIELD_TEXT:
        break;
    }
    return stpncpy(at, field->data, NAME_SIZE);
}

bool text_put_atoms(struct result_file *file, const struct atom_table *table, struct error *err)
{
    static_assert((int)NAME_SIZE < (int)DECIMAL_ROOM, "a name takes no more room than a number");
    struct species_text species[MAX_SPECIES] = {0};
    for (int s = 0; s < table->job->species_count; s++) {
        memcpy(species[s].name, table->job->species[s].name, NAME_SIZE);
        species[s].length = strlen(species[s].name);
        species[s].atomic_number = element_number(species[s].name);
    }
    const struct field *end = table->fields + table->field_count;
    size_t room = 0;
    for (const struct field *field = table->fields; field < end; field++)
        room += (size_t)field->width * DECIMAL_ROOM;

    for (size_t row = 0; row < table->rows; row++) {
        char *at = result_file_room(file, room);
        for (const struct field *field = table->fields; field < end; field++) {
            size_t width = field->data != NULL ? (size_t)field->width : 0;
            for (size_t index = row * width; index < (row + 1) * width; index++) {
                at = print_value(at, field, index, table->digits, species);
                *at++ = ' ';
            }
        }
        at[-1] = '\n';
        if (!result_file_commit(file, at, err))
            return false;
    }
    return true;
}
