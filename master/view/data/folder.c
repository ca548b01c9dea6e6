#include "master/view/data/folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"

struct folder_file *folder_open(const char *folder, const char *name, struct error *err)
{
    char *path = text_new("%s/%s", folder, name);
    /* Without O_NONBLOCK, a named pipe would hang the call. */
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (descriptor < 0) {
        error_system(err, "cannot read %s", name);
        return NULL;
    }
    struct stat facts;
    FILE *stream = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? fdopen(descriptor, "r") : NULL;
    if (stream == NULL) {
        close(descriptor);
        error_set(err, "%s is not a plain file", name);
        return NULL;
    }
    struct folder_file *file = allocate(1, sizeof *file);
    file->name = name;
    file->stream = stream;
    file->size = facts.st_size;
    return file;
}

void folder_close(struct folder_file *file)
{
    if (file != NULL)
        fclose(file->stream);
    free(file);
}

int64_t folder_file_size(const char *folder, const char *name)
{
    char *path = text_new("%s/%s", folder, name);
    struct stat facts;
    bool plain = lstat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    free(path);
    return plain ? facts.st_size : -1;
}

bool folder_next_line(struct folder_file *file)
{
    file->line_start = file->at;
    bool got = file->at < file->size && fgets_unlocked(file->line, sizeof file->line, file->stream) != NULL;
    size_t length = got ? strlen(file->line) : 0;
    bool whole = length > 0 && file->line[length - 1] == '\n';
    file->at = whole ? file->at + (int64_t)length : file->size;
    return whole;
}

void folder_seek_line(struct folder_file *file, int64_t offset)
{
    file->at = offset > 0 ? offset - 1 : 0;
    if (fseeko(file->stream, file->at, SEEK_SET) != 0)
        file->at = file->size;
    else if (offset > 0)
        folder_next_line(file);
}

bool folder_read(const struct folder_file *file, int64_t offset, void *out, size_t size)
{
    return pread(fileno(file->stream), out, size, offset) == (ssize_t)size;
}
