/* Tersoff's potential (Phys. Rev. B 37, 6991 and 39, 5566), in the general form of LAMMPS's files.
 *
 * E       = 1/2 sum_i sum_j fc(r_ij) [A exp(-lambda1 r_ij) - b_ij B exp(-lambda2 r_ij)]
 * b_ij    = (1 + (beta zeta_ij)^n)^(-1/2n)
 * zeta_ij = sum_k fc(r_ik) g(theta_ijk) exp((lambda3 (r_ij - r_ik))^m)
 * g       = gamma (1 + c^2/d^2 - c^2 / (d^2 + (cos theta - cos theta0)^2)) */
#include "common/maths.h"
#include "common/potential_tables.h"
#include "worker/potentials/manybody/three_body.h"

/* Entry [i][j][k] gives a term of zeta_ij; entry [i][j][j] also gives the bond ij. */
struct entry {
    bool cubic;
    real lambda3, gamma, gamma_c2_d2, d2, cosine, R, inner, outer, to_angle;
    real n, minus_half_over_n, beta, lambda1, lambda2, half_A, half_B;
};

struct tersoff {
    int species_count;
    struct entry entry[];
};

struct sloped {
    vec value, slope;
};

struct arm {
    vec zeta, zeta_slope; /* the second by the bond's own length */
    vec t, small;         /* on the way to b */
    struct sloped order;  /* b, and its slope by zeta */
    vec by_zeta;
};

/* The slopes of one term of zeta_ij: by the cosine, by r_ik and by r_ij. */
struct partial {
    vec by_cosine, by_other, by_own;
};

/* One star's scratch, and the entries of its centre. */
struct work {
    const struct star *star;
    struct bond *bond;
    const uint8_t *species;
    int bonds, species_count;
    const struct entry *entries;
    struct arm *arm;
    struct sloped *cut; /* fc(r_ik), by the species of j and by k */
    struct partial *partial;
};

INLINE const struct entry *entry_of(const struct work *w, int j, int k)
{
    return &w->entries[w->species[j] * w->species_count + w->species[k]];
}

INLINE struct sloped *cut_of(const struct work *w, int j, int k)
{
    return &w->cut[w->species[j] * w->bonds + k];
}

INLINE struct sloped cutoff_function(const struct entry *p, vec r)
{
    if (below(r, splat(p->inner)) == ALL_LANES)
        return (struct sloped){splat(1), splat(0)}; /* the same bits as below */
    vec sine, cosine;
    vsincos(vmax(vmin((r - p->R) * p->to_angle, splat(PI / 2)), splat(-PI / 2)), &sine, &cosine);
    const ivec inside = r<p->inner, outside = r> p->outer;
    /* Near the end 1 - sine cancels, and a zeta of 0 that has a slope gives a huge force. There the value
     * is cosine^2 / 4, which fades together with the slope. */
    const vec plain = vfma(sine, splat(-0.5), splat(0.5));
    const vec between = choose(plain < PICK(0x1p-15f, 0x1p-30), cosine * cosine * splat(0.25), plain);
    return (struct sloped){choose(inside, splat(1), choose(outside, splat(0), between)),
                           choose(inside | outside, splat(0), cosine * (-p->to_angle / 2))};
}

/* As gamma (1 + c^2/d^2 x^2 / (d^2 + x^2)): the published form cancels to nothing in float when c is 1e5. */
INLINE struct sloped angle_function(const struct entry *p, vec cosine)
{
    const vec x = cosine - p->cosine, inverse = 1 / vfma(x, x, splat(p->d2)),
              y = x * inverse * p->gamma_c2_d2;
    return (struct sloped){vfma(x, y, splat(p->gamma)), y * inverse * (2 * p->d2)};
}

INLINE struct sloped length_function(const struct entry *p, vec difference)
{
    const real limit = 69.0776; /* LAMMPS holds the exponential below 1e30 */
    if (p->lambda3 == 0)
        return (struct sloped){splat(1), splat(0)};
    vec x = difference * p->lambda3, slope = splat(p->lambda3);
    if (p->cubic) {
        slope = x * x * (3 * p->lambda3);
        x *= x * x;
    }
    const vec value = vexp(vmax(vmin(x, splat(limit)), splat(-limit)));
    return (struct sloped){value, value * slope};
}

/* The same for the opposite difference: m is odd, so it is the reciprocal. */
INLINE struct sloped length_function_back(const struct entry *p, struct sloped there)
{
    if (p->lambda3 == 0)
        return there;
    const vec value = 1 / there.value;
    return (struct sloped){value, there.slope * value * value};
}

