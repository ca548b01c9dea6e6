#include <argp.h>
#include <locale.h>
#include <unistd.h>

#include "master/commands/commands.h"
#include "master/control/client.h"
#include "master/control/fields.h"
#include "master/view/folder_argument.h"
#include "master/view/terminal/panels.h"
#include "master/view/terminal/watch.h"

enum { PLAIN_WIDTH = 80, PLAIN_EVENTS = 10 };
enum { OPTION_JSON = 256, OPTION_WATCH };

struct status_options {
    const char *folder;
    bool json, watch;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct status_options *options = state->input;
    if (key == OPTION_JSON)
        options->json = true;
    else if (key == OPTION_WATCH)
        options->watch = true;
    else
        return parse_folder(key, argument, state, &options->folder);
    return 0;
}

static void print_status(const json_t *status, const struct status_options *options)
{
    if (options->json) {
        json_dumpf(status, stdout, JSON_REAL_PRECISION(15));
        putchar('\n');
        return;
    }
    struct sheet sheet = {.width = PLAIN_WIDTH, .overflows = true};
    panel_progress(&sheet, status);
    sheet_end_line(&sheet);
    panel_cluster(&sheet, status);
    panel_events(&sheet, status, PLAIN_EVENTS);
    if (options->watch)
        sheet_end_line(&sheet);
    sheet_print(&sheet, stdout);
    sheet_free(&sheet);
}

enum exit_status command_status(int argc, char **argv, struct error *err)
{
    static const struct argp_option known[] = {
        {"json", OPTION_JSON, NULL, 0, "Print one line of JSON", 0},
        {"watch", OPTION_WATCH, NULL, 0,
         "Keep updating: a full-screen view on a terminal, else a new text each second until the run ends",
         0},
        {0},
    };
    static const struct argp parser = {
        .options = known,
        .parser = parse_option,
        .args_doc = "DIR",
        .doc = "Show the progress, hosts, tasks, load and recent events of a live or ended run.",
    };
    struct status_options options = {0};
    if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
        return STATUS_BAD_INPUT;
    setlocale(LC_CTYPE, "");

    for (bool first = true;; first = false) {
        json_t *status = control_status(options.folder, err);
        if (status == NULL)
            return first ? STATUS_BAD_INPUT : STATUS_FAILED;
        bool shown = first && options.watch && !options.json && watch_in_terminal(options.folder);
        if (!shown)
            print_status(status, &options);
        bool again = !shown && options.watch && run_is_live(status);
        json_decref(status);
        if (fflush(stdout) != 0) {
            error_system(err, "cannot write the status");
            return STATUS_FAILED;
        }
        if (!again)
            return STATUS_FINISHED;
        sleep(WATCH_SECONDS);
    }
}
