/* Stillinger and Weber's potential (Phys. Rev. B 31, 5262).
 *
 * E = sum_pairs A epsilon (B (sigma/r)^p - (sigma/r)^q) exp(sigma / (r - a sigma))
 *   + sum_i sum_j<k lambda epsilon (cos theta_jik - cos theta0)^2 g(r_ij) g(r_ik)
 * g = exp(gamma sigma / (r - a sigma))
 *
 * Each end of a bond counts half of its pair term. */
#include "common/potential_tables.h"
#include "worker/potentials/manybody/three_body.h"

struct pair_term {
    real sigma, end, gamma_sigma, p, q, half_AB, half_A;
};

struct angle_term {
    real strength, cosine;
};

struct sw {
    struct pair_term pair[MAX_SPECIES][MAX_SPECIES];
    struct angle_term angle[MAX_SPECIES][MAX_SPECIES][MAX_SPECIES];
};

struct arm {
    vec g, log_slope; /* the second is g'/g */
    vec angles;       /* the energy of the angles that this bond is part of */
};

INLINE vec power(vec x, real exponent)
{
    if (exponent == 0)
        return splat(1);
    if (exponent == 4)
        return (x * x) * (x * x);
    return vexp(vmax(vmin(vlog(x) * exponent, splat(80)), splat(-80)));
}

/* exp for x <= 0, down to where products of two results are still normal numbers. Below that it is 0: its
 * slope's factor grows without bound at a bond's end, and would make a force of any floor. */
INLINE vec decay(vec x)
{
    const real least = PICK(-30, -80);
    return choose(x < least, splat(0), vexp(vmax(x, splat(least))));
}

INLINE vec add_pair_terms(const struct sw *sw, const struct star *star, struct arm *restrict arm, bool shared)
{
    struct bond *restrict bond = star->bond;
    const struct pair_term *terms = sw->pair[star->species];
    const uint8_t *species = star->bond_species;
    vec energy = {0};
    for (int j = 0, bonds = star->bonds; j < bonds; j++) {
        const struct pair_term *p = &terms[species[j]];
        /* Where gamma is 0 a bond reaches the very end, and rounding may take it past. */
        const vec to_end = 1 / vmin(bond[j].r - p->end, splat(-1e-9)), to_end2 = to_end * to_end;
        const vec x = bond[j].inverse * p->sigma, fade = decay(to_end * p->sigma);
        const vec repulsion = power(x, p->p) * p->half_AB, attraction = power(x, p->q) * p->half_A;
        const vec sum = repulsion - attraction;
        const vec slope = vfma(attraction, splat(p->q), repulsion * -p->p) * bond[j].inverse;
        bond[j].radial = vfma(sum * -p->sigma, to_end2, slope) * fade;
        energy = vfma(sum, fade, energy);
        arm[j] = (struct arm){decay(to_end * p->gamma_sigma), to_end2 * -p->gamma_sigma, splat(0)};
        if (shared)
            share_pair_term(star, j, sum * fade, bond[j].radial);
    }
    return energy;
}

INLINE vec add_terms(const struct sw *sw, const struct star *star, bool shared)
{
    struct arm *restrict arm = (struct arm *)star->scratch;
    struct bond *bond = star->bond;
    const uint8_t *species = star->bond_species;
    const struct angle_term(*terms)[MAX_SPECIES] = sw->angle[star->species];
    vec energy = add_pair_terms(sw, star, arm, shared);
    for (int j = 0, bonds = star->bonds; j < bonds; j++) {
        const struct angle_term *row = terms[species[j]];
        const vec g = arm[j].g;
        struct bond own = bond[j];
        vec sum = arm[j].angles;
        for (int k = j + 1; k < bonds; k++) {
            const struct angle_term *p = &row[species[k]];
            const vec x = vdot(own.direction, bond[k].direction) - p->cosine,
                      y = g * p->strength * arm[k].g * x;
            sum = vfma(x, y, sum);
            arm[k].angles = vfma(x, y, arm[k].angles);
            add_angle(&own, &bond[k], y + y);
            if (shared)
                share_angle_term(star, j, k, x * y, y + y, x * y * arm[j].log_slope,
                                 x * y * arm[k].log_slope);
        }
        energy = vfma(sum, splat(0.5), energy);
        bond[j].radial = vfma(sum, arm[j].log_slope, own.radial);
        UNROLL for (int c = 0; c < 3; c++) bond[j].angular[c] = own.angular[c];
    }
    return energy;
}

static vec evaluate(const void *sw, const struct star *star)
{
    return UNLIKELY(star->share != NULL) ? add_terms(sw, star, true) : add_terms(sw, star, false);
}

/* Where both exponentials are so small that the force is under one quantum. In silicon, ending there leaves
 * out most second neighbours. */
static double useful_cutoff(const struct sw_entry *e)
{
    const double exponent = PICK(22, 40);
    return fmax(0, fmin(sw_cutoff(e), e->sigma * (e->a - fmin(e->gamma, 1) / exponent)));
}

static void *open_sw(const struct job *job, struct domain *domain, struct error *err)
{
    (void)err;
    struct sw *sw = allocate(1, sizeof *sw);
    struct three_body_model model = {
        .evaluate = evaluate, .parameters = sw, .scratch_by_bond = sizeof(struct arm) / sizeof(vec)};
    for (int i = 0; i < job->species_count; i++)
        for (int j = 0; j < job->species_count; j++) {
            const struct sw_entry *e = sw_entry_of(job, i, j, j);
            const double half_A = e->A * e->epsilon / 2;
            sw->pair[i][j] = (struct pair_term){
                e->sigma, e->a * e->sigma, e->gamma * e->sigma, e->p, e->q, half_A * e->B, half_A};
            model.cutoff[i][j] = useful_cutoff(e);
            for (int k = 0; k < job->species_count; k++) {
                e = sw_entry_of(job, i, j, k);
                sw->angle[i][j][k] = (struct angle_term){e->lambda * e->epsilon, e->cos_theta0};
            }
        }
    return three_body_open(&model, job, domain);
}

const struct potential_kind KERNEL(sw) = {
    .arrangement = ARRANGE_ROWS,
    .shell = SHELL_FULL,
    .skin = 0.16,
    .open = open_sw,
    .close = three_body_close,
    .build = three_body_build,
    .compute = three_body_compute,
};
