#include "worker/spheres/halo.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "worker/spheres/members.h"
#include "worker/spheres/rows.h"
#include "worker/spheres/table.h"

/* An error travels inwards by a diameter with each collision of a chain, so a window is a small part of the
 * time between one sphere's collisions, and the halo is some diameters wide. */
#define SHORTEST_WINDOW 0.02
#define LONGEST_WINDOW 0.15
#define HALO_DIAMETERS 3.4
/* Shorter windows fall far less often, so one holds only enough of a task's collisions to pay for its
 * messages. */
#define COLLISIONS_IF_NEAR 2500.0
#define COLLISIONS_IF_FAR 25000.0
/* So many windows at the thermal speed cross the halo, which leaves room for the fastest sphere. */
#define WINDOWS_A_CROSSING 25.0
/* What a window that falls does to the halo's width and the next window's length, and how they recover. */
#define WIDENING 1.12
#define NARROWING 0.97
#define SHORTENING 0.5
#define LENGTHENING 1.05
/* The weight that the measured collision rate leaves to earlier windows. */
#define RATE_MEMORY 0.8

struct fix {
    int32_t slot;
    const void *state;
};

struct halo {
    double widening, shortening;
    double recent_collisions, recent_time; /* in the run's units */
    bool spans_network;
    bool has_fallen; /* since the last load */
    struct members members;
    struct bytes out[MAX_TASKS], in[MAX_TASKS]; /* by peer */
    /* By slot: a copy's history less its owner's, as sums of hashes. It is 0 between windows. */
    uint64_t *balance;
    struct fix *reports, *fixes; /* the owners' states, and those that mend wrong copies */
    size_t report_count, report_room, fix_count, fix_room;
    struct slot_list mended, arrivals;
};

struct halo *halo_new(void)
{
    struct halo *halo = allocate(1, sizeof *halo);
    halo->widening = halo->shortening = 1;
    return halo;
}

void sphere_halo_free(struct halo *halo)
{
    if (halo == NULL)
        return;
    members_free(&halo->members);
    for (int k = 0; k < MAX_TASKS; k++) {
        bytes_free(&halo->out[k]);
        bytes_free(&halo->in[k]);
    }
    table_free(halo->balance);
    free(halo->reports);
    free(halo->fixes);
    free(halo->mended.slot);
    free(halo->arrivals.slot);
    free(halo);
}

bool halo_deal(const struct sphere_system *system, const struct columns *guide, struct columns *atoms)
{
    vector3 *fractions = rows_fractions(system, guide);
    int32_t *owner = allocate(atoms->rows, sizeof *owner);
    for (size_t row = 0; row < atoms->rows; row++)
        owner[row] = layout_owner(system->setup->layout, fractions[row]);
    free(fractions);
    bool ok = team_deal(system->setup->team, atoms, owner);
    free(owner);
    return ok;
}

static bool exchange(struct halo *halo, struct team *team)
{
    const struct territory *territory = &halo->members.territory;
    for (int k = 0; k < territory->peer_count; k++) {
        team_send(team, territory->peer[k].task, halo->out[k].data, halo->out[k].size);
        halo->out[k].size = 0;
    }
    for (int k = 0; k < territory->peer_count; k++) {
        struct reader message;
        if (!team_receive(team, territory->peer[k].task, &message))
            return false;
        halo->in[k].size = 0;
        put_bytes(&halo->in[k], message.at, message.left);
    }
    return true;
}

bool halo_fill(struct sphere_system *system)
{
    struct halo *halo = system->halo;
    struct members *members = &halo->members;
    struct tuning *tuning = &system->domain.tuning;
    if (!halo->has_fallen)
        halo->widening = fmax(halo->widening * NARROWING, 1);
    halo->has_fallen = false;
    /* A sphere is reassigned only when it changes shell, and the next shell must still be covered. */
    double least = 0.6 * tuning->diameter + 4 * (tuning->skin + tuning->margin);
    members_free(members);
    table_free(halo->balance);
    halo->balance = NULL;
    territory_survey(&members->territory, system,
                     fmax(HALO_DIAMETERS * tuning->diameter, least) * halo->widening);
    territory_narrow_grid(&members->territory, &tuning->grid);
    members_assign_all(members, system, halo->out);
    if (!exchange(halo, system->setup->team))
        return false;
    for (int k = 0; k < members->territory.peer_count; k++) {
        members_apply(members, system, reader_of(halo->in[k].data, halo->in[k].size), &halo->arrivals);
        bytes_free(&halo->in[k]);
        bytes_free(&halo->out[k]);
    }
    halo->arrivals.count = 0;
    system->domain.logs = true;
    return true;
}