INLINE void add_zeta_term(const struct work *w, int j, int k, struct sloped g, struct sloped e,
                          struct partial *partial, bool shared)
{
    const struct sloped fc = *cut_of(w, j, k);
    const vec fc_g = fc.value * g.value, by_length = fc_g * e.slope;
    w->arm[j].zeta = vfma(fc_g, e.value, w->arm[j].zeta);
    w->arm[j].zeta_slope += by_length;
    partial->by_cosine = fc.value * g.slope * e.value;
    partial->by_other = vfma(fc.slope * g.value, e.value, -by_length);
    if (shared)
        partial->by_own = by_length;
}

INLINE void sum_zetas(const struct work *w, bool shared)
{
    for (int j = 0; j < w->bonds; j++) {
        w->arm[j].zeta = w->arm[j].zeta_slope = splat(0);
        if (j == 0 || w->species[j] != w->species[j - 1])
            for (int k = 0; k < w->bonds; k++)
                *cut_of(w, j, k) = cutoff_function(entry_of(w, j, k), w->bond[k].r);
    }
    struct partial *partial = w->partial;
    for (int j = 0; j < w->bonds; j++)
        for (int k = j + 1; k < w->bonds; k++, partial += 2) {
            const struct entry *there = entry_of(w, j, k), *back = entry_of(w, k, j);
            const vec cosine = vdot(w->bond[j].direction, w->bond[k].direction);
            const vec difference = w->bond[j].r - w->bond[k].r;
            struct sloped g = angle_function(there, cosine), e = length_function(there, difference);
            add_zeta_term(w, j, k, g, e, partial, shared);
            if (back == there) {
                e = length_function_back(there, e);
            } else {
                g = angle_function(back, cosine);
                e = length_function(back, -difference);
            }
            add_zeta_term(w, k, j, g, e, partial + 1, shared);
        }
}

/* With t = n log(beta zeta), log(1 + e^t) is max(t, 0) + log(1 + e^-|t|), which cannot overflow. Short loops
 * let the processor overlap the bonds' long chains. */
INLINE void find_bond_orders(const struct work *w)
{
    struct arm *arm = w->arm;
    for (int j = 0; j < w->bonds; j++) {
        const struct entry *p = entry_of(w, j, j);
        arm[j].t = vlog(vmax(arm[j].zeta * p->beta, splat(PICK(1e-30, 1e-200)))) * p->n;
    }
    for (int j = 0; j < w->bonds; j++)
        arm[j].small = vexp(-vmin(vabs(arm[j].t), splat(PICK(40, 80))));
    for (int j = 0; j < w->bonds; j++) {
        const vec log_order =
            (vmax(arm[j].t, splat(0)) + vlog(1 + arm[j].small)) * entry_of(w, j, j)->minus_half_over_n;
        arm[j].order.value = vmax(log_order, splat(-80));
    }
    for (int j = 0; j < w->bonds; j++) {
        const vec order = vexp(arm[j].order.value), share = choose(arm[j].t > 0, splat(1), arm[j].small);
        arm[j].order = (struct sloped){
            order, order * share / ((1 + arm[j].small) * vmax(arm[j].zeta, splat(1e-20)) * -2)};
    }
}

INLINE vec decay(vec r, real rate)
{
    return vexp(vmax(r * -rate, splat(-80)));
}

INLINE vec add_bond_terms(const struct work *w, bool shared)
{
    vec energy = {0};
    for (int j = 0; j < w->bonds; j++) {
        const struct entry *p = entry_of(w, j, j);
        const struct sloped fc = *cut_of(w, j, j);
        struct arm *arm = &w->arm[j];
        const vec repulsion = decay(w->bond[j].r, p->lambda1) * p->half_A;
        const vec attraction = decay(w->bond[j].r, p->lambda2) * -p->half_B;
        const vec bound = arm->order.value * attraction, sum = repulsion + bound;
        const vec slope =
            vfma(fc.value, vfma(repulsion, splat(-p->lambda1), bound * -p->lambda2), fc.slope * sum);
        const vec by_zeta = fc.value * attraction * arm->order.slope;
        energy = vfma(fc.value, sum, energy);
        arm->by_zeta = by_zeta;
        w->bond[j].radial = vfma(by_zeta, arm->zeta_slope, slope);
        if (shared)
            share_pair_term(w->star, j, fc.value * sum, slope);
    }
    return energy;
}

