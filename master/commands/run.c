#include "master/run/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "master/commands/commands.h"

static char *default_folder(const char *run_file)
{
    const char *name = basename(run_file), *dot = strrchr(name, '.');
    return text_new("%.*s.out", (int)(dot != NULL && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

static bool file_holds(const char *path, const char *text)
{
    FILE *file = text != NULL ? fopen(path, "re") : NULL;
    if (file == NULL)
        return false;
    size_t size = strlen(text);
    char *found = allocate(size + 1, 1);
    bool same = fread(found, 1, size + 1, file) == size && memcmp(found, text, size) == 0;
    free(found);
    (void)fclose(file);
    return same;
}

/* A checkpoint holds the whole input. With a run file, only if that is the one that it was made from. */
static bool adopt_job(struct run *run, const char *run_file, struct error *err)
{
    struct checkpoint checkpoint;
    if (!checkpoint_open_newest(run->folder, &checkpoint, err))
        return false;
    bool fits = run_file == NULL || file_holds(run_file, checkpoint.job.source);
    if (fits) {
        run->input.job = checkpoint.job;
        checkpoint.job = (struct job){0};
    }
    checkpoint_free(&checkpoint);
    return fits;
}

static bool load_input(struct run *run, struct error *err)
{
    struct error ignored;
    const char *run_file = run->options->argument;
    if (input_load(run_file, &run->input, err))
        return true;
    /* A file that is there and wrong has been edited, and to pass over that would hide it. */
    if (!run->input.lacks_file || !adopt_job(run, run_file, &ignored))
        return false;
    run->input.notes = text_new("%s; going on with the input that the checkpoint holds", err->text);
    return true;
}

enum exit_status command_run(int argc, char **argv, struct error *err)
{
    struct run_options options = {0};
    REQUIRE(argp_parse(&run_parser, argc, argv, 0, NULL, &options) == 0);
    struct stat about;
    bool is_folder = options.folder == NULL && stat(options.argument, &about) == 0 && S_ISDIR(about.st_mode);
    const char *given = is_folder ? options.argument : options.folder;
    char *folder = given != NULL ? text_new("%s", given) : default_folder(options.argument);
    struct run *run = run_new(&options);
    run->folder = folder;
    if (is_folder ? adopt_job(run, NULL, err) : load_input(run, err))
        job_encode(&run->input.job, &run->encoded_job);
    else
        run_end(run, STATUS_BAD_INPUT, err->text);
    if (!run->ended && folder_prepare(run))
        run_drive(run, run_policy(run));

    enum exit_status status = run->status;
    *err = run->err;
    run_free(run);
    free(folder);
    free(options.faults);
    return status;
}
