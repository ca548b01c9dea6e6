#include "master/store/durable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

static bool cannot_write(const struct durable *file, struct error *err)
{
    return error_system(err, "cannot write a checkpoint in %s", file->folder);
}

bool durable_sync_folder(const char *path, struct error *err)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some network file systems cannot sync a folder, and need not. Nobody can sync one that they may only
     * write. */
    bool ok = (folder >= 0 ? fsync(folder) == 0 || errno == EINVAL : errno == EACCES) ||
              error_system(err, "cannot sync %s", path);
    if (folder >= 0)
        close(folder);
    return ok;
}

bool durable_make_folder(const char *path, struct error *err)
{
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST || error_system(err, "cannot make the folder %s", path);
    char *parent = text_new("%s/..", path);
    bool ok = durable_sync_folder(parent, err);
    free(parent);
    return ok;
}

static int create_anew(int folder, const char *name)
{
    unlinkat(folder, name, 0);
    return openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool durable_put_in_place(int folder, const char *temporary, const char *name, bool complete)
{
    if (complete && renameat(folder, temporary, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, temporary, 0);
    errno = cause;
    return false;
}

bool durable_replace(int folder, const char *temporary, const char *name, const void *data, size_t size)
{
    int file = create_anew(folder, temporary);
    if (file < 0)
        return false;
    bool written = write_all(file, data, size);
    /* NFS may report a failed write only at the close. */
    return durable_put_in_place(folder, temporary, name, close(file) == 0 && written);
}

bool durable_begin(struct durable *file, const char *parent, const char *name, struct error *err)
{
    *file = (struct durable){.folder = text_new("%s/%s", parent, name), .descriptor = -1};
    if (!durable_make_folder(file->folder, err))
        return false;
    file->temporary = text_new("%s/.unfinished", file->folder);
    file->descriptor = create_anew(AT_FDCWD, file->temporary);
    return file->descriptor >= 0 || cannot_write(file, err);
}

bool durable_write(struct durable *file, const void *data, size_t size, struct error *err)
{
    enum { LARGE = 64 << 10 };
    if (!write_all(file->descriptor, data, size))
        return cannot_write(file, err);
    /* The disk starts on it now, so that the sync at the end holds up the master only briefly. */
    if (size >= LARGE)
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

bool durable_copy(struct durable *file, const struct durable *from, struct error *err)
{
    enum { CHUNK = 1 << 20 };
    char *chunk = reallocate(NULL, CHUNK, 1);
    ssize_t got = 0;
    bool ok = true;
    for (off_t at = 0; ok && (got = pread(from->descriptor, chunk, CHUNK, at)) != 0; at += got)
        ok = got > 0 ? durable_write(file, chunk, (size_t)got, err) : cannot_write(file, err);
    free(chunk);
    return ok;
}

bool durable_finish(struct durable *file, const char *path, struct error *err)
{
    if (!durable_put_in_place(AT_FDCWD, file->temporary, path, fdatasync(file->descriptor) == 0))
        return cannot_write(file, err);
    return durable_sync_folder(file->folder, err);
}

void durable_end(struct durable *file)
{
    if (file->temporary != NULL && file->descriptor >= 0) {
        close(file->descriptor);
        unlink(file->temporary);
    }
    free(file->folder);
    free(file->temporary);
    *file = (struct durable){0};
}
