/* The result files, from made-up reports. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/narrowing.h"
#include "master/formats/structure.h"
#include "master/output/collect.h"
#include "master/output/csv.h"
#include "master/output/results.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

enum { ATOMS = 60, STEPS = 30 };

static const char *const file_names[] = {"thermo.csv",     "trajectory.xyz", "trajectory.dump",
                                         "trajectory.dcd", "final.xyz",      "final.data"};

/* Step s belongs to stage s % 3, and each stage has its own format. */
struct fixture {
    struct job job;
    struct stage stages[3];
    struct box box;
    struct columns atoms;
    struct thermo thermo;
    char *folder;
    struct results *results;
    struct error err;
};

static void begin(struct fixture *f, const char *folder)
{
    *f = (struct fixture){
        .job = {.units = UNITS_METAL,
                .species_count = 2,
                .species = {{"Si", 28.0855, 0}, {"C", 12.011, 0}},
                .potential.type = "lj",
                .stage_count = 3,
                .stages = f->stages,
                .atom_count = ATOMS},
        .box = {.origin = {-1.1, 0, 0.3}, .cell = {{10.1}, {2.2, 9.3}, {-3.3, 1.7, 8.9}}, .dimensions = 3},
        .folder = text_new("%s", scratch_path(folder)),
    };
    for (int s = 0; s < 3; s++) {
        f->stages[s] = (struct stage){.timestep = 0.001,
                                      .output.trajectory = {1, s, s == FORMAT_DCD ? 0 : FRAME_VELOCITIES}};
    }
    ck_assert_int_eq(mkdir(f->folder, 0777), 0);
    f->results = results_new(f->folder, &f->job);
    ck_assert(results_rewind(f->results, &(struct columns){0}, &f->err));
}

static void end(struct fixture *f)
{
    results_free(f->results);
    columns_free(&f->atoms);
    free(f->folder);
}

/* Atoms lie well outside the cell along open axes. */
static void make_step(struct fixture *f, int step)
{
    unsigned short seed[3] = {7, 7, (unsigned short)step};
    struct atom_view atoms = atoms_resize(&f->atoms, ATOMS);
    vector3 *force = columns_ensure(&f->atoms, COLUMN_FORCE, TYPE_F64, 3);
    double *diameter = columns_ensure(&f->atoms, COLUMN_DIAMETER, TYPE_F64, 1);
    *(double *)columns_ensure(&f->atoms, "unknown", TYPE_F64, 1) = NAN;
    for (int i = 0; i < ATOMS; i++) {
        atoms.id[i] = 3 * i + 2;
        atoms.species[i] = (uint8_t)(i % 2);
        diameter[i] = 0.5 + erand48(seed);
        for (int k = 0; k < 3; k++) {
            atoms.position[i][k] = 100 * erand48(seed) - 50;
            atoms.velocity[i][k] = (erand48(seed) - 0.5) * pow(10, i % 40 - 30);
            atoms.image[i][k] = 0;
            force[i][k] = erand48(seed);
        }
        box_wrap(&f->box, atoms.position[i], atoms.image[i]);
    }
    f->thermo =
        (struct thermo){1.5, -10.25 * step, 0.125, erand48(seed), {1, 2, 6, 0.1, 0.2, 0.3}, 1234567890123};
}

static bool add(struct fixture *f, enum report_kind kind, int step)
{
    struct report report = {
        .kind = kind, .step = step, .stage = step % 3, .time = step * 0.25, .box = f->box};
    struct columns narrow = {0};
    if (kind == REPORT_THERMO) {
        report.payload = &f->thermo;
        report.payload_size = sizeof f->thermo;
    } else if (kind == REPORT_FRAME && report.stage == FORMAT_DCD) {
        narrow_atoms(&f->atoms, NULL, &narrow);
        report.atoms = &narrow;
    } else {
        report.atoms = &f->atoms;
    }
    bool ok = results_add(f->results, &report, &f->err);
    columns_free(&narrow);
    return ok;
}

