/* Frames of XYZ files and dumps. Lines of atoms that are thinned out are passed without being parsed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/job.h"
#include "common/layout.h"
#include "common/memory.h"
#include "master/formats/decimal.h"
#include "master/formats/lammps_box.h"
#include "master/view/data/frames.h"

enum { SEARCH_BYTES = 1 << 18, MOST_WORDS = 32, ABSENT = -1 };

/* Which word of an atom's line holds what. */
struct frame_form {
    int64_t atoms;
    int species, position, velocity, diameter, energy;
};

struct text_format {
    const char *mark; /* begins one line of each frame's header, and no other line */
    int lines_before_mark;
    bool names_species;
    bool (*read_header)(struct folder_file *file, struct frame_form *form, struct picture *picture);
};

/* Where the last `mark` begins that is at the start of a line, and not after `limit`; else -1. */
static int64_t find_line_backwards(const struct folder_file *file, const char *mark, int64_t limit,
                                   int64_t chunk)
{
    int64_t length = (int64_t)strlen(mark), found = -1;
    char *text = allocate((size_t)(chunk + length + 2), 1);
    for (int64_t last = limit; last >= 0 && found < 0; last -= chunk) {
        int64_t first = last > chunk ? last - chunk : 0;
        int64_t size = (last + length < file->size ? last + length : file->size) - first;
        if (size < 0 || !folder_read(file, first, text, (size_t)size))
            break;
        if (first == 0 && size >= length && memcmp(text, mark, (size_t)length) == 0)
            found = 0;
        for (const char *at = text, *end = text + size - length;
             at < end && (at = memchr(at, '\n', (size_t)(end - at))) != NULL; at++)
            if (memcmp(at + 1, mark, (size_t)length) == 0)
                found = first + (at + 1 - text);
    }
    free(text);
    return found;
}

static int64_t find_frame(struct folder_file *file, const struct text_format *format, int64_t offset)
{
    /* The offset may be in the line before the mark. */
    folder_seek_line(file, offset + 1);
    int64_t limit = format->lines_before_mark > 0 && file->at < file->size ? file->at : offset;
    int64_t start = find_line_backwards(file, format->mark, limit, SEARCH_BYTES);
    for (int i = 0; i < format->lines_before_mark && start > 0; i++)
        start = find_line_backwards(file, "", start - 1, DECIMAL_ROOM);
    return start;
}

static bool scan_numbers(const char *text, double *out, int count)
{
    for (int i = 0; i < count; i++) {
        size_t length = text != NULL ? scan_double(text += strspn(text, " "), &out[i]) : 0;
        if (length == 0)
            return false;
        text += length;
    }
    return true;
}

static const char *after(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found != NULL ? found + strlen(key) : NULL;
}

static void note_number(struct picture *picture, const char *key, const char *text)
{
    double value = 0;
    if (scan_numbers(text, &value, 1))
        picture_note(picture, key, value);
}

static bool read_count(struct folder_file *file, struct frame_form *form)
{
    return folder_next_line(file) && scan_integer(file->line, &form->atoms) > 0 && form->atoms >= 0;
}

static int xyz_word(const char *properties, const char *name)
{
    int word = 0;
    for (const char *at = properties; at != NULL && word < MOST_WORDS;) {
        size_t length = strcspn(at, ": \n");
        int64_t width = 0;
        if (at[length] != ':' || strnlen(at + length, 3) < 3 || scan_integer(at + length + 3, &width) != 1)
            break;
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return word;
        word += (int)width;
        at = at[length + 4] == ':' ? at + length + 5 : NULL;
    }
    return ABSENT;
}

static bool read_xyz_header(struct folder_file *file, struct frame_form *form, struct picture *picture)
{
    double cell[9];
    if (!read_count(file, form) || !folder_next_line(file) ||
        !scan_numbers(after(file->line, "Lattice=\""), cell, 9))
        return false;
    memcpy(picture->box.cell, cell, sizeof cell);
    scan_numbers(after(file->line, "Origin=\""), picture->box.origin, 3);
    note_number(picture, "step", after(file->line, " step="));
    note_number(picture, "time", after(file->line, " time="));
    const char *properties = after(file->line, "Properties=");
    form->species = xyz_word(properties, "species");
    form->position = xyz_word(properties, "pos");
    form->velocity = xyz_word(properties, "vel");
    form->diameter = xyz_word(properties, "diameter");
    form->energy = xyz_word(properties, "energies");
    return true;
}

static int split_words(char *line, char *words[MOST_WORDS])
{
    int count = 0;
    char *rest = NULL;
    while (count < MOST_WORDS && (words[count] = strtok_r(count == 0 ? line : NULL, " \n", &rest)) != NULL)
        count++;
    return count;
}

static int dump_word(char *const *headings, int count, const char *name)
{
    enum { BEFORE_HEADINGS = 2 }; /* ITEM: ATOMS */
    for (int i = BEFORE_HEADINGS; i < count; i++)
        if (strcmp(headings[i], name) == 0)
            return i - BEFORE_HEADINGS;
    return ABSENT;
}

