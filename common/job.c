/* A job is stored as records of named fields. A field that a record lacks is zero, so a new field's zero
 * must mean what older releases did. */
#include "common/job.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static_assert(sizeof(int) == 4 && sizeof(enum stage_type) == 4 && sizeof(bool) == 1,
              "fields are copied to the wire as they are");

enum field_kind { FIELD_NUMBERS, FIELD_TEXT, FIELD_FLAGS };

struct field {
    const char *name;
    size_t offset, size;
    enum field_kind kind;
    int limit; /* if not 0, the field is an int in [0, limit) */
    bool speed_only;
};

struct record {
    const struct field *fields;
    size_t count;
};

#define FIELD(owner, label, member) \
    .name = (label), .offset = offsetof(struct owner, member), .size = sizeof(((struct owner *)NULL)->member)

/* The names are in checkpoints: never change one. Messages use them too. */
static const struct field job_fields[] = {
    {FIELD(job, "units", units), .limit = UNITS_COUNT},
    {FIELD(job, "seed", seed)},
    {FIELD(job, "precision", precision), .limit = PRECISION_DOUBLE + 1},
    {FIELD(job, "number of atoms", atom_count)},
    {FIELD(job, "number of species", species_count), .limit = MAX_SPECIES + 1},
    {FIELD(job, "number of groups", group_count), .limit = MAX_GROUPS + 1},
    {FIELD(job, "potential.type", potential.type), .kind = FIELD_TEXT},
    {FIELD(job, "potential.cutoff", potential.cutoff)},
    {FIELD(job, "potential.shift", potential.shift), .kind = FIELD_FLAGS},
    {FIELD(job, "potential.tail", potential.tail), .kind = FIELD_FLAGS},
    {FIELD(job, "potential.cells", potential.cells), .limit = CELLS_STAGGERED + 1, .speed_only = true},
    {FIELD(job, "potential.spheres_per_cell", potential.spheres_per_cell), .speed_only = true},
};

static const struct field species_fields[] = {
    {FIELD(species, "species names", name), .kind = FIELD_TEXT},
    {FIELD(species, "species masses", mass)},
    {FIELD(species, "species counts", count)},
};

static const struct field group_fields[] = {
    {FIELD(group, "group names", name), .kind = FIELD_TEXT},
    {FIELD(group, "group members", count)},
};

static const struct field stage_fields[] = {
    {FIELD(stage, "type", type), .limit = STAGE_GROW + 1},
    {FIELD(stage, "steps", steps)},
    {FIELD(stage, "timestep", timestep)},
    {FIELD(stage, "output.thermo.every", output.thermo.every)},
    {FIELD(stage, "output.msd.every", output.msd.every)},
    {FIELD(stage, "output.snapshot.every", output.snapshot.every)},
    {FIELD(stage, "output.trajectory.every", output.trajectory.every)},
    {FIELD(stage, "output.trajectory.format", output.trajectory.format), .limit = FORMAT_DCD + 1},
    {FIELD(stage, "output.trajectory.include", output.trajectory.content)},
    {FIELD(stage, "output.rdf.every", output.rdf.every)},
    {FIELD(stage, "output.rdf.bins", output.rdf.bins)},
    {FIELD(stage, "output.rdf.max", output.rdf.max)},
    {FIELD(stage, "output.profile.every", output.profile.every)},
    {FIELD(stage, "output.profile.bins", output.profile.bins)},
    {FIELD(stage, "output.profile.axis", output.profile.axis), .limit = 3},
    {FIELD(stage, "temperature", temperature)},
    {FIELD(stage, "thermostat", thermostat), .limit = THERMOSTAT_REDRAW + 1},
    {FIELD(stage, "tau", tau)},
    {FIELD(stage, "thermostat_group", thermostat_group)},
    {FIELD(stage, "coupling", coupling), .limit = COUPLING_ANISO + 1},
    {FIELD(stage, "pressure axes", held), .kind = FIELD_FLAGS},
    {FIELD(stage, "pressure", pressure)},
    {FIELD(stage, "pressure_tau", pressure_tau)},
    {FIELD(stage, "deform", deform)},
    {FIELD(stage, "frozen or moved groups", driven), .kind = FIELD_FLAGS},
    {FIELD(stage, "move", velocity)},
    {FIELD(stage, "force", force)},
    {FIELD(stage, "packing", packing)},
    {FIELD(stage, "rate", rate)},
};

static const struct record job_record = {job_fields, COUNT_OF(job_fields)};
static const struct record species_record = {species_fields, COUNT_OF(species_fields)};
static const struct record group_record = {group_fields, COUNT_OF(group_fields)};
static const struct record stage_record = {stage_fields, COUNT_OF(stage_fields)};

/* Leaves out trailing zeros, so that an array may grow in a later release. */
static size_t used_size(const struct field *field, const uint8_t *value)
{
    if (field->kind == FIELD_TEXT)
        return strnlen((const char *)value, field->size);
    size_t size = field->size;
    while (size > 0 && value[size - 1] == 0)
        size--;
    return size;
}

/* Fields that are all zero are left out, and an empty name ends the record. */
static void record_encode(const struct record *record, const void *owner, struct bytes *out)
{
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        const uint8_t *value = (const uint8_t *)owner + field->offset;
        size_t size = used_size(field, value);
        if (size == 0)
            continue;
        put_text(out, field->name);
        put_i32(out, (int32_t)size);
        put_bytes(out, value, size);
    }
    put_text(out, "");
}