/* A message is a count of states, the states, and transfers. */
static void write_news(struct halo *halo, const struct window_log *log)
{
    const struct territory *territory = &halo->members.territory;
    const struct news *news = &log->news[0];
    for (int k = 0; k < territory->peer_count; k++) {
        struct bytes *out = &halo->out[k];
        int64_t count = 0;
        put_i64(out, count);
        for (size_t n = 0; n < news->length; n++)
            if (territory->peer_count == 1 ||
                holds(territory, &territory->peer[k], halo->members.anchor[log->slot[news->entry[n]]])) {
                put_bytes(out, &news->after[n], sizeof *news->after);
                count++;
            }
        memcpy(out->data, &count, sizeof count);
    }
}

static struct reader read_news(const struct bytes *message, struct reader *transfers)
{
    *transfers = reader_of(message->data, message->size);
    size_t size = (size_t)get_i64(transfers) * sizeof(struct sphere);
    const void *states = get_span(transfers, size);
    REQUIRE(!transfers->failed);
    return reader_of(states, size);
}

static uint64_t hash_state(const void *state)
{
    uint64_t words[offsetof(struct sphere, id) / sizeof(uint64_t)], hash = 0;
    memcpy(words, state, sizeof words);
    UNROLL
    for (size_t k = 0; k < COUNT_OF(words); k++) {
        hash = (hash + words[k]) * UINT64_C(0xbf58476d1ce4e5b9);
        hash ^= hash >> 29;
    }
    hash *= UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 32;
}

static void compare_histories(struct halo *halo, const struct domain *domain)
{
    const struct window_log *log = &domain->log;
    const struct news *news = &log->news[1];
    TABLE_GROW(halo->balance, domain->slot_room);
    for (size_t n = 0; n < news->length; n++)
        halo->balance[log->slot[news->entry[n]]] += hash_state(&news->after[n]);
    halo->report_count = 0;
    for (int k = 0; k < halo->members.territory.peer_count; k++) {
        struct reader transfers, states = read_news(&halo->in[k], &transfers);
        GROW(halo->reports, halo->report_room, halo->report_count + states.left / sizeof(struct sphere));
        for (const uint8_t *state = states.at; state < states.at + states.left;
             state += sizeof(struct sphere)) {
            uint32_t id;
            memcpy(&id, state + offsetof(struct sphere, id), sizeof id);
            halo->reports[halo->report_count++] =
                (struct fix){directory_find(&halo->members.copies, id), state};
        }
    }
    for (const struct fix *report = halo->reports; report < halo->reports + halo->report_count; report++) {
        REQUIRE(report->slot != 0);
        halo->balance[report->slot] -= hash_state(report->state);
    }
}

/* Whether a sphere that kept this state to the end of the window could have touched the brick during it. */
static bool may_touch(const struct halo *halo, const struct domain *domain, const void *state, int64_t start)
{
    struct sphere s;
    uint32_t x[4];
    memcpy(&s, state, sizeof s);
    int64_t from = GREATER(s.t, start);
    *(u32x4 *)x = fixed_position(&domain->tuning, &s, from);
    double flight = sqrt(dot(load3(s.v), load3(s.v))) * (double)(domain->now - from) * TICK;
    return !(outside(&halo->members.territory, &halo->members.territory.own, x) >
             domain->tuning.diameter / 2 + flight + domain->tuning.margin);
}

/* Lists the states that mend wrong copies: back to the window's start, and then on as the owner says. */
static bool brick_is_untouched(struct halo *halo, const struct domain *domain, int64_t start)
{
    const struct window_log *log = &domain->log;
    const struct news *news = &log->news[1];
    GROW(halo->fixes, halo->fix_room, news->length + halo->report_count);
    halo->fix_count = 0;
    for (size_t n = news->length; n-- > 0;) {
        struct fix fix = {log->slot[news->entry[n]], &log->before[news->entry[n]]};
        if (halo->balance[fix.slot] == 0)
            continue;
        if (may_touch(halo, domain, fix.state, start) || may_touch(halo, domain, &news->after[n], start))
            return false;
        halo->fixes[halo->fix_count++] = fix;
    }
    for (const struct fix *report = halo->reports; report < halo->reports + halo->report_count; report++) {
        if (halo->balance[report->slot] == 0)
            continue;
        if (may_touch(halo, domain, report->state, start) ||
            may_touch(halo, domain, sphere_of(domain, report->slot), start))
            return false;
        halo->fixes[halo->fix_count++] = *report;
    }
    return true;
}

static void undo_window(struct domain *domain, int64_t start)
{
    const struct window_log *log = &domain->log;
    for (size_t entry = log->length; entry-- > 0;) {
        const struct sphere *before = &log->before[entry];
        struct sphere *s = sphere_of(domain, log->slot[entry]);
        count_images(domain->image[log->slot[entry]],
                     periods_in(&domain->rules, load3(s->x) - position_at(before, s->t)));
        *s = *before;
    }
    domain->now = start;
}

