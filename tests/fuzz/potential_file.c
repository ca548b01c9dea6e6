/* The first byte picks the kind of potential file and the species; the rest is the file. What is accepted is
 * then used as a worker would. FUZZ_POTENTIAL=tersoff, sw, eam or table keeps to one reader. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/potential_tables.h"
#include "master/potentials/potential_file.h"

static void use_pair(const struct job *job, int i, int j)
{
    if (strcmp(job->potential.type, "tersoff") == 0) {
        REQUIRE(tersoff_entry_of(job, i, j, j)->A == tersoff_entry_of(job, j, i, i)->A);
    } else if (strcmp(job->potential.type, "sw") == 0) {
        REQUIRE(!(sw_cutoff(sw_entry_of(job, i, j, j)) > job->potential.cutoff));
    } else if (strcmp(job->potential.type, "eam") == 0) {
        const struct samples tables[] = {eam_embedding(job, i), eam_density(job, i, j), eam_r_phi(job, i, j)};
        for (size_t t = 0; t < COUNT_OF(tables); t++)
            for (int k = 0; k + 1 < tables[t].count; k++)
                samples_cubic(tables[t], k);
    } else {
        struct table_grid grid = table_grid_of(job);
        struct cubic *cubics = allocate(2 * (size_t)grid.intervals, sizeof *cubics);
        table_cubics(job, i, j, grid, cubics, cubics + grid.intervals);
        free(cubics);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"tersoff", "sw", "eam", "table"}, *const keywords[] = {"A", "B", "B",
                                                                                               "A"};
    if (size == 0)
        return 0;
    struct job job = {.units = UNITS_METAL,
                      .species_count = data[0] & 4 ? 2 : 1,
                      .species = {{.name = "Si"}, {.name = "C"}},
                      .potential.cutoff = data[0] & 8 ? 2.5 : 0};
    const char *only = getenv("FUZZ_POTENTIAL");
    snprintf(job.potential.type, NAME_SIZE, "%s", only != NULL ? only : types[data[0] % COUNT_OF(types)]);

    int file = memfd_create("potential", 0);
    REQUIRE(file >= 0 && write(file, data + 1, size - 1) == (ssize_t)size - 1);
    char *path = text_new("/proc/self/fd/%d", file);
    struct potential_request request = {
        .path = path, .keywords = keywords, .elements = (const char *[]){NULL, data[0] & 16 ? "Si" : NULL}};
    struct error note, err = {""};
    if (potential_file_read(&request, &job, &note, &err))
        use_pair(&job, job.species_count - 1, 0);
    else
        REQUIRE(strstr(err.text, path) != NULL);
    job_free(&job);
    free(path);
    close(file);
    return 0;
}
