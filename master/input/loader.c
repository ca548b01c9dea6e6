#include "master/input/loader.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void add_note(struct loader *load, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    char *before = load->input->notes;
    load->input->notes = text_new("%s%s\n", before != NULL ? before : "", note.text);
    free(before);
}

char *resolve_path(const struct node *path)
{
    const char *run_file = path->document->path, *slash = strrchr(run_file, '/');
    const char *home = getenv("HOME");
    if (strncmp(path->text, "~/", 2) == 0 && home != NULL)
        return text_new("%s%s", home, path->text + 1);
    int folder = path->text[0] == '/' || slash == NULL ? 0 : (int)(slash + 1 - run_file);
    return text_new("%.*s%s", folder, run_file, path->text);
}

double number_or(const struct node *map, const char *key, double otherwise)
{
    const struct node *value = node_find(map, key);
    return value != NULL ? value->number : otherwise;
}

bool read_axis(const struct loader *load, const struct node *node, const char *name, int *axis)
{
    *axis = name[0] - 'x';
    return *axis < load->box->dimensions || refuse(node, "a 2-D run has no z axis; use x or y");
}

bool read_vector(const struct loader *load, const struct node *list, double out[3])
{
    int dimensions = load->box->dimensions, count = 0;
    out[2] = 0;
    FOR_EACH (item, list)
        out[count++] = item->number;
    if (count < dimensions || (dimensions == 2 && out[2] != 0))
        return refuse(list, "`%s` must have %d numbers in a %d-D run", list->key, dimensions, dimensions);
    return true;
}

bool read_repeats(const struct node *list, int axes, int64_t out[3])
{
    const struct node *item = list->first;
    for (int axis = 0; axis < 3; axis++) {
        out[axis] = item != NULL && (axis < axes || list->count > 1) ? item->integer : 1;
        if (list->count > 1 && item != NULL)
            item = item->next;
    }
    if ((list->count == 2 && axes == 3) || (axes == 2 && out[2] != 1))
        return refuse(list, "`%s` must have %d numbers here, one for each axis", list->key, axes);
    return true;
}

bool read_boundary(struct loader *load)
{
    struct box *box = load->box;
    const struct node *list = node_find(load->root, "boundary"), *item = node_first(list);
    if (list != NULL && list->count > 1 && list->count != (size_t)box->dimensions)
        return refuse(list, "`boundary` has %zu entries; give one word, or a list of %d in a %d-D run",
                      list->count, box->dimensions, box->dimensions);
    for (int axis = 0; list != NULL && axis < box->dimensions; axis++) {
        box->boundary[axis] = (enum boundary)item->integer;
        if (item->next != NULL)
            item = item->next;
    }
    if (box->dimensions == 2)
        box->boundary[2] = BOUNDARY_OPEN;
    return true;
}
