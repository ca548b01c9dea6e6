/* Morse: E = d0 (x^2 - 2 x), with x = exp(-alpha (r - r0))
 *
 * The key is r in quanta, and 0 beyond the cutoff. */
#define FORCE_COEFFICIENTS 4

#include "common/maths.h"
#include "worker/potentials/pairs/pass.h"

enum { ALPHA = CUTOFF2 + 1, R0, D0, SHIFT };
enum { TO_FORCE };

/* Past these exponents a float would overflow, or a term is under one quantum. */
#define STEEPEST 24
#define FLATTEST (-40)

INLINE vec term_key(const struct pairing *pairing, vec r2)
{
    return where_below(r2, coefficient(pairing, CUTOFF2), vsqrt(vmax(r2, splat(1))));
}

INLINE struct term term_of(const struct pairing *pairing, vec r)
{
    const vec alpha = coefficient(pairing, ALPHA), depth = coefficient(pairing, D0), zero = {0};
    const vec exponent = (coefficient(pairing, R0) - r) * alpha;
    const vec x = vexp(vmax(vmin(exponent, splat(STEEPEST)), splat(FLATTEST))), scaled = depth * x;
    const vec force = where_below(zero, r, scaled * (alpha * pairing->constant[TO_FORCE]) * (x - 1));
    return (struct term){where_below(zero, r, force / r), vabs(force),
                         where_below(zero, r, vfma(scaled, x - 2, coefficient(pairing, SHIFT)))};
}

static void *open_morse(const struct job *job, struct domain *domain, struct error *err)
{
    (void)err;
    const int count = job->species_count;
    struct pair_scale scale = {0};
    for (int n = 0; n < count * count; n++) {
        const double d0 = fabs(pair_parameter(job, "d0", n / count, n % count));
        /* At alpha r0 = 6 it is much like Lennard-Jones. */
        scale.force = fmax(scale.force, d0 * pair_parameter(job, "alpha", n / count, n % count) / 6);
        scale.energy = fmax(scale.energy, d0);
    }
    struct pair_potential *self = pair_potential_new(job, domain, scale);
    const struct quanta quanta = domain->quanta;
    self->constant[TO_FORCE] = (real)(2 * quanta.length * quanta.force / quanta.energy);
    for (int n = 0; n < count * count; n++) {
        const int i = n / count, j = n % count;
        const double alpha = pair_parameter(job, "alpha", i, j), r0 = pair_parameter(job, "r0", i, j);
        const double depth = pair_parameter(job, "d0", i, j) * quanta.energy;
        const double at_cutoff = maths_exp(alpha * (r0 - pair_parameter(job, "cutoff", i, j)));
        self->coefficient[ALPHA][i][j] = (real)(alpha / quanta.length);
        self->coefficient[R0][i][j] = (real)(r0 * quanta.length);
        self->coefficient[D0][i][j] = (real)depth;
        if (job->potential.shift)
            self->coefficient[SHIFT][i][j] = (real)(depth * at_cutoff * (2 - at_cutoff));
    }
    return self;
}

const struct potential_kind KERNEL(morse) = {PAIR_POTENTIAL_KIND, .open = open_morse};
