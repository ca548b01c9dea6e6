#include "master/view/data/picture.h"

#include <math.h>
#include <stdlib.h>

#include "common/layout.h"
#include "common/memory.h"
#include "master/control/client.h"
#include "master/control/fields.h"
#include "master/store/checkpoint.h"

void picture_init(struct picture *picture)
{
    *picture = (struct picture){.facts = json_object()};
}

void picture_free(struct picture *picture)
{
    free(picture->dots);
    json_decref(picture->facts);
    *picture = (struct picture){0};
}

void picture_note(struct picture *picture, const char *key, double value)
{
    json_object_set_new(picture->facts, key, json_real(value));
}

int64_t picture_thinning(int64_t atoms)
{
    return atoms > PICTURE_ATOMS ? (atoms - 1) / PICTURE_ATOMS + 1 : 1;
}

struct dot *picture_add(struct picture *picture, const double position[3], const double *velocity)
{
    GROW(picture->dots, picture->capacity, picture->count + 1);
    struct dot *dot = &picture->dots[picture->count++];
    *dot = (struct dot){.diameter = NAN, .speed = NAN, .energy = NAN, .task = NAN};
    for (int axis = 0; axis < 3; axis++)
        dot->position[axis] = (float)(position[axis] - picture->box.origin[axis]);
    if (velocity != NULL)
        dot->speed = (float)hypot(hypot(velocity[0], velocity[1]), velocity[2]);
    return dot;
}

void picture_encode(const struct picture *picture, struct bytes *out)
{
    json_t *cell = json_array();
    for (int edge = 0; edge < 3; edge++) {
        const double *to = picture->box.cell[edge];
        json_array_append_new(cell, json_pack("[fff]", to[0], to[1], to[2]));
    }
    json_object_set_new(picture->facts, "cell", cell);
    size_t size = json_dumpb(picture->facts, NULL, 0, JSON_COMPACT), padded = (size + 3) / 4 * 4;
    put_i32(out, (int32_t)padded);
    json_dumpb(picture->facts, memset(bytes_extend(out, padded), ' ', padded), size, JSON_COMPACT);
    put_bytes(out, picture->dots, picture->count * sizeof *picture->dots);
}

struct sampler {
    struct picture *picture;
    int64_t thinning;
};

static void sample_block(const struct columns *block, void *context)
{
    const struct sampler *sampler = context;
    struct atom_view atoms = atoms_view(block);
    const double *diameter = columns_data(block, COLUMN_DIAMETER), *age = columns_data(block, COLUMN_AGE);
    const double *energy = columns_data(block, COLUMN_ENERGY);
    const int32_t *task = columns_data(block, "task");
    for (size_t i = 0; i < atoms.count; i++) {
        if (!atom_is_sampled(atoms.id[i], sampler->thinning))
            continue;
        double position[3];
        for (int axis = 0; axis < 3; axis++)
            position[axis] = atoms.position[i][axis] + (age != NULL ? age[i] * atoms.velocity[i][axis] : 0);
        box_wrap(&sampler->picture->box, position, (int32_t[3]){0});
        struct dot *dot = picture_add(sampler->picture, position, atoms.velocity[i]);
        dot->species = atoms.species[i];
        dot->diameter = diameter != NULL ? (float)diameter[i] : NAN;
        dot->energy = energy != NULL ? (float)energy[i] : NAN;
        dot->task = task != NULL ? (float)task[i] : NAN;
    }
}

bool picture_of_run(const char *folder, bool with_energy, struct picture *picture, struct error *err)
{
    struct bytes payload = {0};
    struct columns atoms = {0};
    json_t *request = json_pack("{sssisb}", "command", "peek", "atoms", PICTURE_ATOMS, "energy", with_energy);
    json_t *reply = control_ask(folder, request, &payload, err);
    struct reader in = reader_of(payload.data, payload.size);
    box_decode(&picture->box, &in);
    bool ok = reply != NULL && columns_decode(&atoms, &in);
    if (ok) {
        json_object_set_new(picture->facts, "source", json_string("live"));
        picture_note(picture, "step", number_in(reply, "step"));
        picture_note(picture, "time", number_in(reply, "time"));
        sample_block(&atoms, &(struct sampler){picture, 1});
    } else if (reply != NULL) {
        error_set(err, "the run gave no atoms: %s", text_in(reply, "error"));
    }
    json_decref(reply);
    columns_free(&atoms);
    bytes_free(&payload);
    return ok;
}

bool picture_of_checkpoint(const char *folder, struct picture *picture, struct error *err)
{
    struct checkpoint checkpoint;
    if (!checkpoint_open_newest(folder, &checkpoint, err))
        return false;
    picture->box = checkpoint.state.box;
    json_object_set_new(picture->facts, "source", json_string("checkpoint"));
    picture_note(picture, "step", (double)checkpoint.state.step);
    picture_note(picture, "time", state_time(&checkpoint.state, &checkpoint.job));
    struct sampler sampler = {picture, picture_thinning(checkpoint.job.atom_count)};
    bool ok = checkpoint_visit_atoms(&checkpoint, sample_block, &sampler, err);
    checkpoint_free(&checkpoint);
    return ok;
}
