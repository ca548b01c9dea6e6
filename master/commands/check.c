#include <argp.h>

#include "master/commands/commands.h"
#include "master/input/input.h"
#include "master/text/printable.h"

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    const char **run_file = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the run file");
    if (key != ARGP_KEY_ARG || *run_file != NULL)
        return ARGP_ERR_UNKNOWN;
    *run_file = argument;
    return 0;
}

enum exit_status command_check(int argc, char **argv, struct error *err)
{
    static const struct argp parser = {
        .parser = parse_option,
        .args_doc = "RUN.yaml",
        .doc = "Read and validate a run file with its structure and potential, and print what would run. "
               "Nothing is started or written.",
    };
    const char *run_file = NULL;
    struct input input;
    if (argp_parse(&parser, argc, argv, 0, NULL, &run_file) != 0 || !input_load(run_file, &input, err))
        return STATUS_BAD_INPUT;
    input_describe(&input, stdout);
    if (input.notes != NULL)
        printf("\n%s", make_printable(input.notes, KEEP_LINES));
    input_free(&input);
    return STATUS_FINISHED;
}