INLINE void add_angle_terms(const struct work *w, bool shared)
{
    const struct partial *p = w->partial;
    for (int j = 0; j < w->bonds; j++) {
        struct bond own = w->bond[j];
        const vec of_j = w->arm[j].by_zeta;
        for (int k = j + 1; k < w->bonds; k++, p += 2) {
            const vec of_k = w->arm[k].by_zeta, by_cosine = vfma(of_j, p[0].by_cosine, of_k * p[1].by_cosine);
            own.radial = vfma(of_k, p[1].by_other, own.radial);
            w->bond[k].radial = vfma(of_j, p[0].by_other, w->bond[k].radial);
            add_angle(&own, &w->bond[k], by_cosine);
            if (shared)
                share_angle_term(w->star, j, k, splat(0), by_cosine,
                                 of_j * p[0].by_own + of_k * p[1].by_other,
                                 of_k * p[1].by_own + of_j * p[0].by_other);
        }
        w->bond[j].radial = own.radial;
        UNROLL for (int c = 0; c < 3; c++) w->bond[j].angular[c] = own.angular[c];
    }
}

INLINE vec add_terms(const struct tersoff *tersoff, const struct star *star, bool shared)
{
    const int n = tersoff->species_count;
    struct work w = {.star = star,
                     .bond = star->bond,
                     .species = star->bond_species,
                     .bonds = star->bonds,
                     .species_count = n,
                     .entries = tersoff->entry + star->species * n * n,
                     .arm = (struct arm *)star->scratch};
    w.cut = (struct sloped *)(w.arm + w.bonds);
    w.partial = (struct partial *)(w.cut + n * w.bonds);
    sum_zetas(&w, shared);
    find_bond_orders(&w);
    const vec energy = add_bond_terms(&w, shared);
    add_angle_terms(&w, shared);
    return energy;
}

static vec evaluate(const void *tersoff, const struct star *star)
{
    return UNLIKELY(star->share != NULL) ? add_terms(tersoff, star, true) : add_terms(tersoff, star, false);
}

/* Rounding lambda to float would cost 1e-6 of the energy. The factor before exp(-lambda r) undoes that at a
 * usual length of the bond. */
static real compensated(double factor, double lambda, const struct tersoff_entry *e)
{
    const volatile real rounded = (real)lambda; /* vectorisers have dropped a cast and back */
    return (real)(factor * (1 + (rounded - lambda) * 0.8 * e->R));
}

/* Numbers that an entry has no use for may be 0. */
static struct entry prepare(const struct tersoff_entry *e)
{
    const double d2 = e->c != 0 ? e->d * e->d : 1, n = e->n != 0 ? e->n : 1;
    return (struct entry){.cubic = e->m == 3,
                          .lambda3 = e->lambda3,
                          .gamma = e->gamma,
                          .gamma_c2_d2 = e->gamma * e->c * e->c / d2,
                          .d2 = d2,
                          .cosine = e->cos_theta0,
                          .R = e->R,
                          .inner = e->R - e->D,
                          .outer = e->R + e->D,
                          .to_angle = e->D != 0 ? PI / 2 / e->D : 0,
                          .n = n,
                          .minus_half_over_n = -0.5 / n,
                          .beta = e->beta,
                          .lambda1 = e->lambda1,
                          .lambda2 = e->lambda2,
                          .half_A = compensated(e->A / 2, e->lambda1, e),
                          .half_B = compensated(e->B / 2, e->lambda2, e)};
}

static void *open_tersoff(const struct job *job, struct domain *domain, struct error *err)
{
    (void)err;
    const int n = job->species_count;
    struct tersoff *tersoff = allocate(1, sizeof *tersoff + (size_t)n * n * n * sizeof(struct entry));
    struct three_body_model model = {
        .evaluate = evaluate,
        .parameters = tersoff,
        .scratch_by_bond = (sizeof(struct arm) + (size_t)n * sizeof(struct sloped)) / sizeof(vec),
        .scratch_by_angle = sizeof(struct partial) / sizeof(vec)};
    tersoff->species_count = n;
    for (int t = 0; t < n * n * n; t++) {
        const int i = t / n / n, j = t / n % n, k = t % n;
        const struct tersoff_entry *e = tersoff_entry_of(job, i, j, k);
        tersoff->entry[t] = prepare(e);
        model.cutoff[i][k] = fmax(model.cutoff[i][k], e->R + e->D);
    }
    return three_body_open(&model, job, domain);
}

const struct potential_kind KERNEL(tersoff) = {
    .arrangement = ARRANGE_ROWS,
    .shell = SHELL_FULL,
    .skin = 0.18,
    .open = open_tersoff,
    .close = three_body_close,
    .build = three_body_build,
    .compute = three_body_compute,
};
