#include "master/run/run.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/commands/commands.h"

static char *default_folder(const char *run_file)
{
    const char *name = basename(run_file), *dot = strrchr(name, '.');
    return text_new("%.*s.out", (int)(dot != NULL && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

/* By default malloc returns each frame's memory to the system, and the next pays a fault for every page. */
static void keep_memory_between_frames(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

enum exit_status command_run(int argc, char **argv, struct error *err)
{
    struct run_options options = {0};
    REQUIRE(argp_parse(&run_parser, argc, argv, 0, NULL, &options) == 0);
    char *folder = options.folder != NULL ? text_new("%s", options.folder) : default_folder(options.argument);
    keep_memory_between_frames();
    struct run *run = run_new(&options);
    run->folder = folder;
    if (input_load(options.argument, &run->input, err))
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