static bool add_step(struct fixture *f, int step)
{
    make_step(f, step);
    return add(f, REPORT_THERMO, step) && add(f, REPORT_FRAME, step) &&
           (step < STEPS - 1 || add(f, REPORT_FINAL, step));
}

/* With a NUL after them; empty if there is no such file. */
static struct bytes contents(const struct fixture *f, const char *name)
{
    struct bytes all = {0};
    char *path = text_new("%s/%s", f->folder, name);
    FILE *file = fopen(path, "rb");
    char block[4096];
    for (size_t got; file != NULL && (got = fread(block, 1, sizeof block, file)) > 0;)
        put_bytes(&all, block, got);
    if (file != NULL)
        fclose(file);
    free(path);
    put_bytes(&all, "", 1);
    all.size--;
    return all;
}

/* Compares with a run that was never disturbed, and has made `steps` steps. */
static void expect_undisturbed(struct fixture *f, int steps, const char *folder)
{
    struct fixture calm;
    begin(&calm, folder);
    for (int step = 0; step < steps; step++)
        ck_assert(add_step(&calm, step));
    ck_assert(results_flush(calm.results, &calm.err) && results_flush(f->results, &f->err));
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        struct bytes wanted = contents(&calm, file_names[i]);
        struct bytes got = contents(f, file_names[i]);
        ck_assert_msg(got.size == wanted.size && memcmp(got.data, wanted.data, got.size) == 0, "%s",
                      file_names[i]);
        ck_assert(steps < STEPS || got.size > 0);
        bytes_free(&wanted);
        bytes_free(&got);
    }
    ck_assert(results_have_final(f->results) == (steps == STEPS));
    end(&calm);
}

START_TEST(rewinding_at_random_leaves_no_trace)
{
    unsigned short seed[3] = {(unsigned short)_i, 1, 1};
    struct fixture f;
    begin(&f, "disturbed");
    struct columns ledgers[STEPS] = {0}; /* from before each step */
    int step = 0;
    for (int round = 0; round < 8; round++) {
        for (int until = step + 1 + (int)(nrand48(seed) % 15); step < until && step < STEPS; step++) {
            results_ledger(f.results, &ledgers[step]);
            ck_assert(add_step(&f, step));
        }
        /* A restart finds only what was flushed; a rollback keeps the writers and what they have pending. */
        if (nrand48(seed) % 2 == 0) {
            ck_assert(results_flush(f.results, &f.err));
            results_free(f.results);
            f.results = results_new(f.folder, &f.job);
        }
        int back = 1 + (int)(nrand48(seed) % 8);
        step = step > back ? step - back : 0;
        ck_assert_msg(results_rewind(f.results, &ledgers[step], &f.err), "%s", f.err.text);
    }
    expect_undisturbed(&f, step, "part");
    for (; step < STEPS; step++)
        ck_assert(add_step(&f, step));
    expect_undisturbed(&f, STEPS, "whole");
    for (int i = 0; i < STEPS; i++)
        columns_free(&ledgers[i]);
    end(&f);
}
END_TEST

START_TEST(a_file_that_was_changed_is_not_continued)
{
    static const char *const causes[] = {"must be put back", "was cut short", "was edited"};
    struct fixture f;
    begin(&f, "run");
    struct columns ledger = {0};
    ck_assert(add_step(&f, 0) && results_sync(f.results, &f.err));
    results_ledger(f.results, &ledger);
    ck_assert(add_step(&f, 1) && results_sync(f.results, &f.err));
    struct bytes thermo = contents(&f, "thermo.csv");
    const char *path =
        scratch_bytes("run/thermo.csv", thermo.data + (_i == 2), _i == 2 ? thermo.size - 1 : 100);
    ck_assert(_i > 0 || unlink(path) == 0);

    ck_assert(!results_rewind(f.results, &ledger, &f.err));
    ck_assert_msg(strstr(f.err.text, "thermo.csv") && strstr(f.err.text, causes[_i]), "%s", f.err.text);
    bytes_free(&thermo);
    thermo = contents(&f, "trajectory.dump");
    ck_assert_uint_gt(thermo.size, 0);
    bytes_free(&thermo);
    columns_free(&ledger);
    end(&f);
}
END_TEST

