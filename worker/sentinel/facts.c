#include "worker/sentinel/facts.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/clock.h"
#include "common/memory.h"

enum { MOST_CORES = 8192, PACE_TRIALS = 12, PACE_VALUES = 256, PACE_ROUNDS = 120 };

/* The first line that begins with `prefix`, less that prefix; "" if there is none. */
static void read_line(const char *path, const char *prefix, char *line, size_t size)
{
    FILE *file = fopen(path, "re");
    size_t skip = strlen(prefix);
    bool found = false;
    while (file != NULL && !found && fgets(line, (int)size, file) != NULL)
        found = strncmp(line, prefix, skip) == 0;
    if (file != NULL)
        fclose(file);
    size_t length = found ? strcspn(line + skip, "\n") : 0;
    memmove(line, line + skip, length);
    line[length] = '\0';
}

/* A container may see every core and yet be allowed the time of a few, by its control group or one above. */
static double cores_allowed(void)
{
    char group[4096], limit[64];
    double least = INFINITY;
    read_line("/proc/self/cgroup", "0::", group, sizeof group);
    for (char *end = group + strlen(group); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = text_new("/sys/fs/cgroup%s/cpu.max", group), *rest = NULL;
        read_line(path, "", limit, sizeof limit);
        free(path);
        double quota = strtod(limit, &rest), period = strtod(rest, NULL);
        if (quota > 0 && period > 0)
            least = fmin(least, quota / period);
    }
    return least;
}

/* The best of several short trials, since a trial that shared the core says nothing about it. */
static double measure_pace(void)
{
    static volatile float values[PACE_VALUES];
    double best = INFINITY;
    for (int trial = 0; trial < PACE_TRIALS; trial++) {
        double start = clock_now();
        for (int round = 0; round < PACE_ROUNDS; round++)
            for (int i = 0; i < PACE_VALUES; i++) {
                float inverse = 1 / (values[i] + 2), cube = inverse * inverse * inverse;
                values[i] = cube * (cube + 0.5F) * inverse;
            }
        best = fmin(best, clock_now() - start);
    }
    return 1e-9 * PACE_ROUNDS * PACE_VALUES / fmax(best, 1e-6);
}

struct host_facts measure_host(void)
{
    struct {
        cpu_set_t cores[MOST_CORES / CPU_SETSIZE];
        char boot[64];
    } identity;
    memset(&identity, 0, sizeof identity);
    sched_getaffinity(0, sizeof identity.cores, identity.cores);
    read_line("/proc/sys/kernel/random/boot_id", "", identity.boot, sizeof identity.boot);
    double cores = fmin(CPU_COUNT_S(sizeof identity.cores, identity.cores), round(cores_allowed()));
    return (struct host_facts){.machine = XXH3_64bits(&identity, sizeof identity),
                               .cores = (int)fmax(1, cores),
                               .simd = simd_widest(),
                               .pace = measure_pace()};
}
