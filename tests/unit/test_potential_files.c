#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/potential_tables.h"
#include "master/potentials/potential_file.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

struct outcome {
    bool ok;
    struct job job;
    struct error note, err;
};

/* `species` is one or two names; every pair of a table uses the keyword AB. */
static struct outcome read_text(const char *type, const char *text, const char *species, double cutoff)
{
    static const char *const keywords[] = {"AB", "AB", "AB", "AB"};
    struct outcome out = {.job = {.units = UNITS_METAL, .potential.cutoff = cutoff}};
    snprintf(out.job.potential.type, NAME_SIZE, "%s", type);
    out.job.species_count = sscanf(species, "%31s %31s", out.job.species[0].name, out.job.species[1].name);
    struct potential_request request = {.path = scratch_file("potential", text), .keywords = keywords};
    out.ok = potential_file_read(&request, &out.job, &out.note, &out.err);
    return out;
}

static struct outcome read_good(const char *type, const char *text, const char *species)
{
    struct outcome out = read_text(type, text, species, 0);
    ck_assert_msg(out.ok, "%s", out.err.text);
    return out;
}

#define BOND " 3 1 0 100 16 -0.6 0.8 1e-6 1.7 470 2.85 0.15 2.5 "
#define TERSOFF_AB_BUT_BAA                                                                \
    "A A A" BOND "1\nA A B" BOND "2\nA B A" BOND "3\nA B B" BOND "1000\nB A B" BOND "6\n" \
    "B B A" BOND "7\nB B B" BOND "8\n"
#define SW_NUMBERS " 2 2 1.8 21 1.2 -0.33 7 0.6 4 0 "

#define FUNCFL_HEAD "comment\n29 63.55 3.6 fcc\n5 0.5 5 1 3.5\n"
#define FUNCFL FUNCFL_HEAD "0 -1 -2 -3 -4\n5 4 3 2 1\n9 8 7 6 5\n"
#define SETFL_HEAD "one\n\nthree\n2 Ni Al\n4 0.5 4 1 3\n"
#define PAIRS "11 11 11 11\n21 21 21 21\n22 22 22 22\n"
#define SETFL_ELEMENTS SETFL_HEAD "28 58.7 3.5 fcc\n1 1 1 1\n10 10 10 10\n13 27\n2 2 2 2\n20 20 20 20\n"
#define SETFL SETFL_ELEMENTS PAIRS
#define FINNIS_SINCLAIR                                                       \
    SETFL_HEAD "28 58.7 3.5 fcc\n1 1 1 1\n110 110 110 110\n120 120 120 120\n" \
               "13 27 4 fcc\n2 2 2 2\n210 210 210 210\n220 220 220 220\n" PAIRS

