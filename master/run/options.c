#include "master/run/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/layout.h"
#include "common/memory.h"
#include "master/text/number.h"

enum {
    OPTION_TASKS = 256,
    OPTION_HOSTFILE,
    OPTION_LOCAL_HOSTS,
    OPTION_ATTACH,
    OPTION_SIMD,
    OPTION_QUIET,
    OPTION_OUT,
    OPTION_CHECKPOINT_EVERY,
    OPTION_MAX_TIME,
    OPTION_BALANCE,
    OPTION_INJECT,
    OPTION_CHAOS,
    OPTION_VERIFY,
};

static const double LONGEST_SECONDS = 1e9, SHORTEST_SECONDS = 1e-3, MOST_SLOWING = 100, LAST_STEP = 9e15;

/* Cuts `text` at the last `mark`, and returns what follows; "" if there is none. */
static const char *cut_tail(char *text, char mark)
{
    char *at = strrchr(text, mark);
    if (at == NULL)
        return "";
    *at = '\0';
    return at + 1;
}

bool fault_parse(const char *text, struct fault *out, struct error *err)
{
    static const char *const prefixes[] = {[HARM_KILL_TASK] = "kill-task:",
                                           [HARM_KILL_HOST] = "kill-host:",
                                           [HARM_FREEZE_HOST] = "freeze-host:",
                                           [HARM_SLOW_HOST] = "slow-host:"};
    for (size_t harm = 0; harm < COUNT_OF(prefixes); harm++) {
        size_t length = strlen(prefixes[harm]);
        if (strncasecmp(text, prefixes[harm], length) != 0)
            continue;
        *out = (struct fault){.harm = (enum harm)harm};
        (void)snprintf(out->host, sizeof out->host, "%s", text + length);
        double task = 0;
        if (harm == HARM_KILL_TASK && !read_whole_number(out->host, 0, INT32_MAX, &task))
            return error_set(err, "`%s` needs a task's id; ids count from 0", text);
        if (harm == HARM_SLOW_HOST && !read_number(cut_tail(out->host, ':'), 1, MOST_SLOWING, &out->factor))
            return error_set(err, "`%s` needs a factor from 1 to %g, as in slow-host:host1:3", text,
                             MOST_SLOWING);
        out->task = (int)task;
        return true;
    }
    return error_set(
        err, "`%s` is not kill-task:ID, kill-host:NAME, freeze-host:NAME or slow-host:NAME:FACTOR", text);
}

