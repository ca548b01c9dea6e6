#include "master/view/web/resources.h"

#include <pthread.h>

#include "common/memory.h"
#include "master/control/client.h"
#include "master/control/fields.h"
#include "master/store/checkpoint.h"
#include "master/view/data/excerpt.h"
#include "master/view/data/frames.h"
#include "master/view/web/guard.h"

enum { PLOT_BYTES = 400 << 10, TABLE_BYTES = 4 << 20, EVENT_BYTES = 1 << 20 };

typedef bool getter(const struct resource *resource, const struct question *question, struct bytes *out,
                    struct error *err);

struct resource {
    const char *name;
    getter *get;
    int64_t budget;
    frame_reader *read_frame;
};

static getter get_status, get_about, get_atoms, get_rows, get_tail, get_frame;

/* Those with a dot in their name are files. */
static const struct resource resources[] = {
    {.name = "status", .get = get_status},
    {.name = "about", .get = get_about},
    {.name = "atoms", .get = get_atoms},
    {.name = "thermo.csv", .get = get_rows, .budget = PLOT_BYTES},
    {.name = "msd.csv", .get = get_rows, .budget = PLOT_BYTES},
    {.name = "rdf.csv", .get = get_rows, .budget = TABLE_BYTES},
    {.name = "profile.csv", .get = get_rows, .budget = TABLE_BYTES},
    {.name = "averages.csv", .get = get_rows, .budget = TABLE_BYTES},
    {.name = "events.jsonl", .get = get_tail, .budget = EVENT_BYTES},
    {.name = "trajectory.xyz", .get = get_frame, .read_frame = picture_of_xyz},
    {.name = "trajectory.dump", .get = get_frame, .read_frame = picture_of_dump},
    {.name = "trajectory.dcd", .get = get_frame, .read_frame = picture_of_dcd},
};

static pthread_mutex_t turns[COUNT_OF(resources)]; /* on Linux, all zeros is an unlocked one */

/* Takes over `value`. */
static bool put_json(struct bytes *out, json_t *value)
{
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT);
    json_dumpb(value, bytes_extend(out, size), size, JSON_COMPACT);
    json_decref(value);
    return true;
}

/* With the size of each file, so that the page asks only for those that have changed. */
static bool get_status(const struct resource *resource, const struct question *question, struct bytes *out,
                       struct error *err)
{
    json_t *status = control_status(question->folder, err);
    if (status == NULL)
        return false;
    json_t *files = json_object();
    for (resource = resources; resource < resources + COUNT_OF(resources); resource++) {
        int64_t size = strchr(resource->name, '.') ? folder_file_size(question->folder, resource->name) : 0;
        if (size > 0)
            json_object_set_new(files, resource->name, json_integer(size));
    }
    json_object_set_new(status, "files", files);
    return put_json(out, status);
}

static json_t *describe_species(const struct job *job)
{
    const double *sigma = columns_data(&job->potential.parameters, "sigma");
    bool has_sizes = strcmp(job->potential.type, "lj") == 0 && sigma != NULL;
    json_t *all = json_array();
    for (int s = 0; s < job->species_count; s++)
        json_array_append_new(all, json_pack("{ss*sIsf}", "name", job->species[s].name, "count",
                                             (json_int_t)job->species[s].count, "diameter",
                                             has_sizes ? sigma[s * job->species_count + s] : 0));
    return all;
}

static bool get_about(const struct resource *resource, const struct question *question, struct bytes *out,
                      struct error *err)
{
    (void)resource;
    struct checkpoint checkpoint;
    if (!checkpoint_open_newest(question->folder, &checkpoint, err))
        return false;
    const struct job *job = &checkpoint.job;
    const struct units *units = units_of(job->units);
    json_t *about =
        json_pack("{s{ssssssssss}sosssi}", "units", "length", units->length_name, "time", units->time_name,
                  "energy", units->energy_name, "temperature", units->temperature_name, "pressure",
                  units->pressure_name, "species", describe_species(job), "potential", job->potential.type,
                  "dimensions", checkpoint.state.box.dimensions);
    json_object_set_new(about, "source", json_string(job->source));
    checkpoint_free(&checkpoint);
    return put_json(out, about);
}

static bool get_atoms(const struct resource *resource, const struct question *question, struct bytes *out,
                      struct error *err)
{
    (void)resource;
    struct picture picture;
    picture_init(&picture);
    bool ok = picture_of_run(question->folder, question->energy, &picture, err) ||
              picture_of_checkpoint(question->folder, &picture, err);
    if (ok)
        picture_encode(&picture, out);
    picture_free(&picture);
    return ok;
}

static bool get_frame(const struct resource *resource, const struct question *question, struct bytes *out,
                      struct error *err)
{
    struct picture picture;
    picture_init(&picture);
    struct folder_file *file = folder_open(question->folder, resource->name, err);
    bool ok = file != NULL && resource->read_frame(question->folder, file, question->at, &picture, err);
    if (ok) {
        json_object_set_new(picture.facts, "source", json_string(resource->name));
        picture_encode(&picture, out);
    }
    folder_close(file);
    picture_free(&picture);
    return ok;
}

static bool get_rows(const struct resource *resource, const struct question *question, struct bytes *out,
                     struct error *err)
{
    struct folder_file *file = folder_open(question->folder, resource->name, err);
    if (file == NULL)
        return false;
    excerpt_rows(file, question->from, question->to, resource->budget, out);
    folder_close(file);
    return true;
}

static bool get_tail(const struct resource *resource, const struct question *question, struct bytes *out,
                     struct error *err)
{
    struct folder_file *file = folder_open(question->folder, resource->name, err);
    if (file == NULL)
        return false;
    excerpt_tail(file, resource->budget, out);
    folder_close(file);
    return true;
}

struct question question_about(const char *folder)
{
    return (struct question){.folder = folder, .to = INT64_MAX};
}

const struct resource *resource_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (strcmp(resources[i].name, name) == 0)
            return &resources[i];
    return NULL;
}

bool resource_get(const struct resource *resource, const struct question *question, struct bytes *out,
                  struct error *err)
{
    pthread_mutex_lock(&turns[resource - resources]);
    bool ok = resource->get(resource, question, out, err);
    pthread_mutex_unlock(&turns[resource - resources]);
    return ok;
}

bool command_pass_on(const char *folder, const json_t *asked, struct bytes *out, struct error *err)
{
    if (!guard_allows_command(asked))
        return error_set(err, "the dashboard has no such command");
    json_t *reply = control_ask(folder, json_deep_copy(asked), NULL, err);
    bool ok = reply != NULL &&
              (json_object_get(reply, "error") == NULL || error_set(err, "%s", text_in(reply, "error")));
    if (ok)
        put_bytes(out, text_in(reply, "message"), strlen(text_in(reply, "message")));
    json_decref(reply);
    return ok;
}