static const struct {
    const char *type, *text, *species, *message;
} bad[] = {
    {"tersoff", "", "A", "the file is empty"},
    {"tersoff", "# only a comment\n", "A", ":1: the file has no entries"},
    {"tersoff", "# UNITS: real\nA A A" BOND "1\n", "A", ":1: the file's tag says `UNITS: real`"},
    {"tersoff", "\n \t\n# UNITS: real\nA A A" BOND "1\n", "A", ":3: the file's tag says `UNITS: real`"},
    {"eam", "\nUNITS: real\n\n1 Ni\n", "Ni", ":2: the file's tag says `UNITS: real`"},
    {"tersoff", "\nSi(B) Si(B) Si(B)" BOND "1\n", "Si", ":2: the file has no element 'Si', only Si(B);"},
    {"tersoff", TERSOFF_AB_BUT_BAA, "A B", ":7: the file ends without the entry `B A A`"},
    {"tersoff", "A A A" BOND "1\nA A A" BOND "1\n", "A", ":2: line 1 has an entry for the same"},
    {"tersoff", "A A A" BOND "\n", "A", ":1: the file ends inside the entry of line 1"},
    {"tersoff", "A A A" BOND "\nB B B" BOND "1\n", "A", ":2: 'B' is not a number"},
    {"tersoff", "A A A" BOND "1 14 14 0.95 14\n", "A", ":1: the entry of line 1 has more than"},
    {"tersoff", "A A A" BOND "nan\n", "A", ":1: 'nan' is not a number"},
    {"tersoff", "A A A" BOND "-1\n", "A", ":1: A is -1"},
    {"tersoff", "A A A 2 1 0 1 1 0 1 1 1 1 3 0.1 1 1\n", "A", ":1: m must be 1 or 3"},
    {"tersoff", "A A A 3 1 0 1 1 0 0 1 1 1 3 0.1 1 1\n", "A", ":1: n must be positive"},
    {"tersoff", "A A A 3 1 0 1 0 0 1 1 1 1 3 0.1 1 1\n", "A", ":1: d must be positive"},
    {"tersoff", "A A A 3 1 0 1 1 0 1 1 1 1 3 4 1 1\n", "A", ":1: D must not be larger"},
    {"sw", "A A A" BOND "1\n", "A", "numbers of a plain Stillinger-Weber file"},
    {"sw", "A A A 2 0 1.8 21 1.2 -0.33 7 0.6 4 0 0\n", "A", "the longest cutoff of these species is 0"},
    {"eam", "A A A" SW_NUMBERS "0\n", "A", "no heading of an EAM file"},
    {"eam", FUNCFL, "Ni", ":2: this funcfl file describes one element, of atomic number 29"},
    {"eam", FUNCFL, "Cu X", "which is not 'X'"},
    {"eam", FUNCFL_HEAD "0 -1 -2 -3 -4\n5 4 3\n", "Cu",
     ":5: the file is cut off after 3 of the 5 values of Z"},
    {"eam", FUNCFL_HEAD "0 -1 -2 -3 1,5\n", "Cu", ":4: '1,5' is not a number"},
    {"eam", FUNCFL "1 2 3\n", "Cu", ":7: numbers follow the last table"},
    {"eam", "c\n29 63.55\n5 0 5 1 3.5\n", "Cu", ":3: drho must be positive"},
    {"eam", SETFL, "Cu", ":4: the file has no element 'Cu', only Ni, Al;"},
    {"eam", SETFL_ELEMENTS "11 11 11 11\n", "Ni", ":12: the file is cut off after 0 of the 4 values"},
    {"eam", "\n\n\n3 Ni Al\n", "Ni", ":4: the line counts 3 elements, but names 2"},
    {"eam", "\n\n\n2 Ni Ni\n", "Ni", ":4: two elements are named 'Ni'"},
    {"eam", "\n\n\n1 Ni\n4 0.5 4 1 3 9\n", "Ni", ":5: a number follows the cutoff"},
    {"eam", SETFL_HEAD "0.5 0.5 0.5 0.5\n", "Ni", ":6: the tables of Ni should begin here"},
    {"table", "XY\nN 2\n\n1 1 0 0\n2 2 0 0\n", "A", ":5: the file ends without a table 'AB'; it has XY"},
    {"table", "AB\nN 3\n\n1 1 0 0\n2 2 0 0\n", "A", ":5: the file ends after 2 of the table's 3 rows"},
    {"table", "AB\nN 2\n\n1 2 0 0\n2 1 0 0\n", "A", ":5: r is 1, but must"},
    {"table", "AB\nN 2\n\n1 1 0\n", "A", ":4: "},
    {"table", "AB\nN 2 BITMAP 1 2\n", "A", ":2: BITMAP tables are not supported"},
    {"table", "AB\nR 1 2\n", "A", ":2: the line lacks N"},
    {"table", "AB\nN 2 R 2 1\n", "A", ":2: the range of r"},
    {"table", "AB\nN 2\n1 0 -1e308 0\n2 1e-9 1e308 0\n", "A", ":2: this table's values change too steeply"},
};

