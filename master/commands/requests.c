/* The commands that only pass a request to a live run, and print its answer. */
#include <argp.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/commands/commands.h"
#include "master/control/client.h"
#include "master/control/fields.h"
#include "master/control/lock.h"
#include "master/text/number.h"

enum { MOST_WORDS = 32 };

struct words {
    const char *usage;
    int least, most, count;
    char *word[MOST_WORDS]; /* the first is the folder */
};

static error_t parse_word(int key, char *argument, struct argp_state *state)
{
    struct words *words = state->input;
    if (key == ARGP_KEY_END && words->count < words->least)
        argp_error(state, "it takes %s", words->usage);
    if (key != ARGP_KEY_ARG || words->count == words->most)
        return ARGP_ERR_UNKNOWN;
    words->word[words->count++] = argument;
    return 0;
}

/* Exits on bad usage. */
static struct words parse_words(int argc, char **argv, int least, int most, const char *usage,
                                const char *doc)
{
    struct argp parser = {.parser = parse_word, .args_doc = usage, .doc = doc};
    struct words words = {.usage = usage, .least = least, .most = most};
    REQUIRE(argp_parse(&parser, argc, argv, 0, NULL, &words) == 0);
    return words;
}

/* A run that has just taken its folder does not listen yet. */
static int connect_patiently(const char *folder, struct error *err)
{
    double deadline = clock_now() + 5;
    int connection = -1;
    while ((connection = control_connect(folder, err)) < 0 && control_is_held(folder) &&
           clock_now() < deadline)
        usleep(20000);
    return connection;
}

static enum exit_status ask(const char *folder, json_t *request, struct error *err)
{
    if (request == NULL) {
        error_set(err, "an argument is not valid UTF-8");
        return STATUS_BAD_INPUT;
    }
    int connection = connect_patiently(folder, err);
    if (connection < 0) {
        json_decref(request);
        return STATUS_BAD_INPUT;
    }
    json_t *reply = control_exchange(connection, request, NULL, err);
    close(connection);
    if (reply == NULL)
        return STATUS_FAILED;
    enum exit_status status = STATUS_FINISHED;
    *err = (struct error){0};
    if (json_object_get(reply, "error") != NULL) {
        error_set(err, "%s", text_in(reply, "error"));
        status = number_in(reply, "exit") == STATUS_BAD_INPUT ? STATUS_BAD_INPUT : STATUS_FAILED;
    } else {
        puts(text_in(reply, "message"));
    }
    json_decref(reply);
    return status;
}

enum exit_status command_stop(int argc, char **argv, struct error *err)
{
    struct words words = parse_words(argc, argv, 1, 1, "DIR",
                                     "Checkpoint a live run and end it. The same `steadmd run` resumes it.");
    return ask(words.word[0], json_pack("{s:s}", "command", "stop"), err);
}

enum exit_status command_inject(int argc, char **argv, struct error *err)
{
    struct words words = parse_words(argc, argv, 2, 2, "DIR FAULT",
                                     "Cause a real fault in a live run, which has to notice it and recover.\v"
                                     "FAULT is kill-task:ID, kill-host:NAME, freeze-host:NAME or "
                                     "slow-host:NAME:FACTOR. `steadmd status DIR` "
                                     "lists the tasks and hosts.");
    return ask(words.word[0], json_pack("{s:s, s:s}", "command", "inject", "fault", words.word[1]), err);
}

enum exit_status command_migrate(int argc, char **argv, struct error *err)
{
    struct words words =
        parse_words(argc, argv, 3, 3, "DIR TASK HOST",
                    "Move one task of a live run to another host. `steadmd status DIR` lists both.");
    double task = 0;
    if (!read_whole_number(words.word[1], 0, INT_MAX, &task)) {
        error_set(err, "`%s` is not a task's id; ids count from 0", words.word[1]);
        return STATUS_BAD_INPUT;
    }
    return ask(words.word[0],
               json_pack("{s:s, s:i, s:s}", "command", "migrate", "task", (int)task, "host", words.word[2]),
               err);
}

enum exit_status command_add_host(int argc, char **argv, struct error *err)
{
    struct words words = parse_words(argc, argv, 1, MOST_WORDS, "DIR [HOSTFILE-LINE]",
                                     "Add a host to a live run, such as `node7 sp=2000`. Without a line, add "
                                     "one more local host.");
    /* The line need not be quoted. */
    char *line = words.count > 1 ? text_new("%s", words.word[1]) : NULL;
    for (int i = 2; i < words.count; i++) {
        char *longer = text_new("%s %s", line, words.word[i]);
        free(line);
        line = longer;
    }
    json_t *request = line != NULL ? json_pack("{s:s, s:s}", "command", "add-host", "line", line)
                                   : json_pack("{s:s}", "command", "add-host");
    free(line);
    return ask(words.word[0], request, err);
}

enum exit_status command_drain(int argc, char **argv, struct error *err)
{
    struct words words =
        parse_words(argc, argv, 2, 2, "DIR HOST",
                    "Move all work off a host of a live run, and release the host. No step is "
                    "repeated.");
    return ask(words.word[0], json_pack("{s:s, s:s}", "command", "drain", "host", words.word[1]), err);
}
