/* The definition of a trajectory of hard spheres. The next event is the one with the least (time, tie) among
 * all pairs and walls. Cells, lists, the filter, the calendar and the domains only find these events, so they
 * change no bit.
 *
 * The engine's units are the run's times powers of two, such that the largest diameter, the least mass and
 * its thermal speed are all near 1. */
#ifndef WORKER_SPHERES_RULES_H
#define WORKER_SPHERES_RULES_H

#include "common/atoms.h"
#include "common/job.h"
#include "worker/spheres/lanes.h"

/* Time is a count of these, so its precision never decays. */
#define TICK 0x1p-44
/* The clock goes back to 0 here, which keeps every age exact as a double. */
#define CLOCK_PERIOD (INT64_C(1) << 52)
#define NEVER INT64_MAX
#define FARTHEST_TICKS 0x1p61
/* A slower approach is no collision: rounding could repeat it at every tick, for ever. */
#define GRAZE 0x1p-36
/* Plus the axis. A pair's tie is the xor of its ids, so events with equal keys share no sphere. */
#define WALL_TIE 0x80000000U
#define SUM_UNIT 0x1p-36

/* As it was just after its last collision. */
struct sphere {
    alignas(32) double x[3];
    int64_t t;
    double v[3];
    uint32_t id;
    uint32_t species : 6;
    /* A domain's own notes, and no part of the state. */
    uint32_t shared : 1, copy : 1, version : 24;
};

struct rules {
    double edge[4], middle[4], inverse_period[4]; /* the last is 0 along an axis that is not periodic */
    bool walled[3], has_walls;
    /* A radius is its base times size + growth x time. */
    double size, growth;
    double mass[MAX_SPECIES];
    double share[MAX_SPECIES][MAX_SPECIES]; /* 2 m_b / (m_a + m_b) */
};

/* What a task adds up for the pressure, as integers of SUM_UNIT so that the order does not matter. */
enum sum {
    SUM_STRESS,         /* xx yy zz, then xy yz zx: the time integral of pressure x volume */
    SUM_WALLS = 6,      /* the momentum given to the two walls of each axis */
    SUM_COLLISIONS = 9, /* a plain count */
    SUM_COUNT,
};

/* A symmetric tensor: xx yy zz, and xy yz zx. */
struct stress {
    f64x4 diagonal, skew;
};

/* What a collision needs to know besides the two states. If the spheres are `alike` (one size, one mass, no
 * growth), the formulas lose terms that would change no bit. */
struct pairing {
    double reach; /* the sum of the base radii */
    bool alike;
};

INLINE f64x4 position_at(const struct sphere *s, int64_t t)
{
    return load3(s->x) + load3(s->v) * ((double)(t - s->t) * TICK);
}

INLINE f64x4 periods_in(const struct rules *rules, f64x4 r)
{
    return nearest_integers(r * load4(rules->inverse_period));
}

INLINE double size_at(const struct rules *rules, int64_t t)
{
    return rules->size + rules->growth * ((double)t * TICK);
}

/* Half the rate at which growth raises the square of the distance of contact. */
INLINE double swelling(const struct rules *rules, double reach, int64_t t)
{
    return reach * size_at(rules, t) * (reach * rules->growth);
}

/* Symmetric in a and b, and later than both last collisions. `now` only selects the periodic image.
 * Growth could also join a pair that recedes, but only by more than doubling their size, which it never does
 * before the clock is reset. */
INLINE int64_t pair_time(const struct rules *rules, const struct sphere *a, const struct sphere *b,
                         struct pairing pair, int64_t now)
{
    int64_t t = GREATER(a->t, b->t);
    f64x4 r = position_at(a, t) - position_at(b, t), w = load3(a->v) - load3(b->v);
    r -= load4(rules->edge) * periods_in(rules, r + w * ((double)(now - t) * TICK));
    double rw = dot(r, w), ww = dot(w, w), contact = pair.reach, slowest = -GRAZE * (1 + ww);
    if (!pair.alike) {
        contact *= size_at(rules, t);
        rw -= swelling(rules, pair.reach, t);
        ww -= pair.reach * rules->growth * (pair.reach * rules->growth);
    }
    double gap = dot(r, r) - contact * contact, discriminant = rw * rw - ww * gap;
    double ticks = gap / (sqrt(fabs(discriminant)) - rw) / TICK;
    int64_t hit = -(int64_t)((rw < slowest) & (discriminant > 0) & (ticks < FARTHEST_TICKS));
    int64_t wait = (int64_t)GREATER(LESSER(ticks, FARTHEST_TICKS), -1.0);
    return ((t + 1 + GREATER(wait, INT64_C(0))) & hit) | (NEVER & ~hit);
}