START_TEST(a_bad_file_is_refused_with_line_and_cause)
{
    struct outcome out = read_text(bad[_i].type, bad[_i].text, bad[_i].species, 0);
    ck_assert_msg(!out.ok && strstr(out.err.text, bad[_i].message) != NULL, "wanted '%s', got '%s'",
                  bad[_i].message, out.ok ? "no error" : out.err.text);
    job_free(&out.job);
}
END_TEST

START_TEST(triplets_go_by_name_and_lopsided_bonds_are_averaged)
{
    struct outcome out =
        read_good("tersoff", TERSOFF_AB_BUT_BAA "B A # wrapped\n\n A" BOND "\n1002\n", "b A");
    ck_assert(tersoff_entry_of(&out.job, 0, 0, 0)->A == 8 && tersoff_entry_of(&out.job, 1, 1, 0)->A == 2);
    ck_assert(tersoff_entry_of(&out.job, 0, 1, 1)->A == 1001 &&
              tersoff_entry_of(&out.job, 1, 0, 0)->A == 1001);
    ck_assert(out.job.potential.cutoff == 3);
    ck_assert_ptr_nonnull(strstr(out.note.text, "averaged"));
    job_free(&out.job);
}
END_TEST

START_TEST(two_species_may_be_one_element)
{
    struct outcome out = {.job = {.units = UNITS_METAL, .species_count = 2, .potential.type = "tersoff"}};
    struct potential_request request = {.path = scratch_file("potential", TERSOFF_AB_BUT_BAA),
                                        .elements = (const char *[]){"B", "B"}};
    ck_assert(potential_file_read(&request, &out.job, &out.note, &out.err));
    ck_assert(tersoff_entry_of(&out.job, 1, 0, 1)->A == 8);
    ck_assert_str_eq(out.note.text, "");
    job_free(&out.job);
}
END_TEST

START_TEST(tol_shortens_the_cutoff)
{
    struct outcome out = read_good("sw", "A A A" SW_NUMBERS "0.001\n", "A");
    ck_assert(fabs(out.job.potential.cutoff - (3.6 + 2 / log(0.001))) < 1e-14);
    job_free(&out.job);
}
END_TEST

START_TEST(funcfl_holds_charges_and_loses_its_last_points)
{
    const char *without_comment = strchr(FUNCFL, '\n');
    struct outcome out = read_good("eam", _i == 0 ? FUNCFL : without_comment, _i == 0 ? "Cu" : "metal");
    ck_assert(out.job.species[0].mass == 63.55 && eam_grid_of(&out.job)->density_end == 2);
    ck_assert_int_eq(eam_embedding(&out.job, 0).count, 4);
    ck_assert(fabs(eam_r_phi(&out.job, 0, 0).value[1] - 27.2 * 0.529 * 16) < 1e-12);
    ck_assert(eam_density(&out.job, 0, 0).value[3] == 6);
    job_free(&out.job);
}
END_TEST

START_TEST(blank_lines_count_among_an_alloys_comments)
{
    static const char *const comments[] = {"\n\n\n", "\nUNITS: metal\n1 more\n", "\n\n2 elements\n"};
    char *text = text_new("%s1 Ni\n4 0.5 4 1 3\n28 58.7 3.5 fcc\n1 2 3 4\n5 5 5 5\n6 6 6 6\n", comments[_i]);
    struct outcome out = read_good("eam", text, "Ni");
    ck_assert(out.job.species[0].mass == 58.7 && eam_embedding(&out.job, 0).value[3] == 4);
    job_free(&out.job);
    free(text);
}
END_TEST

START_TEST(alloy_tables_go_by_name)
{
    const bool by_pair = _i == 1;
    struct outcome out = read_good("eam", by_pair ? FINNIS_SINCLAIR : SETFL, "Al Ni");
    ck_assert(out.job.species[0].mass == 27 && eam_embedding(&out.job, 0).value[3] == 2);
    ck_assert(eam_density(&out.job, 0, 1).value[3] == (by_pair ? 210 : 20));
    ck_assert(eam_density(&out.job, 1, 0).value[0] == (by_pair ? 120 : 10));
    ck_assert(eam_r_phi(&out.job, 0, 0).value[0] == 22 && eam_r_phi(&out.job, 0, 1).value[0] == 21);
    ck_assert(eam_r_phi(&out.job, 1, 1).value[3] == 11);
    job_free(&out.job);
}
END_TEST

