/* The structure readers. Seed it with small files of one format to keep it in that format's parser. */
#include <math.h>

#include "master/formats/structure.h"
#include "tests/fuzz/memory_file.h"

static void check_structure(const struct structure *structure)
{
    const struct box *box = &structure->box;
    struct atom_view atoms = atoms_view(&structure->atoms);
    REQUIRE(atoms.count > 0);
    for (size_t i = 0; i < atoms.count; i++) {
        REQUIRE(atoms.id[i] > 0 && atoms.species[i] < structure->species_count && structure->line[i] > 0);
        for (int k = 0; k < 3; k++)
            REQUIRE(isfinite(atoms.position[i][k]) && isfinite(atoms.velocity[i][k]));
    }
    for (int k = 0; structure->has_cell && k < 3; k++)
        REQUIRE(box->cell[k][k] > 0 && isfinite(box->cell[k][k]));
    REQUIRE(box->cell[0][1] == 0 && box->cell[0][2] == 0 && box->cell[1][2] == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The size picks the request, so that every byte belongs to the file. */
    struct structure_request request = {.path = memory_file(data, size),
                                        .units = size % 5 < UNITS_COUNT ? size % 5 : UNITS_METAL,
                                        .frame = (int64_t)(size % 4) + FRAME_ONLY,
                                        .velocity_unit = size % 3,
                                        .is_flat = size % 7 == 0,
                                        .most_atoms = INT32_MAX};
    struct structure structure;
    struct error err = {0};
    if (structure_read(&request, &structure, &err)) {
        check_structure(&structure);
        structure_free(&structure);
    } else {
        REQUIRE(err.text[0] != '\0');
    }
    return 0;
}
