/* What a stage writes. */
#include <string.h>

#include "common/analysis_payload.h"
#include "master/input/loader.h"

enum { RDF_DIAMETERS = 3 };

/* One kind of output, as the run and the stage give it. Either may be NULL. */
struct layers {
    const struct node *run, *stage;
};

static struct layers layers_of(const struct loader *load, const struct node *stage_node, const char *kind)
{
    return (struct layers){node_find(node_find(load->root, "output"), kind),
                           node_find(node_find(stage_node, "output"), kind)};
}

/* The stage's own value, else the run's, else the default. NULL leaves what the stage has. */
static const struct node *setting(struct layers layers, const char *key, bool is_set)
{
    const struct node *value = node_given(layers.stage, key);
    if (value == NULL)
        value = node_given(layers.run, key);
    if (value == NULL && !is_set)
        value = node_find(layers.stage != NULL ? layers.stage : layers.run, key);
    return value;
}

static int64_t integer_setting(struct layers layers, const char *key, bool is_set, int64_t present)
{
    const struct node *value = setting(layers, key, is_set);
    return value != NULL ? value->integer : present;
}

/* Returns whether it was on before, as in a stage that a branch takes over. Defaults then change nothing. */
static bool read_every(struct layers layers, int64_t *every)
{
    bool was_on = *every > 0;
    *every = integer_setting(layers, "every", was_on, *every);
    return was_on;
}

static bool read_trajectory(const struct loader *load, struct layers layers, struct output *output)
{
    bool was_on = read_every(layers, &output->trajectory.every);
    output->trajectory.format = integer_setting(layers, "format", was_on, output->trajectory.format);
    const struct node *include = setting(layers, "include", true);
    if (include != NULL)
        output->trajectory.content = 0;
    FOR_EACH (item, include) {
        unsigned bit = 1U << item->integer;
        output->trajectory.content |= bit;
        if (job_has_hard_spheres(load->job) && (bit & (FRAME_FORCES | FRAME_ENERGY | FRAME_STRESS)))
            return refuse(item, "hard spheres have no `%s` to write; remove it", item->text);
    }
    if (output->trajectory.format == FORMAT_DCD && (output->trajectory.content & ~FRAME_UNWRAPPED))
        return refuse(include != NULL ? include : setting(layers, "format", true),
                      "a DCD file holds only positions; use `format: xyz` or `dump`, or include no more than "
                      "`unwrapped`");
    return true;
}

static bool read_rdf(const struct loader *load, struct layers layers, struct output *output)
{
    const struct job *job = load->job;
    bool was_on = read_every(layers, &output->rdf.every);
    output->rdf.bins = (int)integer_setting(layers, "bins", was_on, output->rdf.bins);
    const struct node *max = setting(layers, "max", true);
    if (max != NULL)
        output->rdf.max = max->number;
    else if (!was_on)
        output->rdf.max = job->potential.cutoff * (job_has_hard_spheres(job) ? RDF_DIAMETERS : 1);
    return max == NULL || rdf_is_affordable(job, load->box, max->number) ||
           refuse(max, "a `max` of %g reaches too many periodic images of the box; lower it", max->number);
}

static bool read_profile(const struct loader *load, struct layers layers, struct output *output)
{
    bool was_on = read_every(layers, &output->profile.every);
    output->profile.bins = (int)integer_setting(layers, "bins", was_on, output->profile.bins);
    const struct node *axis = setting(layers, "axis", true);
    if (!was_on)
        output->profile.axis = load->box->dimensions - 1;
    return axis == NULL || read_axis(load, axis, axis->text, &output->profile.axis);
}

/* The settings of an output that is off must make no difference between two jobs. */
#define CLEAR_IF_OFF(part) ((part).every == 0 ? (void)memset(&(part), 0, sizeof(part)) : (void)0)

bool output_read(struct loader *load, const struct node *stage_node, struct stage *stage)
{
    struct output *output = &stage->output;
    read_every(layers_of(load, stage_node, "thermo"), &output->thermo.every);
    read_every(layers_of(load, stage_node, "msd"), &output->msd.every);
    read_every(layers_of(load, stage_node, "snapshot"), &output->snapshot.every);
    if (!read_trajectory(load, layers_of(load, stage_node, "trajectory"), output) ||
        !read_rdf(load, layers_of(load, stage_node, "rdf"), output) ||
        !read_profile(load, layers_of(load, stage_node, "profile"), output))
        return false;
    if (stage->type == STAGE_MINIMIZE || stage->type == STAGE_GROW)
        output->rdf.every = output->msd.every = output->profile.every = 0;
    CLEAR_IF_OFF(output->trajectory);
    CLEAR_IF_OFF(output->rdf);
    CLEAR_IF_OFF(output->profile);
    return true;
}
