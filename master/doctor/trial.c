#include "master/doctor/trial.h"

#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/machine.h"
#include "common/memory.h"
#include "common/scratch.h"

static const char RUN_FILE[] =
    "units: lj\n"
    "seed: 1\n"
    "atoms: {lattice: fcc, cells: [8, 8, 8], density: 0.8442, species: Ar}\n"
    "species: {Ar: {mass: 1.0}}\n"
    "potential: {type: lj, cutoff: 2.5, pairs: {Ar-Ar: {epsilon: 1.0, sigma: 1.0}}}\n"
    "temperature: 1.44\n"
    "timestep: 0.005\n"
    "stages: [{type: nve, steps: 50}]\n";

static bool succeeds(char **command)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv(command[0], command);
        _exit(STATUS_FAILED);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Gives the run's summary, or NULL. */
static json_t *run(char *run_file, const char *out_name, const char *hostfile, int tasks)
{
    char *program = own_program(), *out = text_new("%s.%s", run_file, out_name),
         *count = text_new("%d", tasks);
    char *command[] = {program,
                       "run",
                       run_file,
                       "--out",
                       out,
                       "--tasks",
                       count,
                       "--balance",
                       "off",
                       "--quiet",
                       "--max-time",
                       "60",
                       hostfile != NULL ? "--hostfile" : NULL,
                       (char *)hostfile,
                       NULL};
    char *path = text_new("%s/summary.json", out);
    json_t *summary = succeeds(command) ? json_load_file(path, 0, NULL) : NULL;
    free(path);
    free(count);
    free(out);
    free(program);
    return summary;
}

static bool compare_runs(char *run_file, const char *hostfile, int tasks, struct error *err)
{
    json_t *alone = run(run_file, "alone", NULL, 1), *together = run(run_file, "together", hostfile, tasks);
    bool ok = false;
    if (alone == NULL || together == NULL)
        error_set(err, "it has not finished");
    else if (json_integer_value(json_object_get(together, "recoveries")) != 0)
        error_set(err, "it had to recover from a fault; " FIREWALL_REMEDY);
    else if (!json_equal(json_object_get(alone, "digest"), json_object_get(together, "digest")))
        error_set(err, "its result differs from one task's; a run with `--verify 1` names the faulty host");
    else
        ok = true;
    json_decref(alone);
    json_decref(together);
    return ok;
}

bool trial_run(const char *hostfile, int tasks, struct error *err)
{
    char *folder = scratch_folder_new(err);
    if (folder == NULL)
        return false;
    char *run_file = text_new("%s/trial.yaml", folder);
    FILE *file = fopen(run_file, "we");
    bool written = file != NULL && fputs(RUN_FILE, file) >= 0;
    written = file != NULL && fclose(file) == 0 && written;
    bool ok = written ? compare_runs(run_file, hostfile, tasks, err)
                      : error_system(err, "cannot write %s", run_file);
    free(run_file);
    scratch_folder_remove(folder);
    return ok;
}