/* A spline with the right end slopes repeats a cubic exactly: here r^3, whose force is -3 r^2. */
static const char *const cubic_tables[] = {
    "AB\nN 4 FPRIME -6 -42\n\n1 1 1 -3\n2 2 8 -12\n3 5 125 -75\n4 7 343 -147\n",
    "other\nN 2\n1 1 0 0\n2 2 0 0\nAB # ours\nN 3 R 1 7 FPRIME -6 -42\n1 1 1 -3\n2 4 64 -48\n3 7 343 -147\n",
    "AB\nN 3 FPRIME -6 -42 RSQ 1 7\n\n1 0 1 -3\n2 0 125 -75\n3 0 343 -147\n",
    "AB\nRSQ 1 7 N 3 FPRIME -6 -42\n\n1 0 1 -3\n2 0 125 -75\n3 0 343 -147\n",
    "R\nR 1 2 N 2\n1 1 0 0\n2 2 0 0\nAB\nFPRIME -6 -42 R 1 7 N 3\n1 1 1 -3\n2 4 64 -48\n3 7 343 -147\n",
};

START_TEST(a_table_is_interpolated_by_splines)
{
    struct outcome out = read_text("table", cubic_tables[_i], "A B", 6.5);
    ck_assert_msg(out.ok, "%s", out.err.text);
    struct table_grid grid = table_grid_of(&out.job);
    ck_assert(table_inner(&out.job, 0, 1) == 1 &&
              fabs(grid.start + grid.intervals * grid.step - 6.5) < 1e-12);
    struct cubic *energy = allocate(2 * (size_t)grid.intervals, sizeof *energy),
                 *force = energy + grid.intervals;
    table_cubics(&out.job, 1, 0, grid, energy, force);
    for (int k = 0; k < grid.intervals; k += 97) {
        const double r = grid.start + (k + 0.5) * grid.step, *e = energy[k].c, *f = force[k].c;
        ck_assert(fabs(e[0] + e[1] / 2 + e[2] / 4 + e[3] / 8 - r * r * r) < 1e-11);
        ck_assert(fabs(f[0] + f[1] / 2 + f[2] / 4 + f[3] / 8 + 3 * r * r) < 1e-11);
    }
    free(energy);
    job_free(&out.job);
}
END_TEST

START_TEST(a_cutoff_must_lie_within_the_tables)
{
    struct outcome out = read_text("table", cubic_tables[0], "A", _i == 0 ? 0.5 : 7.5);
    ck_assert(!out.ok &&
              strstr(out.err.text, _i == 0 ? ":2: this table begins at 1" : ":2: the tables end at 7"));
    job_free(&out.job);
}
END_TEST

SUITE(potential_files)
{
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_line_and_cause, 0, COUNT_OF(bad));
    tcase_add_test(tests, triplets_go_by_name_and_lopsided_bonds_are_averaged);
    tcase_add_test(tests, two_species_may_be_one_element);
    tcase_add_test(tests, tol_shortens_the_cutoff);
    tcase_add_loop_test(tests, funcfl_holds_charges_and_loses_its_last_points, 0, 2);
    tcase_add_loop_test(tests, blank_lines_count_among_an_alloys_comments, 0, 3);
    tcase_add_loop_test(tests, alloy_tables_go_by_name, 0, 2);
    tcase_add_loop_test(tests, a_table_is_interpolated_by_splines, 0, COUNT_OF(cubic_tables));
    tcase_add_loop_test(tests, a_cutoff_must_lie_within_the_tables, 0, 2);
}
