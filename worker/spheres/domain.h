/* The spheres that one task simulates, with the tables that find their events. It knows nothing of other
 * tasks, but can keep a log for halo.c.
 *
 * Tables are indexed by slot. Slot 0 is a dummy that hits nothing: it pads lists and means "no partner". */
#ifndef WORKER_SPHERES_DOMAIN_H
#define WORKER_SPHERES_DOMAIN_H

#include "common/report.h"
#include "worker/simd/targets.h"
#include "worker/spheres/calendar.h"
#include "worker/spheres/grid.h"
#include "worker/spheres/rules.h"

enum {
    LONGEST_LIST = 248, /* the filter keeps a place in the list in one byte */
    SHADOW_SHIFT = 20,  /* a shadow's clock counts 2^20 ticks */
};

/* How events are searched for. It is the same in all tasks, and changes no result. */
struct tuning {
    /* Fixed-point coordinates count 2^-32 of a period, so differences wrap to the nearest image. Between
     * walls the period is longer than the box. */
    double corner[4], to_fixed[4];
    float from_fixed[4];
    bool has_lists;      /* if not, every prediction searches the cells */
    bool alike;          /* see struct pairing */
    float skin, lead;    /* a shell's radius, and the part of it by which its centre is ahead of the sphere */
    float margin;        /* more than any rounding in the filter, as a length */
    double largest_size; /* of `rules`, until which all this holds */
    double diameter;     /* the largest, at that size */
    double free_path;    /* an estimate, between one sphere's collisions */
    struct grid_request grid;
};

/* A rough copy of a sphere, for the filter. */
struct shadow {
    alignas(32) uint32_t x[3];
    uint32_t clock;
    float v[3], radius;
};

struct sphere_plan {
    alignas(32) uint32_t centre[3]; /* of the shell that the sphere stays in; it decides the cell */
    int32_t partner;
    int64_t due;   /* nothing happens to the sphere before this, unless another sphere plans it */
    int64_t limit; /* the same, leaving `partner` out */
};

/* What an event reads of its own spheres. It lies together because in a large system the cost of a read is
 * mostly that of finding its page. */
struct record {
    struct sphere sphere;
    struct sphere_plan plan;
    int32_t list[]; /* the neighbours, which is a symmetric relation; `list_size` slots, padded with 0 */
};

/* Of the window that is being tried. */
struct window_log {
    struct sphere *before; /* each state that an event replaced */
    int32_t *slot;         /* whose it was */
    size_t length, room;
    /* The states that replaced them: [0] of own spheres that others hold too, and [1] of copies. */
    struct news {
        struct sphere *after;
        uint32_t *entry; /* in `before` */
        size_t length;
    } news[2];
    struct move {
        uint32_t centre[3];
        int32_t slot;
    } *moves; /* the new shells of own spheres */
    size_t move_count, move_room;
};

/* Why a domain stopped short. It stays so until it is built anew. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_CROWDED, /* a list would be too long */
    TROUBLE_RUNAWAY, /* growth has heated a sphere past `hottest` */
};

struct domain {
    int64_t now;
    int slots, slot_room;
    uint8_t *records;
    size_t record_size;
    struct shadow *shadow;
    double *radius; /* not touched if the spheres are alike */
    image3 *image;  /* right only for own spheres */
    uint8_t *cargo; /* the columns that are only carried along */
    size_t cargo_size;
    uint8_t *list_length;
    int list_size;
    struct tuning tuning;
    double common_radius; /* if the spheres are alike */
    double hottest;       /* m v^2 */
    bool prefetches, logs;
    enum trouble trouble;

    /* Of own spheres. Recent collisions wait in the narrow sums. */
    int64_t recent_diagonal[4], recent_skew[4], recent_collisions;
    int64_t plans, plans_due, paced_since; /* spheres planned since that time, and when to review the pace */
    double interval;                       /* between one sphere's plans */
    int64_t tally[TALLY_COUNT];
    __int128 sums[SUM_COUNT];

