/* A buffered file that only grows, and can be cut back to where a ledger says it was. It exists on disk only
 * while it holds something. */
#ifndef MASTER_OUTPUT_RESULT_FILE_H
#define MASTER_OUTPUT_RESULT_FILE_H

#include "common/columns.h"
#include "common/error.h"

/* Where a file ended. Its last bytes show whether it was edited since. Stored in checkpoints. */
struct file_mark {
    int64_t length;
    uint8_t tail[32];
};

struct result_file {
    const char *name;
    char *path;
    int descriptor;           /* or -1 */
    struct file_mark written; /* leaves out `pending` */
    struct bytes pending;
    bool unsynced;
};

/* Touches no file. Borrows `name`. */
void result_file_init(struct result_file *file, const char *folder, const char *name);
void result_file_free(struct result_file *file); /* drops what is pending */
bool result_file_is_empty(const struct result_file *file);

bool result_file_append(struct result_file *file, const void *data, size_t size, struct error *err);
/* Appending without a copy: ask for room, fill some of it, and say where that ends. */
void *result_file_room(struct result_file *file, size_t size);
bool result_file_commit(struct result_file *file, const void *end, struct error *err);
/* Overwrites bytes of a header. */
bool result_file_patch(struct result_file *file, int64_t offset, const void *data, size_t size,
                       struct error *err);
bool result_file_flush(struct result_file *file, struct error *err);
bool result_file_sync(struct result_file *file, struct error *err);

/* The ledger's entry goes by the file's name; without one the file is empty. */
void result_file_save(const struct result_file *file, struct columns *ledger);
bool result_file_reaches(const struct result_file *file, const struct columns *ledger, struct error *err);
/* False if one of the ledger's files is missing or edited. One that was only cut short passes. */
bool result_files_unaltered(const char *folder, const struct columns *ledger, struct error *err);
bool result_file_rewind(struct result_file *file, const struct columns *ledger, struct error *err);

#endif
