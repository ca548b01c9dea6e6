#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/commands/commands.h"
#include "master/store/durable.h"
#include "master/view/folder_argument.h"
#include "master/view/web/page.h"

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    return parse_folder(key, argument, state, state->input);
}

static bool replace_file(const char *path, const struct bytes *content, struct error *err)
{
    char *temporary = text_new("%s.%d.part", path, (int)getpid());
    bool ok = durable_replace(AT_FDCWD, temporary, path, content->data, content->size) ||
              error_system(err, "cannot write %s", path);
    free(temporary);
    return ok;
}

enum exit_status command_report(int argc, char **argv, struct error *err)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "DIR",
        .doc = "Write DIR/report.html: one file with the input, plots, averages, a picture and the history.",
    };
    const char *folder = NULL;
    if (argp_parse(&parser, argc, argv, 0, NULL, &folder) != 0 || !is_run_folder(folder, err))
        return STATUS_BAD_INPUT;
    struct bytes page = {0};
    page_of_report(folder, &page);
    char *path = text_new("%s/report.html", folder);
    bool existed = access(path, F_OK) == 0, ok = replace_file(path, &page, err);
    if (ok)
        printf("%s %s\n", existed ? "Replaced" : "Wrote", path);
    free(path);
    bytes_free(&page);
    return ok ? STATUS_FINISHED : STATUS_FAILED;
}
