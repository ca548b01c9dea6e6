#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "worker/task/worker.h"

static const double ROUND_SECONDS = 0.25;
/* Past this, rounds get longer, so that the master's work stays the same. */
static const double MANY_TASKS = 32;

void meter_restart(struct worker *worker)
{
    struct meter *meter = &worker->meter;
    meter->load = (struct load){.atoms = meter->load.atoms};
    meter->since = clock_now();
    meter->cpu_since = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    meter->waited_since = mail_seconds_waited(worker->mail);
}

bool meter_is_due(const struct worker *worker)
{
    return clock_now() - worker->meter.since >= ROUND_SECONDS * fmax(1, team_size(worker->team) / MANY_TASKS);
}

void meter_report(struct worker *worker)
{
    struct meter *meter = &worker->meter;
    meter->load.seconds = clock_now() - meter->since;
    meter->load.cpu = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - meter->cpu_since;
    meter->load.waited = mail_seconds_waited(worker->mail) - meter->waited_since;
    struct bytes *letter = link_letter(worker);
    put_bytes(letter, &meter->load, sizeof meter->load);
    put_bytes(letter, meter->tally, sizeof meter->tally);
    link_send(worker, TAG_LOAD);
    memset(meter->tally, 0, sizeof meter->tally);
    meter_restart(worker);
}