/* A limit on file size fails a write halfway, as a full disk does. */
START_TEST(a_failed_write_is_mended_by_a_rewind)
{
    struct fixture f;
    begin(&f, "run");
    struct columns ledger = {0};
    for (int step = 0; step < STEPS - 1; step++)
        ck_assert(add_step(&f, step));
    ck_assert(results_sync(f.results, &f.err));
    results_ledger(f.results, &ledger);

    struct bytes dcd = contents(&f, "trajectory.dcd");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){_i == 0 ? dcd.size + 100 : 1000, before.rlim_max});
    bool ok = _i == 0 ? add_step(&f, STEPS - 1) : add(&f, REPORT_FINAL, STEPS - 1);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert(!ok && strstr(f.err.text, "cannot write") != NULL && !results_have_final(f.results));
    ck_assert_int_ne(access(scratch_path("run/final.data.part"), F_OK), 0);

    ck_assert(results_rewind(f.results, &ledger, &f.err) && add_step(&f, STEPS - 1));
    expect_undisturbed(&f, STEPS, "whole");
    bytes_free(&dcd);
    columns_free(&ledger);
    end(&f);
}
END_TEST

START_TEST(a_full_disk_is_named)
{
    struct fixture f;
    begin(&f, "run");
    ck_assert_int_eq(symlink("/dev/full", scratch_path("run/thermo.csv")), 0);
    ck_assert(add_step(&f, 0) && !results_flush(f.results, &f.err));
    ck_assert_ptr_nonnull(strstr(f.err.text, "thermo.csv: the disk is full"));
    end(&f);
}
END_TEST

START_TEST(nothing_that_is_not_finite_is_written)
{
    struct fixture f;
    begin(&f, "run");
    ck_assert(add_step(&f, 0));
    f.thermo.pressure[4] = NAN;
    atoms_view(&f.atoms).position[ATOMS - 1][2] = -INFINITY;
    ck_assert(!add(&f, REPORT_THERMO, 1));
    for (int step = 1; step <= 3; step++)
        ck_assert(!add(&f, REPORT_FRAME, step));
    ck_assert(!add(&f, REPORT_FINAL, 3));
    ck_assert_str_eq(f.err.text, "the position of atom 179 is not finite");
    expect_undisturbed(&f, 1, "calm");
    end(&f);
}
END_TEST

static const struct {
    int row;
    double value;
    const char *complaint;
} unfit_for_dcd[] = {
    {0, NAN, "at step 2, the position of atom 2 is not finite"},
    {13, 1e39, "at step 2, atom 41 is too far away for a DCD file"},
    {ATOMS - 1, -1e39, "at step 2, atom 179 is too far away for a DCD file"},
};

START_TEST(dcd_names_the_atom_that_it_cannot_hold)
{
    struct fixture f;
    begin(&f, "run");
    make_step(&f, FORMAT_DCD);
    atoms_view(&f.atoms).position[unfit_for_dcd[_i].row][_i] = unfit_for_dcd[_i].value;
    ck_assert(!add(&f, REPORT_FRAME, FORMAT_DCD));
    ck_assert_str_eq(f.err.text, unfit_for_dcd[_i].complaint);
    end(&f);
}
END_TEST

