#include "master/output/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

/* Few system calls, and the buffer still stays in the cache. */
enum { FLUSH_SIZE = 256 << 10 };

void result_file_init(struct result_file *file, const char *folder, const char *name)
{
    *file = (struct result_file){.name = name, .path = text_new("%s/%s", folder, name), .descriptor = -1};
}

static void close_file(struct result_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

void result_file_free(struct result_file *file)
{
    close_file(file);
    bytes_free(&file->pending);
    free(file->path);
}

bool result_file_is_empty(const struct result_file *file)
{
    return file->written.length == 0 && file->pending.size == 0;
}

static void mark_advance(struct file_mark *mark, const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    size_t fresh = size < sizeof mark->tail ? size : sizeof mark->tail;
    size_t kept = sizeof mark->tail - fresh;
    memmove(mark->tail, mark->tail + fresh, kept);
    memcpy(mark->tail + kept, data + size - fresh, fresh);
    mark->length += (int64_t)size;
}

static bool cannot_write(const struct result_file *file, struct error *err)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return error_set(
            err, "cannot write %s: the disk is full (%s); free some space and run the same command again",
            file->path, strerror(errno));
    return error_system(err, "cannot write %s", file->path);
}

static bool open_file(struct result_file *file)
{
    if (file->descriptor < 0)
        file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return file->descriptor >= 0;
}

static bool write_at(struct result_file *file, int64_t offset, const uint8_t *data, size_t size,
                     struct error *err)
{
    if (!open_file(file))
        return cannot_write(file, err);
    file->unsynced = true;
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, data + done, size - done, offset + (int64_t)done);
        if (count < 0 && errno != EINTR)
            return cannot_write(file, err);
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool write_at_end(struct result_file *file, const uint8_t *data, size_t size, struct error *err)
{
    if (!write_at(file, file->written.length, data, size, err))
        return false;
    mark_advance(&file->written, data, size);
    return true;
}

bool result_file_flush(struct result_file *file, struct error *err)
{
    if (file->pending.size > 0 && !write_at_end(file, file->pending.data, file->pending.size, err))
        return false;
    file->pending.size = 0;
    return true;
}

bool result_file_sync(struct result_file *file, struct error *err)
{
    if (!result_file_flush(file, err))
        return false;
    if (file->unsynced && fdatasync(file->descriptor) != 0)
        return cannot_write(file, err);
    file->unsynced = false;
    return true;
}

void *result_file_room(struct result_file *file, size_t size)
{
    void *room = bytes_extend(&file->pending, size);
    file->pending.size -= size;
    return room;
}

bool result_file_commit(struct result_file *file, const void *end, struct error *err)
{
    file->pending.size = (size_t)((const uint8_t *)end - file->pending.data);
    return file->pending.size < FLUSH_SIZE || result_file_flush(file, err);
}

bool result_file_append(struct result_file *file, const void *data, size_t size, struct error *err)
{
    if (size >= FLUSH_SIZE)
        return result_file_flush(file, err) && write_at_end(file, data, size, err);
    return result_file_commit(file, mempcpy(result_file_room(file, size), data, size), err);
}

bool result_file_patch(struct result_file *file, int64_t offset, const void *data, size_t size,
                       struct error *err)
{
    return result_file_flush(file, err) && write_at(file, offset, data, size, err);
}

void result_file_save(const struct result_file *file, struct columns *ledger)
{
    if (result_file_is_empty(file))
        return;
    struct file_mark mark = file->written;
    mark_advance(&mark, file->pending.data, file->pending.size);
    memcpy(columns_values(ledger, file->name, TYPE_I64, sizeof mark / sizeof(int64_t)), &mark, sizeof mark);
}

static struct file_mark mark_in(const struct columns *ledger, const char *name)
{
    struct file_mark mark = {0};
    const struct column *entry = columns_find(ledger, name);
    if (entry != NULL && column_row_size(entry) >= sizeof mark)
        memcpy(&mark, entry->data, sizeof mark);
    return mark;
}

enum file_finding { FILE_REACHES, FILE_CUT_SHORT, FILE_ALTERED };

static enum file_finding examine(const char *path, struct file_mark mark, struct error *err)
{
    if (mark.length == 0)
        return FILE_REACHES;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t tail[sizeof mark.tail] = {0};
    int64_t size = mark.length < (int64_t)sizeof tail ? mark.length : (int64_t)sizeof tail;
    ssize_t got =
        descriptor >= 0 ? pread(descriptor, tail + sizeof tail - size, (size_t)size, mark.length - size) : -1;
    if (got < 0)
        error_system(err, "the run continues %s, which must be put back", path);
    if (descriptor >= 0)
        close(descriptor);
    if (got < 0)
        return FILE_ALTERED;
    bool agrees = memcmp(tail, mark.tail, sizeof tail - (size_t)(size - got)) == 0;
    if (agrees && got == size)
        return FILE_REACHES;
    error_at(err, path, 0,
             "the file was %s after the run wrote its first %" PRId64
             " bytes; put back the original to continue",
             agrees ? "cut short" : "edited", mark.length);
    return agrees ? FILE_CUT_SHORT : FILE_ALTERED;
}

bool result_file_reaches(const struct result_file *file, const struct columns *ledger, struct error *err)
{
    struct file_mark mark = mark_in(ledger, file->name);
    /* Past what this process has written, the ledger counts bytes that are still pending. */
    if (mark.length <= file->written.length + (int64_t)file->pending.size &&
        mark.length > file->written.length)
        mark = file->written;
    return examine(file->path, mark, err) == FILE_REACHES;
}

bool result_files_unaltered(const char *folder, const struct columns *ledger, struct error *err)
{
    bool ok = true;
    for (const struct column *entry = ledger->column; ok && entry < ledger->column + ledger->count; entry++) {
        if (entry->type != TYPE_I64) /* running sums */
            continue;
        char *path = text_new("%s/%s", folder, entry->name);
        ok = examine(path, mark_in(ledger, entry->name), err) != FILE_ALTERED;
        free(path);
    }
    return ok;
}

bool result_file_rewind(struct result_file *file, const struct columns *ledger, struct error *err)
{
    struct file_mark mark = mark_in(ledger, file->name);
    if (mark.length > file->written.length && !result_file_flush(file, err))
        return false;
    close_file(file);
    file->written = mark;
    file->pending.size = 0;
    file->unsynced = false;
    if (mark.length == 0)
        return unlink(file->path) == 0 || errno == ENOENT ||
               error_system(err, "cannot remove %s", file->path);
    if (!open_file(file) || ftruncate(file->descriptor, mark.length) != 0)
        return cannot_write(file, err);
    file->unsynced = true;
    return true;
}
