/* The run file's loader, from the YAML to the first atoms. Seed it with the examples. Structure files,
 * potential files and checkpoints are looked for in the current folder. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/memory.h"
#include "master/input/input.h"
#include "master/input/syntax/document.h"

/* The loader then refuses more than 4,000 atoms, which keeps it quick. */
enum { MEMORY_LIMIT = 2000000 };

static bool names_another_folder(const struct node *node)
{
    FOR_EACH (child, node)
        if (names_another_folder(child))
            return true;
    return strchr(node->text, '/') != NULL && strncasecmp(node->text, "A/", 2) != 0;
}

static bool stays_in_this_folder(const uint8_t *data, size_t size)
{
    struct document document;
    struct error err;
    bool stays = !document_parse(&document, "", data, size, &err) || !names_another_folder(document.root);
    document_free(&document);
    return stays;
}

static void check_atoms(const struct input *input)
{
    const struct box *box = &input->state.box;
    struct atom_view atoms = atoms_view(&input->atoms);
    REQUIRE(atoms.count > 0 && (int64_t)atoms.count == input->job.atom_count);
    REQUIRE(box_volume(box) > 0 && isfinite(box_volume(box)));
    for (size_t i = 0; i < atoms.count; i++) {
        REQUIRE(atoms.id[i] > (i > 0 ? atoms.id[i - 1] : 0) && atoms.species[i] < input->job.species_count);
        double fraction[3];
        box_to_fraction(box, atoms.position[i], fraction);
        for (int k = 0; k < 3; k++) {
            REQUIRE(isfinite(atoms.position[i][k]) && isfinite(atoms.velocity[i][k]));
            REQUIRE(box->boundary[k] == BOUNDARY_OPEN || fabs(fraction[k] - 0.5) < 0.5 + 1e-6);
        }
    }
}

/* What a checkpoint keeps of the job is all that a resume compares. */
static void check_job(const struct input *input)
{
    struct bytes bytes = {0};
    struct job copy;
    struct error err;
    bool same = false;
    job_encode(&input->job, &bytes);
    struct reader in = reader_of(bytes.data, bytes.size);
    REQUIRE(job_decode(&copy, &in, &err));
    REQUIRE(job_continues(&input->job, &copy, &input->state, &same, &err) && same);
    REQUIRE(state_last_step(&input->state, &copy) >= 0 && copy.potential.cutoff > 0);
    job_free(&copy);
    bytes_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (nowhere == NULL) {
        nowhere = fopen("/dev/null", "w");
        REQUIRE(setrlimit(RLIMIT_RSS, &(struct rlimit){MEMORY_LIMIT, MEMORY_LIMIT}) == 0);
    }
    if (!stays_in_this_folder(data, size))
        return 0;
    struct input input;
    struct error err = {""};
    if (input_parse("run.yaml", data, size, &input, &err)) {
        check_atoms(&input);
        check_job(&input);
        input_describe(&input, nowhere);
        input_free(&input);
    } else {
        REQUIRE(strchr(err.text, ':') != NULL);
    }
    return 0;
}