INLINE int64_t wall_time(const struct rules *rules, const struct sphere *s, double base_radius, int axis)
{
    double room = rules->edge[axis] / 2 - base_radius * size_at(rules, s->t), ticks = FARTHEST_TICKS;
    for (int side = -1; side <= 1; side += 2) {
        double approach = side * s->v[axis] + base_radius * rules->growth;
        if (approach > 0)
            ticks = LESSER((room - side * (s->x[axis] - rules->middle[axis])) / approach / TICK, ticks);
    }
    return ticks < FARTHEST_TICKS ? s->t + 1 + (int64_t)GREATER(ticks, 0.0) : NEVER;
}

INLINE void count_images(image3 image, f64x4 periods)
{
    for (int axis = 0; axis < 3; axis++)
        image[axis] = (int32_t)(image[axis] + (int64_t)periods[axis]);
}

/* The only place where a position wraps. */
INLINE void set_state(const struct rules *rules, struct sphere *s, image3 image, f64x4 x, f64x4 v, int64_t t)
{
    f64x4 periods = periods_in(rules, x - load4(rules->middle));
    if (UNLIKELY(any4(periods != 0))) {
        x -= load4(rules->edge) * periods;
        count_images(image, periods);
    }
    const uint64_t next_version = UINT64_C(1) << 40;
    *(i64x4 *)s->x = PERMUTE((i64x4)x, ((i64x4){t, t, t, t}), 0, 1, 2, 7);
    *(u64x4 *)s->v = PERMUTE((u64x4)v, *(u64x4 *)s->v + next_version, 0, 1, 2, 7);
}

INLINE struct stress outer_product(f64x4 a, f64x4 b)
{
    return (struct stress){a * b, a * PERMUTE(b, b, 1, 2, 0, 3)};
}

INLINE struct stress stress_sum(struct stress a, struct stress b)
{
    return (struct stress){a.diagonal + b.diagonal, a.skew + b.skew};
}

/* The kinetic part, from the sphere's last collision until t. */
INLINE struct stress flight_stress(const struct rules *rules, const struct sphere *s, int64_t t)
{
    f64x4 v = load3(s->v);
    return outer_product(v * (rules->mass[s->species] * ((double)(t - s->t) * TICK)), v);
}

/* Returns the virial and the two flights that end here. Symmetric in a and b. */
INLINE struct stress collide(const struct rules *rules, struct sphere *a, struct sphere *b, image3 image_a,
                             image3 image_b, struct pairing pair, int64_t t)
{
    f64x4 xa = position_at(a, t), xb = position_at(b, t), va = load3(a->v), vb = load3(b->v), r = xa - xb;
    r -= load4(rules->edge) * periods_in(rules, r);
    double rw = dot(r, va - vb), share_a = 1, share_b = 1, twice_reduced_mass = rules->mass[a->species];
    if (!pair.alike) {
        rw -= swelling(rules, pair.reach, t);
        share_a = rules->share[a->species][b->species];
        share_b = rules->share[b->species][a->species];
        twice_reduced_mass = LESSER(share_a * rules->mass[a->species], share_b * rules->mass[b->species]);
    }
    f64x4 kick = r * (rw / dot(r, r));
    struct stress flights = stress_sum(flight_stress(rules, a, t), flight_stress(rules, b, t));
    set_state(rules, a, image_a, xa, va - kick * share_a, t);
    set_state(rules, b, image_b, xb, vb + kick * share_b, t);
    return stress_sum(flights, outer_product(kick * -twice_reduced_mass, r));
}

/* Returns the momentum that the wall takes. */
INLINE double bounce(const struct rules *rules, struct sphere *s, image3 image, double base_radius, int axis,
                     int64_t t)
{
    f64x4 x = position_at(s, t), v = load3(s->v);
    double before = v[axis], swell = 2 * base_radius * rules->growth;
    v[axis] = (x[axis] > rules->middle[axis] ? -swell : swell) - before;
    set_state(rules, s, image, x, v, t);
    return rules->mass[s->species] * fabs(v[axis] - before);
}

INLINE __int128 sum_term(double value)
{
    double units = value / SUM_UNIT;
    return fabs(units) < 0x1p51 ? (int64_t)(units + ROUNDER - ROUNDER) : (__int128)rint(units);
}

INLINE void add_stress(__int128 *sums, struct stress stress)
{
    for (int k = 0; k < 3; k++) {
        sums[SUM_STRESS + k] += sum_term(stress.diagonal[k]);
        sums[SUM_STRESS + 3 + k] += sum_term(stress.skew[k]);
    }
}

#endif
