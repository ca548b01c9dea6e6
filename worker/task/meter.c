#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "worker/task/worker.h"

static const double ROUND_SECONDS = 0.25;
/* Past this, rounds get longer, so that the master's work stays the same. */
static const double MANY_TASKS = 32;

/* For which this process has wanted a core that another had; 0 if the kernel does not count that. */
static double seconds_queued(void)
{
    char text[80] = "", *after_cpu = text;
    FILE *file = fopen("/proc/self/schedstat", "re");
    if (file == NULL)
        return 0;
    if (fgets(text, sizeof text, file) != NULL)
        (void)strtod(text, &after_cpu);
    (void)fclose(file);
    return 1e-9 * strtod(after_cpu, NULL);
}

static struct clocks read_clocks(const struct worker *worker)
{
    return (struct clocks){clock_now(), clock_seconds(CLOCK_PROCESS_CPUTIME_ID), seconds_queued(),
                           mail_waits(worker->mail)};
}

void meter_restart(struct worker *worker)
{
    struct meter *meter = &worker->meter;
    meter->load = (struct load){.atoms = meter->load.atoms};
    meter->since = read_clocks(worker);
}

bool meter_is_due(const struct worker *worker)
{
    return clock_now() - worker->meter.since.now >=
           ROUND_SECONDS * fmax(1, team_size(worker->team) / MANY_TASKS);
}

void meter_report(struct worker *worker)
{
    struct meter *meter = &worker->meter;
    struct clocks since = meter->since, clocks = read_clocks(worker);
    meter->load.seconds = clocks.now - since.now;
    meter->load.cpu = clocks.cpu - since.cpu;
    /* Once its message has come, a task waits for its core and not for the others: that is its host's
     * slowness. */
    double asleep = fmax(0, meter->load.seconds - meter->load.cpu - (clocks.queued - since.queued));
    meter->load.waited =
        fmin(clocks.waits.seconds - since.waits.seconds, asleep + clocks.waits.spun - since.waits.spun);
    struct bytes *letter = link_letter(worker);
    put_bytes(letter, &meter->load, sizeof meter->load);
    put_bytes(letter, meter->tally, sizeof meter->tally);
    link_send(worker, TAG_LOAD);
    memset(meter->tally, 0, sizeof meter->tally);
    meter_restart(worker);
}
