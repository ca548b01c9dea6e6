/* The first velocities. */
#include <math.h>
#include <string.h>

#include "common/random.h"
#include "master/input/sample/sample.h"

void present_position(const struct box *box, struct atom_view atoms, const double *age, size_t row,
                      double out[3], int32_t image[3])
{
    for (int axis = 0; axis < 3; axis++)
        out[axis] = atoms.position[row][axis] + (age != NULL ? atoms.velocity[row][axis] * age[row] : 0);
    if (age != NULL)
        box_wrap(box, out, image);
}

/* New velocities begin from where the atoms are now. */
static void bring_to_present(struct loader *load)
{
    struct atom_view atoms = atoms_view(load->atoms);
    const double *age = columns_data(load->atoms, COLUMN_AGE);
    for (size_t i = 0; age != NULL && i < atoms.count; i++)
        present_position(load->box, atoms, age, i, atoms.position[i], atoms.image[i]);
    columns_remove(load->atoms, COLUMN_AGE);
}

static void draw_normals(const struct loader *load, struct atom_view atoms)
{
    struct random_stream streams[MOST_STREAMS];
    struct random_stream stream = random_stream(load->job->seed, RANDOM_VELOCITY, 0, load->input->state.step);
    for (size_t first = 0; first < atoms.count; first += MOST_STREAMS) {
        size_t count = atoms.count - first < MOST_STREAMS ? atoms.count - first : MOST_STREAMS;
        for (size_t i = 0; i < count; i++) {
            streams[i] = stream;
            streams[i].atom = (uint32_t)atoms.id[first + i];
        }
        random_normals_each(streams, count, (double *)(atoms.velocity + first), 3, load->box->dimensions);
    }
}

/* Gaussian, with no total momentum, and scaled to exactly the temperature. Rows are in order of id, which
 * fixes the order of the sums. */
static void draw_velocities(struct loader *load, double temperature)
{
    const struct job *job = load->job;
    const struct units *units = units_of(job->units);
    struct atom_view atoms = atoms_view(load->atoms);
    int dimensions = load->box->dimensions;
    double momentum[3] = {0}, total_mass = 0, twice_kinetic = 0;
    draw_normals(load, atoms);
    for (size_t i = 0; i < atoms.count; i++) {
        double mass = job->species[atoms.species[i]].mass, spread = 1 / sqrt(mass);
        for (int axis = 0; axis < dimensions; axis++) {
            atoms.velocity[i][axis] *= spread;
            momentum[axis] += mass * atoms.velocity[i][axis];
        }
        total_mass += mass;
    }
    for (int axis = 0; axis < dimensions; axis++) {
        double drift = momentum[axis] / total_mass;
        for (size_t i = 0; i < atoms.count; i++) {
            double velocity = atoms.velocity[i][axis] -= drift;
            twice_kinetic += job->species[atoms.species[i]].mass * velocity * velocity;
        }
    }
    double freedoms = (double)dimensions * (double)(atoms.count - 1);
    double scale = sqrt(freedoms * units->boltzmann * temperature / (twice_kinetic * units->mv2_energy));
    for (size_t i = 0; i < atoms.count; i++)
        for (int axis = 0; axis < dimensions; axis++)
            atoms.velocity[i][axis] *= scale;
}

/* Rescaling cannot set spheres moving that are all at rest. */
static bool check_motion(const struct loader *load)
{
    struct atom_view atoms = atoms_view(load->atoms);
    if (!job_has_hard_spheres(load->job))
        return true;
    for (size_t i = 0; i < atoms.count; i++)
        if (atoms.velocity[i][0] != 0 || atoms.velocity[i][1] != 0 || atoms.velocity[i][2] != 0)
            return true;
    const struct stage *first = &load->job->stages[0];
    return first->steps == 0 || first->thermostat == THERMOSTAT_REDRAW ||
           refuse(load->source,
                  "the spheres are all at rest, so nothing would happen; add `temperature` at the "
                  "top level of the run file");
}

bool velocities_set(struct loader *load)
{
    const struct node *temperature = node_find(load->root, "temperature");
    if (temperature != NULL) {
        struct atom_view atoms = atoms_view(load->atoms);
        if (atoms.count == 1 && temperature->number > 0)
            return refuse(temperature, "a single atom has no temperature; remove `temperature`");
        bring_to_present(load);
        memset(atoms.velocity, 0, atoms.count * sizeof *atoms.velocity);
        if (temperature->number > 0)
            draw_velocities(load, temperature->number);
    }
    return check_motion(load);
}
