#include "worker/spheres/domain.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/spheres/table.h"

enum {
    FIRST_LIST_SIZE = 24,
    FIRST_LOG_ROOM = 1024,
    SPHERES_IN_CACHE = 8000, /* with fewer, prefetching only costs time */
    /* The pace is reviewed after so many plans for each sphere, and so many more. */
    PLANS_A_REVIEW = 2,
    LEAST_PLANS_A_REVIEW = 20000,
};

uint8_t lanes_in_set[256][8];

__attribute__((constructor)) static void list_lanes_in_sets(void)
{
    for (int set = 0; set < 256; set++)
        for (int lane = 0, count = 0; lane < 8; lane++)
            if (set >> lane & 1)
                lanes_in_set[set][count++] = (uint8_t)lane;
}

static const struct sphere_kernel *const kernels[SIMD_COUNT] = SIMD_COPIES(sphere_kernel);

static void make_room(struct domain *domain, size_t slots)
{
    domain->slot_room = (int)slots;
    TABLE_GROW(domain->records, slots * domain->record_size);
    TABLE_GROW(domain->shadow, slots);
    TABLE_GROW(domain->radius, slots);
    TABLE_GROW(domain->image, slots);
    TABLE_GROW(domain->cargo, slots * domain->cargo_size);
    TABLE_GROW(domain->list_length, slots);
}

void domain_open(struct domain *domain, enum simd_level simd, size_t expected, size_t cargo_size)
{
    *domain = (struct domain){.kernel = kernels[simd],
                              .list_size = FIRST_LIST_SIZE,
                              .record_size = sizeof(struct record) + FIRST_LIST_SIZE * sizeof(int32_t),
                              .cargo_size = cargo_size,
                              .hottest = INFINITY};
    make_room(domain, expected + 1);
    domain_new_slot(domain);
}

void domain_close(struct domain *domain)
{
    const struct window_log *log = &domain->log;
    void *tables[] = {domain->records,    domain->shadow,      domain->radius,     domain->image,
                      domain->cargo,      domain->list_length, log->before,        log->slot,
                      log->news[0].after, log->news[0].entry,  log->news[1].after, log->news[1].entry};
    for (size_t k = 0; k < COUNT_OF(tables); k++)
        table_free(tables[k]);
    free(log->moves);
    grid_close(&domain->grid);
    calendar_free(&domain->calendar);
    *domain = (struct domain){0};
}

void domain_clear_slot(struct domain *domain, int slot)
{
    *sphere_of(domain, slot) =
        (struct sphere){.v = {NAN, NAN, NAN}, .copy = 1, .version = sphere_of(domain, slot)->version + 1};
    domain->shadow[slot] = (struct shadow){.radius = NAN};
    *plan_of(domain, slot) = (struct sphere_plan){.due = -1};
}

int domain_new_slot(struct domain *domain)
{
    if (domain->slots == domain->slot_room)
        make_room(domain, (size_t)domain->slots + domain->slots / 4 + 1);
    domain_clear_slot(domain, domain->slots);
    return domain->slots++;
}

static void begin_pacing(struct domain *domain)
{
    domain->plans = 0;
    domain->plans_due = (int64_t)PLANS_A_REVIEW * domain->slots + LEAST_PLANS_A_REVIEW;
    domain->paced_since = domain->now;
}

void domain_replan(struct domain *domain)
{
    calendar_reset(&domain->calendar, domain->now, domain->slots, domain->interval);
    int64_t plans = domain->plans;
    if (domain->trouble == TROUBLE_NONE)
        domain->kernel->plan_all(domain);
    domain->plans = plans;
}

void domain_start(struct domain *domain)
{
    domain->prefetches = domain->slots > SPHERES_IN_CACHE && domain->tuning.has_lists;
    grid_open(&domain->grid, &domain->tuning.grid);
    domain->kernel->index(domain);
    domain_replan(domain);
    begin_pacing(domain);
}

static void review_pace(struct domain *domain)
{
    double elapsed = (double)(domain->now - domain->paced_since + 1) * TICK;
    domain->interval = elapsed * domain->slots / (double)domain->plans;
    if (!calendar_suits(&domain->calendar, domain->slots, domain->interval))
        domain_replan(domain);
    begin_pacing(domain);
}

bool domain_run(struct domain *domain, int64_t end)
{
    bool arrived = domain->kernel->run(domain, end);
    domain_gather_sums(domain);
    if (domain->plans >= domain->plans_due)
        review_pace(domain);
    return arrived;
}

void domain_widen_lists(struct domain *domain)
{
    size_t old_size = domain->record_size, size = domain->record_size += sizeof(i32x8);
    domain->list_size += 8;
    TABLE_GROW(domain->records, domain->slot_room * size);
    for (size_t slot = domain->slots; slot-- > 0;) {
        uint8_t *record = memmove(domain->records + slot * size, domain->records + slot * old_size, old_size);
        memset(record + old_size, 0, size - old_size);
    }
}

void domain_extend_log(struct domain *domain)
{
    struct window_log *log = &domain->log;
    log->room = 2 * log->room + FIRST_LOG_ROOM;
    TABLE_GROW(log->before, log->room);
    TABLE_GROW(log->slot, log->room);
    for (size_t k = 0; k < COUNT_OF(log->news); k++) {
        TABLE_GROW(log->news[k].after, log->room);
        TABLE_GROW(log->news[k].entry, log->room);
    }
}

void domain_gather_sums(struct domain *domain)
{
    for (int k = 0; k < 3; k++) {
        domain->sums[SUM_STRESS + k] += domain->recent_diagonal[k];
        domain->sums[SUM_STRESS + 3 + k] += domain->recent_skew[k];
        domain->recent_diagonal[k] = domain->recent_skew[k] = 0;
    }
    domain->sums[SUM_COLLISIONS] += domain->recent_collisions;
    domain->recent_collisions = 0;
}