START_TEST(a_thermo_row_has_every_column)
{
    struct fixture f;
    begin(&f, "run");
    f.box = (struct box){.cell = {{4}, {0, 2.5}, {0, 0, 1}}, .dimensions = 2};
    strcpy(f.job.potential.type, "hard-spheres");
    make_step(&f, 4);
    f.thermo.conserved = 0.1 + 0.2;
    ck_assert(add(&f, REPORT_THERMO, 4) && results_flush(f.results, &f.err));
    struct bytes got = contents(&f, "thermo.csv");
    ck_assert_str_eq(
        (char *)got.data,
        "step,time,stage,temperature,potential_energy,kinetic_energy,total_energy,conserved,pressure,"
        "pxx,pyy,pzz,pxy,pxz,pyz,volume,lx,ly,lz,collisions\n"
        "4,1,2,1.5,-41,0.125,-40.875,0.30000000000000004,1.5,1,2,6,0.1,0.2,0.3,10,4,2.5,1,1234567890123\n");
    bytes_free(&got);
    end(&f);
}
END_TEST

START_TEST(text_in_a_csv_file_stays_text)
{
    struct result_file file;
    struct error err;
    result_file_init(&file, "unused", "a.csv");
    struct csv_row row = {.file = &file};
    csv_text(&row, "=SUM(1,2)");
    csv_text(&row, "");
    csv_text(&row, "a\"b");
    ck_assert(csv_end(&row, &err));
    const char wanted[] = "\"'=SUM(1,2)\",,\"a\"\"b\"\n";
    ck_assert(file.pending.size == strlen(wanted) && memcmp(file.pending.data, wanted, strlen(wanted)) == 0);
    result_file_free(&file);
}
END_TEST

static void expect_read_back(const struct fixture *f, const char *name, bool same_box)
{
    char *path = text_new("%s/%s", f->folder, name);
    struct structure got;
    struct error err;
    struct structure_request request = {
        .path = path, .units = UNITS_METAL, .frame = FRAME_ONLY, .most_atoms = ATOMS};
    ck_assert_msg(structure_read(&request, &got, &err), "%s", err.text);
    struct atom_view was = atoms_view(&f->atoms);
    struct atom_view is = atoms_view(&got.atoms);
    ck_assert_mem_eq(is.id, was.id, ATOMS * sizeof *is.id);
    ck_assert_mem_eq(is.species, was.species, ATOMS);
    ck_assert_str_eq(got.species[1].name, "C");
    ck_assert_mem_eq(is.velocity, was.velocity, ATOMS * sizeof(vector3));
    ck_assert_mem_eq(columns_data(&got.atoms, COLUMN_DIAMETER), columns_data(&f->atoms, COLUMN_DIAMETER),
                     ATOMS * sizeof(double));
    ck_assert_mem_eq(got.box.boundary, f->box.boundary, sizeof got.box.boundary);
    if (same_box) {
        ck_assert_mem_eq(is.position, was.position, ATOMS * sizeof(vector3));
        ck_assert_mem_eq(got.box.cell, f->box.cell, sizeof got.box.cell);
        ck_assert_mem_eq(got.box.origin, f->box.origin, sizeof got.box.origin);
    }
    for (int i = 0; !same_box && i < ATOMS; i++) {
        vector3 before, after, fraction;
        box_unwrap(&f->box, was.position[i], was.image[i], before);
        box_unwrap(&got.box, is.position[i], is.image[i], after);
        box_to_fraction(&got.box, is.position[i], fraction);
        for (int k = 0; k < 3; k++)
            if (!(fraction[k] > 0 && fraction[k] < 1) ||
                (strstr(name, "data") && !(fabs(after[k] - before[k]) < 1e-11)))
                ck_abort_msg("%s: atom %d is outside the box, or has moved", name, i);
    }
    for (int base = 0; !same_box && base < 2; base++)
        for (int edge = base + 1; f->box.boundary[base] == BOUNDARY_PERIODIC && edge < 3; edge++)
            ck_assert_double_le(fabs(got.box.cell[edge][base]) / got.box.cell[base][base], 0.5);
    structure_free(&got);
    free(path);
}

