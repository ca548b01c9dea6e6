/* From a run file to a job and its first atoms. Reads and validates everything, and writes nothing. */
#ifndef MASTER_INPUT_INPUT_H
#define MASTER_INPUT_INPUT_H

#include <stdio.h>

#include "common/atoms.h"
#include "common/state.h"

struct input {
    struct job job;
    struct state state;   /* at step 0, or for a branch at its checkpoint's step */
    struct columns atoms; /* in order of id */
    bool ids_are_rows;    /* they are 1 to the number of atoms */
    bool lacks_file;      /* the load failed because a file that the run file names is not there */
    char *notes;          /* lines for the user about what was assumed or changed; may be NULL */
};

/* On failure *out is empty, but for `lacks_file`. */
bool input_load(const char *run_file, struct input *out, struct error *err);
/* The same with the run file's text at hand. */
bool input_parse(const char *run_file, const void *text, size_t size, struct input *out, struct error *err);
void input_free(struct input *input);
/* What would run, in a few lines, without the notes. */
void input_describe(const struct input *input, FILE *out);

/* Whether a run of `old` that has reached `reached` can go on as `job` with no step done changing. If not,
 * the error names the difference. *same says that nothing is to come that `old` did not have. */
bool job_continues(const struct job *job, const struct job *old, const struct state *reached, bool *same,
                   struct error *err);

#endif
