/* Files that appear under their names whole, or not at all. */
#ifndef MASTER_STORE_DURABLE_H
#define MASTER_STORE_DURABLE_H

#include "common/error.h"

/* A new or renamed file survives a power cut only once its folder is synced. */
bool durable_sync_folder(const char *path, struct error *err);
/* Unless it exists. Its parent has to. */
bool durable_make_folder(const char *path, struct error *err);

/* These two do not sync, and on failure keep the old file and set errno. Names are relative to the open
 * `folder`, or to AT_FDCWD. A link of either name is replaced, and not followed. */
bool durable_replace(int folder, const char *temporary, const char *name, const void *data, size_t size);
/* Renames `temporary` if it is `complete`. Otherwise it is removed, since a full disk needs the space. */
bool durable_put_in_place(int folder, const char *temporary, const char *name, bool complete);

/* A checkpoint's file, which is synced before it is renamed. All zeros is one that has not begun. */
struct durable {
    char *folder, *temporary;
    int descriptor;
};

/* Makes `parent`/`name`/ if need be. Only one file at a time can be unfinished there. */
bool durable_begin(struct durable *file, const char *parent, const char *name, struct error *err);
bool durable_write(struct durable *file, const void *data, size_t size, struct error *err);
bool durable_copy(struct durable *file, const struct durable *from, struct error *err);
/* `path` lies in the file's folder, and is replaced if it exists. */
bool durable_finish(struct durable *file, const char *path, struct error *err);
/* Removes it unless it was finished. */
void durable_end(struct durable *file);

#endif
