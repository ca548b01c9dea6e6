#include "master/coordinator/audit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* Each run of a stretch opens the engines anew, which costs a few steps. */
static const double STRETCH_SECONDS = 0.5, FEWEST_STEPS = 50, MOST_STEPS = 20000, MOST_GROWTH = 8;

void audit_begin(struct audit *audit, int64_t step)
{
    audit->running = true;
    audit->start = step;
    audit->goal = step + (int64_t)fmax(FEWEST_STEPS, (double)audit->steps_next);
    audit->failed_host = NONE;
}

void audit_forget(struct audit *audit)
{
    for (struct audit_run *run = audit->runs; run < audit->runs + audit->run_count; run++) {
        free(run->trails);
        free(run->hosts);
    }
    audit->running = false;
    audit->attempts = audit->run_count = 0;
}

static void add_run(struct audit *audit, const struct bytes *trails, const int *hosts, int tasks)
{
    struct audit_run *run = &audit->runs[audit->run_count++];
    audit->attempts++;
    audit->tasks = tasks;
    run->length = trails[0].size / sizeof(uint64_t);
    run->trails = allocate(run->length * (size_t)tasks, sizeof *run->trails);
    run->hosts = allocate((size_t)tasks, sizeof *run->hosts);
    memcpy(run->hosts, hosts, (size_t)tasks * sizeof *hosts);
    for (int task = 0; task < tasks; task++) {
        struct reader in = reader_of(trails[task].data, trails[task].size);
        for (size_t at = 0; at < run->length; at++)
            run->trails[at * (size_t)tasks + (size_t)task] = (uint64_t)get_i64(&in);
    }
}

static uint64_t digest_at(const struct audit *audit, const struct audit_run *run, size_t at, int task)
{
    return at < run->length ? run->trails[at * (size_t)audit->tasks + (size_t)task] : 0;
}

/* SIZE_MAX if the whole system is the same after every step. */
static size_t first_difference(const struct audit *audit, const struct audit_run *a,
                               const struct audit_run *b)
{
    for (size_t at = 0; at < a->length || at < b->length; at++) {
        uint64_t difference = 0;
        for (int task = 0; task < audit->tasks; task++)
            difference += digest_at(audit, a, at, task) - digest_at(audit, b, at, task);
        if (difference != 0)
            return at;
    }
    return SIZE_MAX;
}

/* A host that always makes the same mistake agrees with itself. */
static bool are_independent(const struct audit *audit, const struct audit_run *a, const struct audit_run *b)
{
    for (int task = 0; task < audit->tasks; task++)
        if (a->hosts[task] != b->hosts[task])
            return true;
    for (int task = 0; task < audit->tasks; task++)
        if (a->hosts[task] != a->hosts[0])
            return false;
    return true;
}

/* The host that differs where two other runs agree, at the first step at which the runs part. */
static int outvoted_host(const struct audit *audit)
{
    const struct audit_run *runs = audit->runs, *end = runs + audit->run_count;
    size_t at = SIZE_MAX;
    for (const struct audit_run *run = runs + 1; run < end; run++) {
        size_t differs = first_difference(audit, runs, run);
        at = differs < at ? differs : at;
    }
    for (int task = 0; at != SIZE_MAX && task < audit->tasks; task++)
        for (const struct audit_run *a = runs; a < end; a++)
            for (const struct audit_run *b = a + 1; b < end; b++)
                for (const struct audit_run *odd = runs; odd < end; odd++)
                    if (digest_at(audit, a, at, task) == digest_at(audit, b, at, task) &&
                        digest_at(audit, a, at, task) != digest_at(audit, odd, at, task) &&
                        are_independent(audit, a, b))
                        return odd->hosts[task];
    return NONE;
}

struct finding audit_judge(struct audit *audit, const struct bytes *trails, const int *hosts, int tasks,
                           int64_t step, double seconds)
{
    add_run(audit, trails, hosts, tasks);
    const struct audit_run *last = &audit->runs[audit->run_count - 1];
    struct finding finding = {AUDIT_AGAIN, outvoted_host(audit)};
    for (const struct audit_run *run = audit->runs; run < last; run++)
        if (first_difference(audit, run, last) == SIZE_MAX && are_independent(audit, run, last))
            finding.outcome = AUDIT_PASSED;

    if (finding.outcome == AUDIT_PASSED) {
        double steps = (double)(step - audit->start);
        audit->steps_done += step - audit->start;
        audit->steps_next = (int64_t)fmin(MOST_STEPS, steps * fmin(MOST_GROWTH, STRETCH_SECONDS / seconds));
        if (finding.faulty_host == NONE)
            finding.faulty_host = audit->failed_host;
        audit_forget(audit);
    } else if (audit->run_count == MOST_AUDIT_RUNS) {
        finding.outcome = AUDIT_HOPELESS;
    }
    return finding;
}

bool audit_doubts_failure(struct audit *audit, int64_t step, int host)
{
    bool repeated = audit->failed_host != NONE && audit->failed_step == step;
    audit->failed_host = host;
    audit->failed_step = step;
    return !repeated && ++audit->attempts < MOST_AUDIT_RUNS;
}
