#include <signal.h>
#include <unistd.h>

#include "master/commands/commands.h"
#include "master/formats/decimal.h"
#include "master/view/folder_argument.h"
#include "master/view/web/server.h"

enum { OPTION_PORT = 256 };

struct view_options {
    const char *folder;
    int64_t port;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct view_options *options = state->input;
    if (key != OPTION_PORT)
        return parse_folder(key, argument, state, &options->folder);
    if (!parse_integer(argument, &options->port) || options->port < 0 || options->port > UINT16_MAX)
        argp_error(state, "--port must be a whole number from 0 to %d", UINT16_MAX);
    return 0;
}

/* The server has written nothing, so there is nothing to finish. */
static void end_at_once(int signal_number)
{
    (void)signal_number;
    _exit(STATUS_FINISHED);
}

enum exit_status command_view(int argc, char **argv, struct error *err)
{
    static const struct argp_option known[] = {
        {"port", OPTION_PORT, "N", 0, "Listen on this port (default: any free one)", 0},
        {0},
    };
    static const struct argp parser = {
        .options = known,
        .parser = parse_option,
        .args_doc = "DIR",
        .doc = "Serve the dashboard of a live or ended run on 127.0.0.1, and print its address.",
    };
    struct view_options options = {0};
    if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0 || !is_run_folder(options.folder, err))
        return STATUS_BAD_INPUT;
    struct server *server = server_start(options.folder, (int)options.port, err);
    if (server == NULL)
        return STATUS_BAD_INPUT;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, end_at_once);
    signal(SIGTERM, end_at_once);
    if (puts(server_address(server)) < 0 || fflush(stdout) != 0) {
        error_system(err, "cannot print the address");
        return STATUS_FAILED;
    }
    if (isatty(STDERR_FILENO))
        fputs("Whoever has this address can stop the run. Ctrl-C ends the dashboard, not the run.\n", stderr);
    server_serve(server);
    error_set(err, "the dashboard's event loop failed");
    return STATUS_FAILED;
}
