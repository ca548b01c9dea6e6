#include <argp.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/protocol.h"
#include "config.h"
#include "master/commands/commands.h"
#include "master/text/printable.h"

static const struct command {
    const char *name;
    command_function *function;
    const char *summary;
} commands[] = {
    {"init", command_init, "Write a commented run file to start from"},
    {"check", command_check, "Validate a run file, and print what would run"},
    {"run", command_run, "Run a simulation, or resume it"},
    {"status", command_status, "Show the progress, hosts and tasks of a run"},
    {"view", command_view, "Serve a run's dashboard on this machine"},
    {"report", command_report, "Write a run's report as one HTML file"},
    {"stop", command_stop, "Checkpoint a live run and end it"},
    {"inject", command_inject, "Cause a real fault in a live run"},
    {"migrate", command_migrate, "Move a task to another host"},
    {"add-host", command_add_host, "Add a host to a live run"},
    {"drain", command_drain, "Move all work off a host, and release it"},
    {"verify", command_verify, "Replay the stretch between the two checkpoints of a run"},
    {"doctor", command_doctor, "Check the hosts, and say how to fix what is wrong"},
    {"schema", command_schema, "Print the JSON Schema of the run file"},
};

static void print_version(FILE *out, struct argp_state *state)
{
    (void)state;
    fprintf(out, PACKAGE_STRING " (protocol %d, numerics %d)\n", PROTOCOL_VERSION, NUMERICS_VERSION);
}

static void print_help(FILE *out)
{
    fputs("Usage: steadmd COMMAND [ARGUMENT...]\n"
          "Molecular dynamics on PVM that survives lost hosts and gives the same bytes.\n\n",
          out);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++)
        fprintf(out, "  %-10s%s\n", command->name, command->summary);
    fputs("\n`steadmd COMMAND --help` tells more, and `steadmd --version` the version.\n"
          "To begin: steadmd init argon && steadmd run argon.yaml\n",
          out);
}

static void print_error(char *text)
{
    make_printable(text, KEEP_LINES);
    /* Editors look for FILE:LINE: at the start of a line. */
    const char *line = strchrnul(text, ':');
    size_t digits = *line == ':' ? strspn(line + 1, "0123456789") : 0;
    fprintf(stderr, "%s%s\n", digits > 0 && line[1 + digits] == ':' ? "" : "steadmd: ", text);
}

/* Otherwise a result file could get a closed stream's descriptor, and with it what is printed. */
static void occupy_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            REQUIRE(open("/dev/null", O_RDWR) == stream);
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

/* argv[0] is the command's name. */
static enum exit_status dispatch(int argc, char **argv, struct error *err)
{
    if (strcmp(argv[0], "help") == 0 && argc == 2 && strcmp(argv[1], "help") != 0)
        return dispatch(2, (char *[]){argv[1], "--help", NULL}, err);
    if (is_either(argv[0], "--help", "help") || is_either(argv[0], "-h", "-?")) {
        print_help(stdout);
        return STATUS_FINISHED;
    }
    if (is_either(argv[0], "--version", "-V")) {
        print_version(stdout, NULL);
        return STATUS_FINISHED;
    }
    for (const struct command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strcmp(argv[0], command->name) == 0) {
            static char title[32];
            snprintf(title, sizeof title, "steadmd %s", command->name);
            argv[0] = title;
            return command->function(argc, argv, err);
        }
    }
    error_set(err, "there is no command `%s`; `steadmd --help` lists them", argv[0]);
    return STATUS_BAD_INPUT;
}

int main(int argc, char **argv)
{
    occupy_standard_streams();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails a write, as a full disk does */
    argp_err_exit_status = STATUS_BAD_INPUT;
    argp_program_version_hook = print_version;
    if (argc < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    struct error err = {""};
    enum exit_status status = dispatch(argc - 1, argv + 1, &err);
    if (fflush(stdout) != 0 && status == STATUS_FINISHED) {
        error_system(&err, "cannot write to standard output");
        status = STATUS_FAILED;
    }
    if (status != STATUS_FINISHED && err.text[0] != '\0')
        print_error(err.text);
    return status;
}