static bool read_dump_box(struct folder_file *file, struct box *box)
{
    double lines[3][3] = {0}, below[3], above[3];
    if (!folder_next_line(file))
        return false;
    int values = strstr(file->line, "xy xz yz") != NULL ? 3 : 2;
    for (int axis = 0; axis < 3; axis++)
        if (!folder_next_line(file) || !scan_numbers(file->line, lines[axis], values))
            return false;
    box->cell[1][0] = lines[0][2];
    box->cell[2][0] = lines[1][2];
    box->cell[2][1] = lines[2][2];
    lammps_overhang(box, below, above);
    for (int axis = 0; axis < 3; axis++) {
        box->origin[axis] = lines[axis][0] + below[axis];
        box->cell[axis][axis] = lines[axis][1] - above[axis] - box->origin[axis];
    }
    return isfinite(box_volume(box));
}

static bool read_dump_header(struct folder_file *file, struct frame_form *form, struct picture *picture)
{
    for (int i = 0; i < 2; i++)
        if (!folder_next_line(file))
            return false;
    note_number(picture, "step", file->line);
    if (!folder_next_line(file) || !read_count(file, form) || !read_dump_box(file, &picture->box) ||
        !folder_next_line(file))
        return false;
    char *headings[MOST_WORDS];
    int count = split_words(file->line, headings);
    int wrapped = dump_word(headings, count, "x");
    form->species = dump_word(headings, count, "type");
    form->position = wrapped != ABSENT ? wrapped : dump_word(headings, count, "xu");
    form->velocity = dump_word(headings, count, "vx");
    form->diameter = dump_word(headings, count, "diameter");
    form->energy = dump_word(headings, count, "c_energy");
    return true;
}

/* NaN where the line has no such number. */
static double number_at(char *const *words, int count, int first, int part)
{
    double value = NAN;
    return first != ABSENT && first + part < count && parse_double(words[first + part], &value) ? value : NAN;
}

static double index_of_name(json_t *names, const char *name)
{
    size_t index = 0;
    while (index < json_array_size(names) &&
           strcmp(json_string_value(json_array_get(names, index)), name) != 0)
        index++;
    if (index == json_array_size(names) && index < MAX_SPECIES)
        json_array_append_new(names, json_string(name));
    return (double)index;
}

static bool add_atom(char *line, const struct frame_form *form, json_t *names, struct picture *picture)
{
    char *words[MOST_WORDS];
    int count = split_words(line, words);
    double position[3], velocity[3];
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = number_at(words, count, form->position, axis);
        velocity[axis] = number_at(words, count, form->velocity, axis);
    }
    if (isnan(position[0] + position[1] + position[2]) || form->species == ABSENT || form->species >= count)
        return false;
    struct dot *dot = picture_add(picture, position, velocity);
    dot->species = (float)(names != NULL ? index_of_name(names, words[form->species])
                                         : number_at(words, count, form->species, 0) - 1);
    dot->diameter = (float)number_at(words, count, form->diameter, 0);
    dot->energy = (float)number_at(words, count, form->energy, 0);
    return true;
}

static bool read_frame(struct folder_file *file, const struct text_format *format, int64_t start,
                       struct picture *picture)
{
    struct frame_form form = {0};
    picture_free(picture);
    picture_init(picture);
    folder_seek_line(file, start);
    if (!format->read_header(file, &form, picture))
        return false;
    json_t *names = format->names_species ? json_array() : NULL;
    if (names != NULL)
        json_object_set_new(picture->facts, "species", names);
    int64_t thinning = picture_thinning(form.atoms);
    for (int64_t row = 0; row < form.atoms; row++)
        if (!folder_next_line(file) ||
            (atom_is_sampled((int32_t)(row + 1), thinning) && !add_atom(file->line, &form, names, picture)))
            return false;
    picture_note(picture, "start", (double)start);
    picture_note(picture, "end", (double)file->at);
    return true;
}

static bool read_whole_frame(struct folder_file *file, const struct text_format *format, int64_t offset,
                             struct picture *picture, struct error *err)
{
    int64_t start = find_frame(file, format, offset < file->size ? offset : file->size - 1);
    if (start >= 0 && read_frame(file, format, start, picture))
        return true;
    bool unfinished = start > 0 && file->at >= file->size;
    start = unfinished ? find_frame(file, format, start - 1) : -1;
    return (start >= 0 && read_frame(file, format, start, picture)) ||
           error_set(err, "%s has no whole frame there", file->name);
}

bool picture_of_xyz(const char *folder, struct folder_file *file, int64_t offset, struct picture *picture,
                    struct error *err)
{
    static const struct text_format xyz = {"Lattice=\"", 1, true, read_xyz_header};
    (void)folder;
    return read_whole_frame(file, &xyz, offset, picture, err);
}

bool picture_of_dump(const char *folder, struct folder_file *file, int64_t offset, struct picture *picture,
                     struct error *err)
{
    static const struct text_format dump = {"ITEM: TIMESTEP", 0, false, read_dump_header};
    (void)folder;
    return read_whole_frame(file, &dump, offset, picture, err);
}
