/* The subcommands of `steadmd`. Each parses its own arguments with argp; argv[0] is "steadmd NAME". It
 * returns the exit status, and sets `err` if `main` is to print something. */
#ifndef MASTER_COMMANDS_COMMANDS_H
#define MASTER_COMMANDS_COMMANDS_H

#include "common/error.h"

typedef enum exit_status command_function(int argc, char **argv, struct error *err);

command_function command_run, command_check, command_status, command_stop, command_inject, command_migrate,
    command_add_host, command_drain, command_verify, command_view, command_report, command_doctor,
    command_init, command_schema;

#endif