static bool is_valid(const struct field *field, const uint8_t *value)
{
    if (field->kind == FIELD_TEXT)
        return value[field->size - 1] == 0;
    if (field->kind == FIELD_FLAGS)
        for (size_t i = 0; i < field->size; i++)
            if (value[i] > 1)
                return false;
    if (field->limit == 0)
        return true;
    int number = 0;
    memcpy(&number, value, sizeof number);
    return number >= 0 && number < field->limit;
}

static bool damaged(struct error *err)
{
    return error_set(err, "the description of the run is damaged");
}

/* `owner` is all zeros. */
static bool record_decode(const struct record *record, void *owner, struct reader *in, struct error *err)
{
    for (;;) {
        const char *name = get_text(in);
        if (in->failed)
            return damaged(err);
        if (name[0] == '\0')
            return true;
        size_t i = 0;
        while (i < record->count && strcmp(record->fields[i].name, name) != 0)
            i++;
        if (i == record->count)
            return error_set(err, "the run uses `%.60s`, which needs a newer steadmd", name);

        const struct field *field = &record->fields[i];
        uint8_t *value = (uint8_t *)owner + field->offset;
        size_t size = (uint32_t)get_i32(in);
        if (size > field->size)
            return damaged(err);
        get_bytes(in, value, size);
        if (!is_valid(field, value))
            return damaged(err);
    }
}

static const char *record_difference(const struct record *record, const void *one, const void *other)
{
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        const uint8_t *a = (const uint8_t *)one + field->offset, *b = (const uint8_t *)other + field->offset;
        size_t size = used_size(field, a);
        if (!field->speed_only && (size != used_size(field, b) || memcmp(a, b, size) != 0))
            return field->name;
    }
    return NULL;
}

static bool same_parameters(const struct columns *a, const struct columns *b)
{
    if (a->count != b->count || a->rows != b->rows)
        return false;
    for (int i = 0; i < a->count; i++) {
        const struct column *x = &a->column[i], *y = &b->column[i];
        if (strcmp(x->name, y->name) != 0 || x->type != y->type || x->width != y->width ||
            memcmp(x->data, y->data, a->rows * column_row_size(x)) != 0)
            return false;
    }
    return true;
}

const char *job_difference(const struct job *a, const struct job *b)
{
    const char *name = record_difference(&job_record, a, b);
    for (int i = 0; name == NULL && i < a->species_count; i++)
        name = record_difference(&species_record, &a->species[i], &b->species[i]);
    for (int i = 0; name == NULL && i < a->group_count; i++)
        name = record_difference(&group_record, &a->groups[i], &b->groups[i]);
    if (name == NULL && !same_parameters(&a->potential.parameters, &b->potential.parameters))
        name = "the potential's parameters";
    if (name == NULL && a->start_digest != b->start_digest)
        name = "the first atoms, their velocities or the box";
    return name;
}

const char *stage_difference(const struct stage *a, const struct stage *b)
{
    return record_difference(&stage_record, a, b);
}

void job_encode(const struct job *job, struct bytes *out)
{
    record_encode(&job_record, job, out);
    for (int i = 0; i < job->species_count; i++)
        record_encode(&species_record, &job->species[i], out);
    for (int i = 0; i < job->group_count; i++)
        record_encode(&group_record, &job->groups[i], out);
    put_i32(out, job->stage_count);
    for (int i = 0; i < job->stage_count; i++)
        record_encode(&stage_record, &job->stages[i], out);
    put_i64(out, (int64_t)job->start_digest);
    put_text(out, job->source != NULL ? job->source : "");
    columns_encode(&job->potential.parameters, 0, job->potential.parameters.rows, out);
}

static bool stages_decode(struct job *job, struct reader *in, struct error *err)
{
    int count = get_i32(in);
    if (count < 0 || count > MAX_STAGES)
        return damaged(err);
    job->stages = allocate((size_t)count, sizeof *job->stages);
    job->stage_count = count;
    for (int i = 0; i < count; i++) {
        struct stage *stage = &job->stages[i];
        if (!record_decode(&stage_record, stage, in, err))
            return false;
        if (stage->thermostat_group < WHOLE_SYSTEM || stage->thermostat_group >= MAX_GROUPS)
            return damaged(err);
    }
    return true;
}

static bool parts_decode(struct job *job, struct reader *in, struct error *err)
{
    if (!record_decode(&job_record, job, in, err))
        return false;
    for (int i = 0; i < job->species_count; i++)
        if (!record_decode(&species_record, &job->species[i], in, err))
            return false;
    for (int i = 0; i < job->group_count; i++)
        if (!record_decode(&group_record, &job->groups[i], in, err))
            return false;
    if (!stages_decode(job, in, err))
        return false;
    job->start_digest = (uint64_t)get_i64(in);
    const char *source = get_text(in);
    if (in->failed || !columns_decode(&job->potential.parameters, in))
        return damaged(err);
    job->source = source[0] != '\0' ? text_new("%s", source) : NULL;
    return true;
}

bool job_decode(struct job *job, struct reader *in, struct error *err)
{
    memset(job, 0, sizeof *job);
    if (parts_decode(job, in, err))
        return true;
    job_free(job);
    return false;
}

void job_free(struct job *job)
{
    columns_free(&job->potential.parameters);
    free(job->stages);
    free(job->source);
    memset(job, 0, sizeof *job);
}

bool job_has_hard_spheres(const struct job *job)
{
    return strcmp(job->potential.type, "hard-spheres") == 0;
}
