#include "master/control/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

enum { OPEN_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };
enum attempt { TAKEN, HELD_BY_MASTER, TRY_AGAIN, BROKEN };

static char *lock_path(const char *folder)
{
    return text_new("%s/" EVENTS_FILE, folder);
}

/* NFS grants an exclusive lock only on a file that is open for writing. */
static int open_for_master(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT | OPEN_FLAGS, 0666);
    return file < 0 && (errno == EACCES || errno == EROFS) && access(path, F_OK) == 0
               ? open(path, O_RDONLY | OPEN_FLAGS)
               : file;
}

static bool is_at(const char *path, int file)
{
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(file, &opened) == 0 && named.st_dev == opened.st_dev &&
           named.st_ino == opened.st_ino;
}

static enum attempt try_lock(const char *path, int file)
{
    bool read_only = (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY;
    /* Who cannot write the log cannot run here, and only has to learn that nobody else does. */
    if (flock(file, (read_only ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return is_at(path, file) ? TAKEN : TRY_AGAIN; /* its last holder may have discarded it */
    if (errno != EWOULDBLOCK)
        return errno == ESTALE ? TRY_AGAIN : BROKEN;
    return flock(file, LOCK_SH | LOCK_NB) == 0 ? TRY_AGAIN : HELD_BY_MASTER;
}

static int wait_for_lock(const char *folder, const char *path, struct error *err)
{
    /* A master that was just killed takes a moment to let go. */
    const double patience_with_master = 1, patience_with_onlooker = 30;
    for (double start = clock_now();; usleep(1000)) {
        int file = open_for_master(path);
        if (file < 0) {
            error_system(err, "cannot write in %s", folder);
            return -1;
        }
        enum attempt attempt = try_lock(path, file);
        if (attempt == TAKEN)
            return file;
        if (attempt == BROKEN) {
            error_system(err, "cannot lock %s", path);
            close(file);
            return -1;
        }
        close(file);
        if (clock_now() - start >= (attempt == TRY_AGAIN ? patience_with_onlooker : patience_with_master)) {
            error_set(err, "a live run is using %s; end it with `steadmd stop`, or give another --out",
                      folder);
            return -1;
        }
    }
}

int control_lock(const char *folder, struct error *err)
{
    char *path = lock_path(folder);
    int lock = wait_for_lock(folder, path, err);
    free(path);
    return lock;
}

void control_discard_lock(const char *folder, int lock)
{
    char *path = lock_path(folder);
    struct stat about;
    if (fstat(lock, &about) == 0 && about.st_size == 0 && is_at(path, lock))
        unlink(path);
    free(path);
}

bool control_look_at_lock(const char *folder, int *look)
{
    char *path = lock_path(folder);
    *look = open(path, O_RDONLY | OPEN_FLAGS);
    free(path);
    return *look >= 0 && flock(*look, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool control_is_held(const char *folder)
{
    int look = -1;
    bool held = control_look_at_lock(folder, &look);
    if (look >= 0)
        close(look);
    return held;
}
