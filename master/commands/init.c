#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/commands/commands.h"

/* Each text begins with a comment of one line that says what it is. */
static const struct example {
    const char *name, *text;
} examples[] = {
#include "examples.inc"
};

struct init_options {
    const struct example *example;
    const char *path;
};

static void list_examples(FILE *out)
{
    fputs("The examples are:\n", out);
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++)
        fprintf(out, "  %-21s%.*s\n", example->name, (int)strcspn(example->text, "\n") - 1,
                example->text + 1);
}

/* argp frees what this returns, unless it is `text`. */
static char *add_examples(int key, const char *text, void *input)
{
    (void)input;
    char *list = NULL;
    size_t size = 0;
    FILE *out = key == ARGP_KEY_HELP_EXTRA ? open_memstream(&list, &size) : NULL;
    if (out == NULL)
        return (char *)text;
    list_examples(out);
    fclose(out);
    return list;
}

static const struct example *find_example(const char *name)
{
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        size_t length = strlen(example->name);
        if (strncmp(name, example->name, length) == 0 &&
            (name[length] == '\0' || strcmp(name + length, ".yaml") == 0))
            return example;
    }
    return NULL;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct init_options *options = state->input;
    if (key == ARGP_KEY_ARG && state->arg_num == 0)
        options->example = find_example(argument);
    else if (key == ARGP_KEY_ARG && state->arg_num == 1)
        options->path = argument;
    else if (key != ARGP_KEY_NO_ARGS)
        return ARGP_ERR_UNKNOWN;
    if (options->example != NULL)
        return 0;
    if (argument != NULL)
        fprintf(stderr, "%s: there is no example `%s`. ", state->name, argument);
    else
        fprintf(stderr, "%s: name an example. ", state->name);
    list_examples(stderr);
    exit(STATUS_BAD_INPUT);
}

static enum exit_status write_example(const char *text, const char *path, struct error *err)
{
    FILE *file = fopen(path, "wxe");
    if (file == NULL) {
        if (errno == EEXIST)
            error_set(err, "%s is already there; name another file after the example, or remove it", path);
        else
            error_system(err, "cannot write %s", path);
        return STATUS_BAD_INPUT;
    }
    bool written = fputs(text, file) >= 0;
    if (fclose(file) != 0 || !written) {
        error_system(err, "cannot write %s", path);
        remove(path);
        return STATUS_FAILED;
    }
    printf("Wrote %s. Run it with: steadmd run %s\n", path, path);
    return STATUS_FINISHED;
}

enum exit_status command_init(int argc, char **argv, struct error *err)
{
    static const struct argp parser = {
        .help_filter = add_examples,
        .parser = parse_option,
        .args_doc = "EXAMPLE [FILE]",
        .doc = "Write a commented run file to start from, as EXAMPLE.yaml unless FILE is given. An existing "
               "file is never overwritten.",
    };
    struct init_options options = {0};
    if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
        return STATUS_BAD_INPUT;
    char *path =
        options.path != NULL ? text_new("%s", options.path) : text_new("%s.yaml", options.example->name);
    enum exit_status status = write_example(options.example->text, path, err);
    free(path);
    return status;
}