/* Spheres are planned only once every state is right. */
static void commit_window(struct sphere_system *system)
{
    struct halo *halo = system->halo;
    struct domain *domain = &system->domain;
    halo->mended.count = halo->arrivals.count = 0;
    for (const struct fix *fix = halo->fixes; fix < halo->fixes + halo->fix_count; fix++) {
        memcpy(sphere_of(domain, fix->slot), fix->state, offsetof(struct sphere, id));
        if (halo->balance[fix->slot] != 0) {
            halo->balance[fix->slot] = 0;
            sphere_of(domain, fix->slot)->version++;
            slot_list_add(&halo->mended, fix->slot);
        }
    }
    for (size_t k = 0; k < halo->mended.count; k++)
        domain->kernel->place(domain, halo->mended.slot[k], false);
    const struct bytes *own = &halo->members.own_transfers;
    members_apply(&halo->members, system, reader_of(own->data, own->size), &halo->arrivals);
    for (int k = 0; k < halo->members.territory.peer_count; k++) {
        struct reader transfers;
        read_news(&halo->in[k], &transfers);
        members_apply(&halo->members, system, transfers, &halo->arrivals);
    }
    for (size_t k = 0; k < halo->arrivals.count; k++) {
        domain->kernel->place(domain, halo->arrivals.slot[k], true);
        slot_list_add(&halo->mended, halo->arrivals.slot[k]);
    }
    for (size_t k = 0; k < halo->mended.count; k++)
        if (!is_dummy(sphere_of(domain, halo->mended.slot[k])))
            domain->kernel->plan(domain, halo->mended.slot[k]);
    struct window_log *log = &domain->log;
    log->length = log->news[0].length = log->news[1].length = log->move_count = 0;
}

static int64_t window_ticks(const struct sphere_system *system)
{
    const struct halo *halo = system->halo;
    double spheres = (double)system->setup->job->atom_count;
    double free_time = system->domain.tuning.free_path / system->speed;
    /* A measured lull is not trusted: a lattice has no collisions at first, and then all at once. */
    if (halo->recent_collisions > 0)
        free_time =
            fmin(free_time, spheres * halo->recent_time / time_unit(system) / (2 * halo->recent_collisions));
    double crossing = halo->members.territory.width / halo->widening / system->speed;
    double wanted =
        (halo->spans_network ? COLLISIONS_IF_FAR : COLLISIONS_IF_NEAR) * team_size(system->setup->team);
    double free_times = fmin(fmax(2 * wanted / spheres, SHORTEST_WINDOW), LONGEST_WINDOW);
    double length = fmin(free_times * free_time, crossing / WINDOWS_A_CROSSING) * halo->shortening;
    return (int64_t)fmin(length / TICK, (double)CLOCK_PERIOD) + 1;
}

static void learn(struct sphere_system *system, const struct window_verdict *verdict, double collisions,
                  int64_t ticks)
{
    struct halo *halo = system->halo;
    if (verdict->stands) {
        halo->shortening = fmin(halo->shortening * LENGTHENING, 1);
        halo->recent_collisions = halo->recent_collisions * RATE_MEMORY + collisions;
        halo->recent_time = halo->recent_time * RATE_MEMORY + (double)ticks * TICK * time_unit(system);
    } else if (verdict->trouble == TROUBLE_NONE) {
        halo->shortening *= SHORTENING;
        halo->widening *= WIDENING;
        halo->has_fallen = true;
    }
    if (team_self(system->setup->team) == 0) {
        system->domain.tally[TALLY_WINDOWS]++;
        system->domain.tally[TALLY_WINDOWS_REDONE] += !verdict->stands;
    }
}

bool halo_run_window(struct sphere_system *system, int64_t end, struct window_verdict *verdict)
{
    struct halo *halo = system->halo;
    struct domain *domain = &system->domain;
    int64_t start = domain->now, windows = (end - start) / window_ticks(system) + 1;
    int64_t ticks = (end - start + windows - 1) / windows;
    __int128 old_sums[SUM_COUNT];
    memcpy(old_sums, domain->sums, sizeof old_sums);
    while (!domain_run(domain, start + ticks) && domain->trouble == TROUBLE_NONE)
        continue;

    write_news(halo, &domain->log);
    bool stands = domain->trouble == TROUBLE_NONE && members_reassign(&halo->members, system, halo->out);
    if (!exchange(halo, system->setup->team))
        return false;
    compare_histories(halo, domain);
    stands = stands && brick_is_untouched(halo, domain, start);

    struct team *team = system->setup->team;
    int64_t worst[] = {!stands, domain->trouble, team_self(team) != 0 && !team_is_near(team, 0)};
    __int128 totals[] = {domain->sums[SUM_COLLISIONS] - old_sums[SUM_COLLISIONS], domain_moves(domain)};
    if (!team_reduce(team, (struct reduction){worst, COUNT_OF(worst), totals, COUNT_OF(totals)}))
        return false;
    *verdict = (struct window_verdict){!worst[0], (enum trouble)worst[1], (int64_t)totals[1]};
    halo->spans_network = worst[2];
    learn(system, verdict, (double)totals[0], ticks);
    if (verdict->stands) {
        commit_window(system);
    } else {
        undo_window(domain, start);
        memcpy(domain->sums, old_sums, sizeof old_sums);
    }
    return true;
}