/* Every choice of open axes, with slight and with large tilts. */
START_TEST(what_is_written_reads_back)
{
    struct fixture f;
    begin(&f, "run");
    strcpy(f.job.potential.type, "hard-spheres");
    for (int axis = 0; axis < 3; axis++) {
        f.box.boundary[axis] = (_i >> axis & 1) != 0 ? BOUNDARY_OPEN : BOUNDARY_PERIODIC;
        for (int edge = axis + 1; edge < 3; edge++)
            f.box.cell[edge][axis] *= _i < 8 ? 1 : 9;
    }
    make_step(&f, _i);
    ck_assert(add(&f, REPORT_FRAME, FORMAT_XYZ) && add(&f, REPORT_FRAME, FORMAT_DUMP) &&
              add(&f, REPORT_FINAL, 2));
    expect_read_back(&f, "final.xyz", true);
    expect_read_back(&f, "trajectory.xyz", true);
    expect_read_back(&f, "final.data", false);
    expect_read_back(&f, "trajectory.dump", false);
    end(&f);
}
END_TEST

/* Four ids, in parts of two. An atom's x is its id. NULL if they are refused. */
static const struct columns *collect(struct collection *collection, const int32_t ids[4], bool ids_are_rows)
{
    struct columns atoms = {0};
    columns_resize(&atoms, 4);
    memcpy(columns_ensure(&atoms, COLUMN_ID, TYPE_I32, 1), ids, 4 * sizeof *ids);
    vector3 *position = columns_ensure(&atoms, COLUMN_POSITION, TYPE_F64, 3);
    for (int i = 0; i < 4; i++)
        position[i][0] = ids[i];
    struct bytes parts = {0};
    columns_encode(&atoms, 0, 2, &parts);
    columns_encode(&atoms, 2, 0, &parts);
    columns_encode(&atoms, 2, 2, &parts);
    collection_reuse(collection);
    bool ok = true;
    for (struct reader in = reader_of(parts.data, parts.size); ok && in.left > 0;)
        ok = collection_add(collection, &in, 4, ids_are_rows);
    bytes_free(&parts);
    columns_free(&atoms);
    return ok ? collection_finish(collection, 4) : NULL;
}

START_TEST(a_frame_is_put_in_order_and_lacks_no_atom)
{
    struct collection collection = {0};
    int32_t last = _i ? 4 : 9000;
    const struct columns *atoms = collect(&collection, (int32_t[]){3, last, 1, 2}, _i);
    ck_assert_ptr_nonnull(atoms);
    vector3 *position = columns_data(atoms, COLUMN_POSITION);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq(position[i][0], i < 3 ? i + 1 : last);
    ck_assert_ptr_null(collect(&collection, (int32_t[]){3, last, 1, 3}, _i));
    ck_assert_ptr_null(collect(&collection, (int32_t[]){3, 5, 1, 2}, true));
    columns_free(&collection.atoms);
}
END_TEST

SUITE(results)
{
    tcase_add_loop_test(tests, a_frame_is_put_in_order_and_lacks_no_atom, 0, 2);
    tcase_add_loop_test(tests, rewinding_at_random_leaves_no_trace, 0, 12);
    tcase_add_loop_test(tests, a_file_that_was_changed_is_not_continued, 0, 3);
    tcase_add_loop_test(tests, a_failed_write_is_mended_by_a_rewind, 0, 2);
    tcase_add_test(tests, a_full_disk_is_named);
    tcase_add_test(tests, nothing_that_is_not_finite_is_written);
    tcase_add_loop_test(tests, dcd_names_the_atom_that_it_cannot_hold, 0, COUNT_OF(unfit_for_dcd));
    tcase_add_test(tests, a_thermo_row_has_every_column);
    tcase_add_test(tests, text_in_a_csv_file_stays_text);
    tcase_add_loop_test(tests, what_is_written_reads_back, 0, 16);
}