static void add_fault(struct run_options *options, const char *argument, struct argp_state *state)
{
    struct error err;
    struct fault fault = {0};
    double step = 0;
    char text[2 * HOST_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%s", argument);
    if (!read_whole_number(cut_tail(text, '@'), 0, LAST_STEP, &step))
        argp_error(state, "--inject takes FAULT@STEP, as in kill-task:1@500, and not `%s`", argument);
    if (!fault_parse(text, &fault, &err))
        argp_error(state, "--inject: %s", err.text);
    fault.step = (int64_t)step;
    options->faults = reallocate(options->faults, (size_t)options->fault_count + 1, sizeof fault);
    int at = options->fault_count++;
    for (; at > 0 && options->faults[at - 1].step > fault.step; at--)
        options->faults[at] = options->faults[at - 1];
    options->faults[at] = fault;
}

static int count_from(const char *argument, const char *option, int most, struct argp_state *state)
{
    double count = 0;
    if (!read_whole_number(argument, 1, most, &count))
        argp_error(state, "%s takes a whole number from 1 to %d, and not `%s`", option, most, argument);
    return (int)count;
}

static double seconds_from(const char *argument, const char *option, struct argp_state *state)
{
    double seconds = 0;
    if (!read_number(argument, SHORTEST_SECONDS, LONGEST_SECONDS, &seconds))
        argp_error(state, "%s takes seconds, from %g to %g, and not `%s`", option, SHORTEST_SECONDS,
                   LONGEST_SECONDS, argument);
    return seconds;
}

static error_t parse_placement(int key, char *argument, struct argp_state *state)
{
    struct run_options *options = state->input;
    struct cluster_options *cluster = &options->cluster;
    switch (key) {
    case OPTION_TASKS:
        options->tasks = count_from(argument, "--tasks", MAX_TASKS, state);
        break;
    case OPTION_HOSTFILE:
        cluster->hostfile = argument;
        break;
    case OPTION_LOCAL_HOSTS:
        cluster->local_hosts = count_from(argument, "--local-hosts", MAX_HOSTS, state);
        break;
    case OPTION_ATTACH:
        cluster->attach = true;
        break;
    case OPTION_SIMD:
        cluster->simd_given = true;
        if (!simd_from_name(argument, &cluster->simd))
            argp_error(state, "--simd takes scalar, avx2 or avx512, and not `%s`", argument);
        break;
    case OPTION_QUIET:
        options->quiet = true;
        break;
    case ARGP_KEY_ARG:
        if (options->argument != NULL)
            return ARGP_ERR_UNKNOWN;
        options->argument = argument;
        break;
    case ARGP_KEY_END:
        if (options->argument == NULL)
            argp_error(state, "it takes %s", state->root_argp->args_doc);
        if ((cluster->hostfile != NULL) + (cluster->local_hosts > 0) + cluster->attach > 1)
            argp_error(state, "give only one of --hostfile, --local-hosts and --attach");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static error_t parse_run(int key, char *argument, struct argp_state *state)
{
    struct run_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = options;
        options->balance = true;
        break;
    case OPTION_OUT:
        options->folder = argument;
        break;
    case OPTION_CHECKPOINT_EVERY:
        options->checkpoint_every = seconds_from(argument, "--checkpoint-every", state);
        break;
    case OPTION_MAX_TIME:
        options->max_time = seconds_from(argument, "--max-time", state);
        break;
    case OPTION_CHAOS:
        options->chaos = seconds_from(argument, "--chaos", state);
        break;
    case OPTION_BALANCE:
        options->balance = strcasecmp(argument, "on") == 0;
        if (!options->balance && strcasecmp(argument, "off") != 0)
            argp_error(state, "--balance takes on or off, and not `%s`", argument);
        break;
    case OPTION_INJECT:
        add_fault(options, argument, state);
        break;
    case OPTION_VERIFY:
        if (!read_number(argument, 0, 1, &options->verify))
            argp_error(state, "--verify takes a fraction from 0 to 1, and not `%s`", argument);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

bool options_name_hosts(const struct run_options *options)
{
    return options->cluster.hostfile != NULL || options->cluster.attach || options->cluster.local_hosts > 1;
}

const struct argp placement_parser = {
    .options =
        (const struct argp_option[]){
            {"tasks", OPTION_TASKS, "N", 0,
             "Spatial domains, one worker each. By default the cores of all hosts, or fewer where that is "
             "faster",
             0},
            {"hostfile", OPTION_HOSTFILE, "FILE", 0, "Use the hosts of a PVM hostfile", 0},
            {"local-hosts", OPTION_LOCAL_HOSTS, "N", 0,
             "Start N PVM daemons on this machine: host0, host1 and so on", 0},
            {"attach", OPTION_ATTACH, NULL, 0,
             "Use the virtual machine that you have started, and leave it running", 0},
            {"simd", OPTION_SIMD, "NAME", 0, "scalar, avx2 or avx512. By default the widest on each host", 0},
            {"quiet", OPTION_QUIET, NULL, 0, "Print only warnings and errors", 0},
            {0}},
    .parser = parse_placement,
};

const struct argp run_parser = {
    .options =
        (const struct argp_option[]){
            {"out", OPTION_OUT, "DIR", 0, "Where everything is written. By default RUN.out in this folder",
             0},
            {"checkpoint-every", OPTION_CHECKPOINT_EVERY, "SECONDS", 0,
             "Between checkpoints on disk. By default chosen from their cost", 0},
            {"max-time", OPTION_MAX_TIME, "SECONDS", 0,
             "Checkpoint and stop, with exit status 75, within this time", 0},
            {"balance", OPTION_BALANCE, "on|off", 0,
             "Move tasks and cuts to even out the load. By default on", 0},
            {"inject", OPTION_INJECT, "FAULT@STEP", 0,
             "Cause a real fault when the run first reaches STEP. May be repeated", 0},
            {"chaos", OPTION_CHAOS, "SECONDS", 0, "Cause a random fault this often on average", 0},
            {"verify", OPTION_VERIFY, "FRACTION", 0,
             "Compute this share of the run twice, to catch faulty machines", 0},
            {0}},
    .parser = parse_run,
    .args_doc = "RUN.yaml",
    .doc = "Run a simulation, or resume it. A run's folder may stand in for its run file. No option changes "
           "a result.\v"
           "FAULT is kill-task:ID, kill-host:NAME, freeze-host:NAME or slow-host:NAME:FACTOR.\n"
           "Exit status: 0 finished; 1 failed; 2 bad usage or input, nothing changed; 75 stopped, can be "
           "resumed.",
    .children = (const struct argp_child[]){{&placement_parser, 0, NULL, 0}, {0}},
};
