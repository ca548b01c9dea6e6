#include <argp.h>

#include "master/commands/commands.h"
#include "master/input/syntax/keys.h"

enum { OPTION_MARKDOWN = 256 };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != OPTION_MARKDOWN)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

enum exit_status command_schema(int argc, char **argv, struct error *err)
{
    static const struct argp_option known[] = {
        {"markdown", OPTION_MARKDOWN, NULL, 0, "Print the reference of all keys instead", 0},
        {0},
    };
    static const struct argp parser = {
        .options = known,
        .parser = parse_option,
        .doc = "Print the JSON Schema of the run file, which gives editors completion and checks.",
    };
    bool markdown = false;
    if (argp_parse(&parser, argc, argv, 0, NULL, &markdown) != 0)
        return STATUS_BAD_INPUT;
    if (markdown)
        reference_print(stdout);
    else
        schema_print(stdout);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return STATUS_FINISHED;
    error_system(err, "cannot write the schema");
    return STATUS_FAILED;
}
