/* The sizes of hard spheres. */
#include <math.h>

#include "common/maths.h"
#include "common/random.h"
#include "master/input/sample/sample.h"

/* A Gaussian that is cut at CUT deviations is left with CUT_DEVIATION of one. */
#define CUT 3.0
#define CUT_DEVIATION 0.9865783925581086
/* What the engine can take. */
#define WIDEST_SIZE_RATIO 100.0
#define WIDEST_MASS_RATIO 1e6

struct distribution {
    const struct node *given; /* the `diameter`, or NULL */
    double mean, width;       /* the second is the uncut Gaussian's deviation over the mean */
};

static struct distribution distribution_of(const struct loader *load, int species)
{
    const struct node *mean = species_setting(load, species, "diameter");
    const struct node *spread = species_setting(load, species, "polydispersity");
    return (struct distribution){.given = mean,
                                 .mean = mean != NULL ? mean->number : load->job->units == UNITS_LJ,
                                 .width = spread != NULL ? spread->number / CUT_DEVIATION : 0};
}

static bool draw(const struct loader *load, const struct distribution *sizes, int species, int32_t id,
                 double *out)
{
    const char *name = load->job->species[species].name;
    if (sizes->mean == 0)
        return refuse(load->source, "`%s` has no diameter; give it as `species: {%s: {diameter: ...}}`", name,
                      name);
    struct random_stream stream = random_stream(load->job->seed, RANDOM_DIAMETER, id, 0);
    double normal = 0;
    if (sizes->width > 0)
        do
            random_normals(&stream, &normal, 1);
        while (fabs(normal) > CUT);
    *out = sizes->mean * (1 + sizes->width * normal);
    return true;
}

bool diameter_of(const struct loader *load, int species, int32_t id, double *out)
{
    struct distribution sizes = distribution_of(load, species);
    return draw(load, &sizes, species, id, out);
}

bool diameters_set(struct loader *load)
{
    if (!job_has_hard_spheres(load->job)) {
        columns_remove(load->atoms, COLUMN_DIAMETER);
        return true;
    }
    struct distribution sizes[MAX_SPECIES];
    for (int s = 0; s < load->job->species_count; s++)
        sizes[s] = distribution_of(load, s);
    bool are_given = full_diameters(load) != NULL;
    columns_ensure(load->atoms, COLUMN_DIAMETER, TYPE_F64, 1);
    double *diameter = full_diameters(load);
    struct atom_view atoms = atoms_view(load->atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        const struct distribution *own = &sizes[atoms.species[i]];
        if (!are_given && !draw(load, own, atoms.species[i], atoms.id[i], &diameter[i]))
            return false;
        if (!(diameter[i] > 0))
            return refuse_atom(load, i, "sphere %d has a diameter of %g; it must be above 0", atoms.id[i],
                               diameter[i]);
        if (own->given != NULL && fabs(diameter[i] / own->mean - 1) > CUT * own->width + 1e-6)
            return refuse(own->given,
                          "`diameter` is %g, but sphere %d already has %.8g; remove `diameter` to use the "
                          "spheres as they are",
                          own->mean, atoms.id[i], diameter[i]);
    }
    return true;
}

double *full_diameters(const struct loader *load)
{
    double *diameter = columns_data(load->atoms, COLUMN_DIAMETER);
    double *full = columns_data(load->atoms, COLUMN_FULL_DIAMETER);
    return full != NULL && diameter[0] == 0 ? full : diameter;
}

struct sphere_sizes measure_spheres(const struct loader *load)
{
    const double *diameter = full_diameters(load);
    struct sphere_sizes sizes = {0};
    if (diameter == NULL)
        return sizes;
    bool flat = load->box->dimensions == 2;
    for (size_t i = 0; i < load->atoms->rows; i++) {
        sizes.largest = diameter[i] > sizes.largest ? diameter[i] : sizes.largest;
        sizes.volume += diameter[i] * diameter[i] * (flat ? 1 : diameter[i]);
    }
    sizes.volume *= flat ? PI / 4 : PI / 6;
    sizes.packing = box_volume(load->box) > 0 ? sizes.volume / box_volume(load->box) : 0;
    sizes.are_points = diameter != columns_data(load->atoms, COLUMN_DIAMETER);
    return sizes;
}

bool check_spheres(struct loader *load)
{
    struct job *job = load->job;
    const double *diameter = full_diameters(load);
    if (diameter == NULL)
        return true;
    struct atom_view atoms = atoms_view(load->atoms);
    double largest = measure_spheres(load).largest, heaviest = 0;
    for (int s = 0; s < job->species_count; s++)
        heaviest = fmax(heaviest, job->species[s].mass);
    for (size_t i = 0; i < atoms.count; i++) {
        if (diameter[i] * WIDEST_SIZE_RATIO < largest)
            return refuse_atom(load, i,
                               "sphere %d has a diameter of %g and the largest %g; their ratio must be "
                               "at most %g",
                               atoms.id[i], diameter[i], largest, WIDEST_SIZE_RATIO);
        if (job->species[atoms.species[i]].mass * WIDEST_MASS_RATIO < heaviest)
            return refuse(load->source, "the masses of hard spheres must be within a factor of %g",
                          WIDEST_MASS_RATIO);
    }
    job->potential.cutoff = largest;
    return true;
}
