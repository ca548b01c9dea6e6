#include "master/input/input.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "common/memory.h"
#include "master/input/loader.h"
#include "master/input/sample/sample.h"
#include "master/input/syntax/keys.h"

enum { LARGEST_RUN_FILE = 4 << 20 };

static bool read_text(const char *path, struct bytes *text, struct error *err)
{
    enum { CHUNK = 1 << 14 };
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return error_system(err, "%s: cannot open the run file", path);
    for (size_t got = CHUNK; got == CHUNK && text->size <= LARGEST_RUN_FILE; text->size -= CHUNK - got)
        got = fread(bytes_extend(text, CHUNK), 1, CHUNK, file);
    bool ok = !ferror(file) || error_system(err, "%s: cannot read the run file", path);
    fclose(file);
    return ok && (text->size <= LARGEST_RUN_FILE ||
                  error_at(err, path, 1,
                           "this is over 4 MB, so it is no run file; a structure file goes "
                           "into one, as `atoms: {file: ...}`"));
}

static bool read_settings(struct loader *load)
{
    const struct node *root = load->root;
    load->job->units = (enum unit_system)node_find(root, "units")->integer;
    load->job->seed = (uint64_t)node_find(root, "seed")->integer;
    load->job->precision = (enum precision)node_find(root, "precision")->integer;
    load->box->dimensions = (int)node_find(root, "dimensions")->integer;
    return node_find(load->source, "checkpoint") == NULL || branch_read(load);
}

static bool place_atoms(struct loader *load)
{
    if (node_find(load->source, "lattice") != NULL)
        return lattice_build(load);
    if (node_find(load->source, "random") != NULL)
        return random_build(load);
    return is_branch(load) || structure_load(load);
}

static uint64_t start_digest(const struct input *input)
{
    struct bytes box = {0};
    box_encode(&input->state.box, &box);
    put_i64(&box, input->state.step);
    uint64_t digest = XXH3_64bits(box.data, box.size);
    const struct columns *atoms = &input->atoms;
    for (const struct column *column = atoms->column; column < atoms->column + atoms->count; column++)
        digest = XXH3_64bits_withSeed(column->data, atoms->rows * column_row_size(column), digest);
    bytes_free(&box);
    return digest;
}

static bool resolve(const struct node *root, struct input *input, struct error *err)
{
    struct loader load = {.root = root,
                          .source = node_find(root, "atoms"),
                          .input = input,
                          .job = &input->job,
                          .box = &input->state.box,
                          .atoms = &input->atoms,
                          .err = err};
    bool ok = read_settings(&load) && potential_read_type(&load) && species_declare(&load) &&
              place_atoms(&load) && potential_read(&load) && species_complete_masses(&load) &&
              sample_shape(&load) && species_count_atoms(&load) && check_spheres(&load) &&
              check_box_size(&load) && groups_read(&load) && stages_read(&load) && check_contacts(&load) &&
              velocities_set(&load);
    if (ok) {
        precision_choose(&load);
        columns_remove(&input->atoms, COLUMN_LINE);
        input->ids_are_rows = atoms_view(&input->atoms).id[input->atoms.rows - 1] == input->job.atom_count;
        input->job.start_digest = start_digest(input);
    }
    free(load.structure_path);
    job_free(&load.parent);
    return ok;
}

bool input_parse(const char *run_file, const void *text, size_t size, struct input *out, struct error *err)
{
    struct document document;
    memset(out, 0, sizeof *out);
    bool ok = document_parse(&document, run_file, text, size, err) && document_validate(&document) &&
              resolve(document.root, out, err);
    document_free(&document);
    if (!ok)
        input_free(out);
    else if (memchr(text, '\0', size) == NULL) /* UTF-16 is not kept */
        out->job.source = text_new("%.*s", (int)size, (const char *)text);
    return ok;
}

bool input_load(const char *run_file, struct input *out, struct error *err)
{
    struct bytes text = {0};
    memset(out, 0, sizeof *out);
    bool ok = read_text(run_file, &text, err) && input_parse(run_file, text.data, text.size, out, err);
    bytes_free(&text);
    return ok;
}

void input_free(struct input *input)
{
    job_free(&input->job);
    state_free(&input->state);
    columns_free(&input->atoms);
    free(input->notes);
    input->notes = NULL;
}