    const struct sphere_kernel *kernel;
    struct window_log log;
    struct grid grid;
    struct calendar calendar;
    struct rules rules;
};

/* What is compiled for each SIMD level. */
struct sphere_kernel {
    /* Gives every sphere a shell, a cell and a list. */
    void (*index)(struct domain *domain);
    /* Files every sphere in the calendar, which is empty. */
    void (*plan_all)(struct domain *domain);
    /* Handles the events before `end`. False if it stopped early: in trouble, or at `plans_due`. */
    bool (*run)(struct domain *domain, int64_t end);
    /* Indexes a sphere that is new, or whose state was replaced. It must then be planned. */
    void (*place)(struct domain *domain, int slot, bool is_new);
    void (*plan)(struct domain *domain, int slot);
    void (*unlink)(struct domain *domain, int slot);
};

SIMD_DECLARE(const struct sphere_kernel, sphere_kernel);

/* With no spheres. The caller sets `rules` and `tuning`, adds spheres, and calls domain_start. */
void domain_open(struct domain *domain, enum simd_level simd, size_t expected, size_t cargo_size);
void domain_close(struct domain *domain);
/* A slot that holds a dummy. May move the tables. */
int domain_new_slot(struct domain *domain);
void domain_clear_slot(struct domain *domain, int slot);
void domain_start(struct domain *domain);
/* After velocities, the clock or the growth have changed. */
void domain_replan(struct domain *domain);
/* Like the kernel's `run`, and brings `sums` up to date. It stops early every few events a sphere. */
bool domain_run(struct domain *domain, int64_t end);

/* For the kernel. */
void domain_widen_lists(struct domain *domain);
void domain_extend_log(struct domain *domain);
void domain_gather_sums(struct domain *domain);

/* Records move when a slot is added, and when any sphere takes a new shell. */
INLINE struct record *record_of(const struct domain *domain, size_t slot)
{
    return (struct record *)(domain->records + slot * domain->record_size);
}

INLINE struct sphere *sphere_of(const struct domain *domain, uint32_t slot)
{
    return &record_of(domain, slot)->sphere;
}

INLINE struct sphere_plan *plan_of(const struct domain *domain, uint32_t slot)
{
    return &record_of(domain, slot)->plan;
}

/* Every sphere, with the copies and the dummies of vacant slots. */
#define FOR_EACH_SPHERE(s, domain)                                                                  \
    for (struct sphere *s = sphere_of(domain, 1), *end_of_##s = sphere_of(domain, (domain)->slots); \
         s < end_of_##s; s = (struct sphere *)((uint8_t *)s + (domain)->record_size))

INLINE u32x4 to_fixed(const struct tuning *tuning, f64x4 displacement)
{
    u32x8 bits = (u32x8)(displacement * load4(tuning->to_fixed) + ROUNDER);
    return PERMUTE(bits, bits, 0, 2, 4, 6);
}

INLINE u32x4 fixed_position(const struct tuning *tuning, const struct sphere *s, int64_t t)
{
    return to_fixed(tuning, position_at(s, t) - load4(tuning->corner));
}

/* Since the tally was last cleared: a measure of how far the spheres have mixed. */
INLINE int64_t domain_moves(const struct domain *domain)
{
    return domain->tally[domain->tuning.has_lists ? TALLY_LIST_BUILDS : TALLY_CELL_CROSSINGS];
}

/* The base radius. `alike` is the tuning's, which the kernel knows as a constant. */
INLINE double radius_of(const struct domain *d, int i, bool alike)
{
    return alike ? d->common_radius : d->radius[i];
}

INLINE void set_radius(struct domain *domain, int slot, double radius)
{
    if (!domain->tuning.alike)
        domain->radius[slot] = radius;
}

INLINE bool is_dummy(const struct sphere *s)
{
    return s->id == 0;
}

#endif
