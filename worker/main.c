#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "config.h"
#include "worker/sentinel/modes.h"

static const struct mode {
    const char *name;
    void (*function)(char **arguments);
    int least_arguments;
} modes[] = {
    {"keeper", be_keeper, 0},     /* [PVMD] */
    {"errand", be_errand, 7},     /* MASTER TICKET private|attached SIMD HOST HOSTFILE-LINE PROGRAM... */
    {"sentinel", be_sentinel, 4}, /* MASTER TICKET private|attached SIMD */
    {"task", be_task, 6},         /* MASTER TICKET SENTINEL BOARD SLOT SIMD */
};

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (const struct mode *mode = modes; mode < modes + COUNT_OF(modes); mode++)
        if (strcmp(word, mode->name) == 0 && argc - 2 >= mode->least_arguments)
            mode->function(argv + 2);
    if (strcmp(word, "--version") == 0) {
        printf(WORKER_PROGRAM " " PACKAGE_VERSION " (protocol %d, numerics %d)\n", PROTOCOL_VERSION,
               NUMERICS_VERSION);
        return STATUS_FINISHED;
    }
    bool asked = strcmp(word, "--help") == 0;
    fputs("Usage: " WORKER_PROGRAM " --version\n"
          "`steadmd run` starts this program on each host. There is no need to run it yourself.\n",
          asked ? stdout : stderr);
    return asked ? STATUS_FINISHED : STATUS_BAD_INPUT;
}
