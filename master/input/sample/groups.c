/* Named sets of atoms, chosen once by their regions. */
#include <stdlib.h>
#include <string.h>

#include "master/input/sample/sample.h"
#include "master/input/syntax/keys.h"

int group_find(const struct job *job, const char *name)
{
    for (int g = 0; g < job->group_count; g++)
        if (strcmp(job->groups[g].name, name) == 0)
            return g;
    return -1;
}

/* A branch's run file is often a copy of its parent's, so it may repeat a group. It cannot change one. */
static bool check_inherited_group(const struct loader *load, const struct node *entry)
{
    struct document document;
    struct error ignored;
    const char *text = load->parent.source != NULL ? load->parent.source : "";
    const struct node *defined = NULL;
    if (document_parse(&document, "", text, strlen(text), &ignored) && document_validate(&document))
        defined = node_find(node_find(document.root, "groups"), entry->key);
    bool same = false, ok = region_matches(load, entry, defined, &same);
    document_free(&document);
    if (!ok)
        return false;
    return same ||
           refuse(entry,
                  "the checkpoint already has a group `%s`, and not by this region; remove it to keep "
                  "those atoms, or give this one another name",
                  entry->key);
}

static bool add_group(struct loader *load, const struct node *entry)
{
    struct job *job = load->job;
    if (group_find(job, entry->key) >= 0)
        return check_inherited_group(load, entry);
    if (job->group_count == MAX_GROUPS)
        return refuse(entry, "with the checkpoint's, there are more than %d groups; use fewer", MAX_GROUPS);
    size_t count = 0;
    uint32_t *rows = region_select(load, entry, true, &count);
    if (rows == NULL)
        return false;
    int32_t *groups = columns_ensure(load->atoms, COLUMN_GROUPS, TYPE_I32, 1);
    for (size_t k = 0; k < count; k++)
        groups[rows[k]] |= 1 << job->group_count;
    free(rows);
    struct group *group = &job->groups[job->group_count++];
    snprintf(group->name, sizeof group->name, "%s", entry->key);
    group->count = (int64_t)count;
    return true;
}

/* In order of name, so that the order of the keys makes no difference. */
bool groups_read(struct loader *load)
{
    for (const char *done = "";;) {
        const struct node *next = NULL;
        FOR_EACH (entry, node_find(load->root, "groups"))
            if (strcmp(entry->key, done) > 0 && (next == NULL || strcmp(entry->key, next->key) < 0))
                next = entry;
        if (next == NULL || !add_group(load, next))
            return next == NULL;
        done = next->key;
    }
}

int64_t count_free_atoms(const struct loader *load, const struct stage *stage)
{
    const int32_t *groups = columns_data(load->atoms, COLUMN_GROUPS);
    int32_t driven = 0, needed = stage->thermostat_group == WHOLE_SYSTEM ? 0 : 1 << stage->thermostat_group;
    for (int g = 0; g < MAX_GROUPS; g++)
        driven |= (int32_t)stage->driven[g] << g;
    int64_t count = (int64_t)load->atoms->rows;
    for (size_t i = 0; (driven | needed) != 0 && i < load->atoms->rows; i++)
        count -= (groups[i] & driven) != 0 || (groups[i] & needed) != needed;
    return count;
}
