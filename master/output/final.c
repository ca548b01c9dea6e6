#include "master/output/final.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/output/frame.h"
#include "master/store/durable.h"

static const struct final_file {
    const char *name, *temporary_name;
    frame_writer *write;
} files[] = {
    {"final.data", "final.data.part", write_data},
    {"final.xyz", "final.xyz.part", write_xyz},
};

static bool remove_file(const char *folder, const char *name, struct error *err)
{
    char *path = text_new("%s/%s", folder, name);
    bool ok = unlink(path) == 0 || errno == ENOENT || error_system(err, "cannot remove %s", path);
    free(path);
    return ok;
}

static bool write_file(const struct final_file *final, const char *folder, const struct job *job,
                       const struct report *report, struct error *err)
{
    char *path = text_new("%s/%s", folder, final->name);
    struct result_file file;
    result_file_init(&file, folder, final->temporary_name);
    struct frame frame;
    bool ok = frame_init(&frame, job, report, FRAME_VELOCITIES | FRAME_FORCES, err) &&
              remove_file(folder, final->temporary_name, err) && final->write(&file, &frame, err) &&
              result_file_sync(&file, err);
    if (!durable_put_in_place(AT_FDCWD, file.path, path, ok) && ok)
        ok = error_system(err, "cannot write %s", path);
    frame_free(&frame);
    result_file_free(&file);
    free(path);
    return ok;
}

bool final_write(const char *folder, const struct job *job, const struct report *report, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!write_file(&files[i], folder, job, report, err))
            return false;
    return true;
}

bool final_exists(const char *folder)
{
    bool all = true;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = text_new("%s/%s", folder, files[i].name);
        all = all && access(path, F_OK) == 0;
        free(path);
    }
    return all;
}

bool final_remove(const char *folder, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!remove_file(folder, files[i].name, err) || !remove_file(folder, files[i].temporary_name, err))
            return false;
    return true;
}
