#include "tests/support/run_file.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "tests/support/files.h"

static const char *const argon[] = {
    "units: lj\n",
    "atoms: {lattice: fcc, cells: 3, density: 0.8, species: Ar}\n",
    (LJ_OF(LJ_PAIR("Ar-Ar"))),
    "temperature: 1\n",
    "stages: [{type: nve, steps: 100}]\n",
};

static bool is_changed(const char *changes, const char *line)
{
    size_t length = strcspn(line, ":") + 1;
    for (const char *at = changes; at != NULL; at = strchr(at, '\n')) {
        at += *at == '\n';
        if (strncmp(at + (strncmp(at, "# ", 2) == 0 ? 2 : 0), line, length) == 0)
            return true;
    }
    return false;
}

bool try_run_file(const char *changes, struct input *out, struct error *err)
{
    char *text = text_new("%s\n", changes);
    for (size_t i = 0; i < COUNT_OF(argon); i++) {
        char *longer = text_new("%s%s", text, is_changed(changes, argon[i]) ? "" : argon[i]);
        free(text);
        text = longer;
    }
    bool ok = input_load(scratch_file("run.yaml", text), out, err);
    free(text);
    return ok;
}

struct input load_run_file(const char *changes)
{
    struct input input;
    struct error err;
    ck_assert_msg(try_run_file(changes, &input, &err), "%s", err.text);
    return input;
}
