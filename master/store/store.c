#include "master/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/packing.h"
#include "master/store/durable.h"
#include "master/store/envelope.h"

#define CHECKPOINTS "checkpoints"
/* A copy that the user made under another name is read, but never removed. */
#define ANY_NAME "[!.]*.ckpt"
#define OWN_NAME "[0-9]*-step-*[0-9].ckpt"

struct unfinished {
    struct durable file;
    struct block_list blocks;
};

typedef bool file_visitor(struct store *store, const char *path, struct error *err);

static bool visit_files(struct store *store, const char *pattern, file_visitor *visit, struct error *err)
{
    char *folder = text_new("%s/" CHECKPOINTS, store->folder);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = count >= 0 || errno == ENOENT || error_system(err, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        char *path = text_new("%s/%s", folder, entries[i]->d_name);
        ok = ok && (fnmatch(pattern, entries[i]->d_name, 0) != 0 || visit(store, path, err));
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return ok;
}

/* Takes over the checkpoint, and keeps it if it is one of the two newest. */
static void offer(struct store *store, struct checkpoint *checkpoint)
{
    if (checkpoint->serial > store->last_serial)
        store->last_serial = checkpoint->serial;
    for (struct checkpoint *kept = store->kept; kept < store->kept + COUNT_OF(store->kept); kept++) {
        if (checkpoint->serial == kept->serial)
            break;
        if (checkpoint->serial > kept->serial) {
            struct checkpoint older = *kept;
            store->kept_count += older.path == NULL;
            *kept = *checkpoint;
            *checkpoint = older;
        }
    }
    checkpoint_free(checkpoint);
}

static bool consider(struct store *store, const char *path, struct error *err)
{
    struct checkpoint checkpoint;
    struct error fault;
    enum verdict verdict = checkpoint_examine(path, &checkpoint, &fault);
    if (verdict == FILE_SOUND)
        offer(store, &checkpoint);
    if (verdict == FILE_DAMAGED) {
        char *before = store->damage;
        store->damage = before != NULL ? text_new("%s\n%s", before, fault.text) : text_new("%s", fault.text);
        free(before);
    }
    return verdict != FILE_UNUSABLE || error_set(err, "%s", fault.text);
}

bool store_open(struct store *store, const char *folder, struct error *err)
{
    *store = (struct store){.folder = text_new("%s", folder)};
    if (visit_files(store, ANY_NAME, consider, err))
        return true;
    store_close(store);
    return false;
}

void store_close(struct store *store)
{
    store_abandon(store);
    while (store->kept_count > 0)
        store_pass_over(store);
    free(store->folder);
    free(store->damage);
    *store = (struct store){0};
}

bool checkpoint_open_newest(const char *folder, struct checkpoint *out, struct error *err)
{
    struct store store;
    if (!store_open(&store, folder, err))
        return false;
    bool found = store.kept_count > 0;
    if (found) {
        *out = store.kept[0];
        store.kept[0] = (struct checkpoint){0};
    } else if (store.damage != NULL) {
        error_set(err, "%s", store.damage);
    } else {
        error_set(err, "%s has no checkpoint yet", folder);
    }
    store_close(&store);
    return found;
}

bool store_block_is_sound(struct reader block)
{
    struct columns shape;
    return packed_is_sound(block) && packed_describe(block, &shape);
}

static bool begin(struct store *store, struct error *err)
{
    store->next = allocate(1, sizeof *store->next);
    struct bytes header = {0};
    header_encode(&header);
    bool ok = durable_begin(&store->next->file, store->folder, CHECKPOINTS, err) &&
              durable_write(&store->next->file, header.data, header.size, err);
    bytes_free(&header);
    return ok;
}

bool store_add_block(struct store *store, struct reader block, struct error *err)
{
    struct columns shape;
    REQUIRE(packed_describe(block, &shape));
    if (shape.rows == 0)
        return true;
    bool ok = (store->next != NULL || begin(store, err)) &&
              (block_list_add(&store->next->blocks, block) ||
               error_set(err, "internal error: the tasks' atoms have different columns")) &&
              durable_write(&store->next->file, block.at, block.left, err);
    if (!ok)
        store_abandon(store);
    return ok;
}

void store_abandon(struct store *store)
{
    if (store->next == NULL)
        return;
    durable_end(&store->next->file);
    block_list_free(&store->next->blocks);
    free(store->next);
    store->next = NULL;
}

static bool keep_snapshot(const struct store *store, int64_t step, struct error *err)
{
    struct durable copy;
    char *path = text_new("%s/snapshots/step-%" PRId64 ".ckpt", store->folder, step);
    bool ok = durable_begin(&copy, store->folder, "snapshots", err) &&
              durable_copy(&copy, &store->next->file, err) && durable_finish(&copy, path, err);
    durable_end(&copy);
    free(path);
    return ok;
}

/* Takes the next serial whose name is free, since a file may have been renamed or be damaged. */
static char *next_path(struct store *store, int64_t step)
{
    for (;;) {
        char *path = text_new("%s/" CHECKPOINTS "/%06" PRId64 "-step-%" PRId64 ".ckpt", store->folder,
                              ++store->last_serial, step);
        if (access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

static bool remove_unless_kept(struct store *store, const char *path, struct error *err)
{
    (void)err;
    for (int i = 0; i < store->kept_count; i++)
        if (strcmp(store->kept[i].path, path) == 0)
            return true;
    unlink(path); /* one that stays only takes up room */
    return true;
}

static bool same_moment(const struct state *a, const struct state *b)
{
    return a->step == b->step && a->stage == b->stage && a->started == b->started;
}

bool store_commit(struct store *store, const struct closing *closing, struct error *err)
{
    if (store->next == NULL)
        return error_set(err, "internal error: a checkpoint has no atoms");
    struct unfinished *next = store->next;
    struct checkpoint checkpoint = {.path = next_path(store, closing->state->step)};
    struct bytes summary = {0};
    summary_encode(store->last_serial, closing, &next->blocks, &summary);
    /* The reader's own checks come first, so that no file that it would refuse displaces a good one. */
    bool ok = (summary_decode(reader_of(summary.data, summary.size), &next->blocks, &checkpoint, err) ==
                   FILE_SOUND ||
               error_set(err, "internal error: a new checkpoint is unfit: %s", err->text)) &&
              durable_write(&next->file, summary.data, summary.size, err) &&
              (!closing->snapshot || keep_snapshot(store, closing->state->step, err)) &&
              durable_finish(&next->file, checkpoint.path, err);
    bytes_free(&summary);
    store_abandon(store);
    if (!ok) {
        checkpoint_free(&checkpoint);
        return false;
    }
    if (store->kept_count > 0 && same_moment(&store->kept[0].state, closing->state))
        store_pass_over(store);
    offer(store, &checkpoint);
    struct error ignored;
    visit_files(store, OWN_NAME, remove_unless_kept, &ignored);
    return true;
}

void store_pass_over(struct store *store)
{
    REQUIRE(store->kept_count > 0);
    checkpoint_free(&store->kept[0]);
    store->kept[0] = store->kept[1];
    store->kept[1] = (struct checkpoint){0};
    store->kept_count--;
}
