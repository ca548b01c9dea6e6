#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/packing.h"
#include "master/store/envelope.h"
#include "tests/support/files.h"
#include "tests/support/run_file.h"
#include "tests/unit/suites.h"

enum { ROWS_IN_BLOCK = 36 }; /* of 108 atoms */

static struct input input;
static struct store store;
static const char *folder;
static struct error err;

static void begin(void)
{
    input = load_run_file("");
    folder = scratch_path("run");
    ck_assert_int_eq(mkdir(folder, 0777), 0);
    ck_assert(store_open(&store, folder, &err));
}

static void end(void)
{
    store_close(&store);
    input_free(&input);
}

static void reopen(void)
{
    store_close(&store);
    ck_assert_msg(store_open(&store, folder, &err), "%s", err.text);
}

static bool add_rows(size_t rows)
{
    bool ok = true;
    for (size_t first = 0; ok && first < rows; first += ROWS_IN_BLOCK) {
        struct bytes block = {0};
        pack_atoms(&input.atoms, first, ROWS_IN_BLOCK, &block);
        ok = store_add_block(&store, reader_of(block.data, block.size), &err);
        bytes_free(&block);
    }
    return ok;
}

static bool commit(int64_t step, bool snapshot)
{
    struct columns ledger = {0};
    *(int64_t *)columns_values(&ledger, "length", TYPE_I64, 1) = 1000 + step;
    input.state.step = step;
    struct closing closing = {
        &input.job, &input.state, &ledger, atoms_digest(&input.atoms, 0, input.atoms.rows), "{}", snapshot};
    bool ok = store_commit(&store, &closing, &err);
    columns_free(&ledger);
    return ok;
}

static void save(int64_t step)
{
    ck_assert_msg(add_rows(input.atoms.rows) && commit(step, false), "%s", err.text);
}

static void assert_files(const char *subfolder, const char *expected)
{
    struct dirent **entries = NULL;
    struct bytes names = {0};
    int count = scandir(scratch_path(subfolder), &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type != DT_DIR) {
            put_bytes(&names, " ", names.size > 0);
            put_bytes(&names, entries[i]->d_name, strlen(entries[i]->d_name));
        }
        free(entries[i]);
    }
    put_bytes(&names, "", 1);
    ck_assert_str_eq((char *)names.data, expected);
    free(entries);
    bytes_free(&names);
}

static off_t size_of(const char *path)
{
    struct stat about;
    ck_assert_int_eq(stat(path, &about), 0);
    return about.st_size;
}

static void flip(const char *path, off_t at)
{
    uint8_t byte = 0;
    int file = open(path, O_RDWR);
    REQUIRE(pread(file, &byte, 1, at) == 1);
    byte ^= (uint8_t)(1 << at % 8);
    REQUIRE(pwrite(file, &byte, 1, at) == 1 && close(file) == 0);
}

START_TEST(a_checkpoint_gives_back_what_was_saved)
{
    save(40);
    struct checkpoint checkpoint;
    struct columns atoms = {0};
    ck_assert(checkpoint_open_newest(folder, &checkpoint, &err));
    ck_assert(checkpoint_read_atoms(&checkpoint, &atoms, &err));
    ck_assert_ptr_null(job_difference(&checkpoint.job, &input.job));
    ck_assert_int_eq(checkpoint.state.step, 40);
    ck_assert_int_eq(*(int64_t *)columns_data(&checkpoint.ledger, "length"), 1040);
    ck_assert_uint_eq(atoms.rows, 108);
    ck_assert_mem_eq(atoms_view(&atoms).velocity, atoms_view(&input.atoms).velocity, 108 * sizeof(vector3));
    ck_assert_uint_eq(checkpoint.digest, state_digest(&checkpoint.state) + atoms_digest(&atoms, 0, 108));
    columns_free(&atoms);
    checkpoint_free(&checkpoint);
}
END_TEST

START_TEST(the_two_newest_are_kept_and_a_users_copy_is_left_alone)
{
    save(10);
    ck_assert_int_eq(link(store.kept[0].path, scratch_path("run/checkpoints/mine.ckpt")), 0);
    save(20);
    reopen();
    save(30);
    save(40);
    assert_files("run/checkpoints", "000003-step-30.ckpt 000004-step-40.ckpt mine.ckpt");
    reopen();
    ck_assert_int_eq(store.kept[0].state.step, 40);
    ck_assert_int_eq(store.kept[1].state.step, 30);
}
END_TEST

START_TEST(saving_one_moment_twice_keeps_the_one_before)
{
    save(10);
    save(20);
    save(20);
    assert_files("run/checkpoints", "000001-step-10.ckpt 000003-step-20.ckpt");
}
END_TEST

START_TEST(a_snapshot_outlives_its_checkpoint)
{
    ck_assert(add_rows(108) && commit(10, true));
    save(20);
    save(30);
    struct checkpoint snapshot;
    ck_assert(checkpoint_open(scratch_path("run/snapshots/step-10.ckpt"), &snapshot, &err));
    ck_assert_int_eq(snapshot.state.step, 10);
    checkpoint_free(&snapshot);
}
END_TEST

START_TEST(a_flipped_bit_in_any_byte_and_any_cut_is_damage)
{
    save(10);
    const char *path = store.kept[0].path;
    struct checkpoint checkpoint;
    off_t size = size_of(path), unnoticed = 0;
    for (off_t at = 0; at < size; at++) {
        flip(path, at);
        unnoticed += checkpoint_examine(path, &checkpoint, &err) != FILE_DAMAGED;
        flip(path, at);
    }
    ck_assert(checkpoint_open(path, &checkpoint, &err));
    checkpoint_free(&checkpoint);
    while (size-- > 0)
        unnoticed += truncate(path, size) != 0 || checkpoint_examine(path, &checkpoint, &err) != FILE_DAMAGED;
    ck_assert_int_eq(unnoticed, 0);
}
END_TEST

START_TEST(a_damaged_newest_is_reported_passed_over_and_replaced)
{
    save(10);
    save(20);
    flip(store.kept[0].path, 1000);
    reopen();
    ck_assert_int_eq(store.kept_count, 1);
    ck_assert_int_eq(store.kept[0].state.step, 10);
    ck_assert_ptr_nonnull(strstr(store.damage, "000002-step-20.ckpt: the checkpoint is damaged"));
    save(20);
    assert_files("run/checkpoints", "000001-step-10.ckpt 000003-step-20.ckpt");
}
END_TEST

START_TEST(damage_after_opening_is_noticed_when_the_atoms_are_read)
{
    save(10);
    flip(store.kept[0].path, store.kept[0].offsets[1] + 500);
    struct columns atoms = {0};
    ck_assert(!checkpoint_read_atoms(&store.kept[0], &atoms, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "is damaged"));
    columns_free(&atoms);
}
END_TEST

START_TEST(a_later_format_is_refused_and_not_taken_for_damage)
{
    save(10);
    struct bytes header = {0};
    put_bytes(&header, "steadmd\n", 8);
    put_i32(&header, CHECKPOINT_FORMAT + 1);
    put_i32(&header, (int32_t)crc32_z(0, header.data, header.size));
    scratch_bytes("run/checkpoints/000002-step-20.ckpt", header.data, header.size);
    store_close(&store);
    ck_assert(!store_open(&store, folder, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "use a newer steadmd"));
    bytes_free(&header);
}
END_TEST

/* The disk fills up in the header, in a block, and one byte before the end. */
START_TEST(a_full_disk_leaves_the_kept_ones)
{
    save(10);
    save(20);
    const off_t room[] = {0, 3000, size_of(store.kept[0].path) - 1};
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    /* Check writes to a file at each assertion, so there is none under the limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)room[_i], before.rlim_max});
    bool saved = add_rows(108) && commit(30, false);
    setrlimit(RLIMIT_FSIZE, &before);

    ck_assert(!saved);
    ck_assert_ptr_nonnull(strstr(err.text, "cannot write a checkpoint in"));
    assert_files("run/checkpoints", "000001-step-10.ckpt 000002-step-20.ckpt");
    save(40);
    reopen();
    ck_assert_ptr_null(store.damage);
    ck_assert_int_eq(store.kept[1].state.step, 20);
}
END_TEST

START_TEST(a_checkpoint_that_lacks_atoms_displaces_nothing)
{
    save(10);
    ck_assert(add_rows(108 - ROWS_IN_BLOCK));
    ck_assert(!commit(20, false));
    assert_files("run/checkpoints", "000001-step-10.ckpt");
}
END_TEST

START_TEST(what_a_killed_master_left_is_ignored_and_cleared)
{
    save(10);
    scratch_file("run/checkpoints/.unfinished", "steadmd\n");
    reopen();
    ck_assert_ptr_null(store.damage);
    save(20);
    assert_files("run/checkpoints", "000001-step-10.ckpt 000002-step-20.ckpt");
}
END_TEST

SUITE(store)
{
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, a_checkpoint_gives_back_what_was_saved);
    tcase_add_test(tests, the_two_newest_are_kept_and_a_users_copy_is_left_alone);
    tcase_add_test(tests, saving_one_moment_twice_keeps_the_one_before);
    tcase_add_test(tests, a_snapshot_outlives_its_checkpoint);
    tcase_add_test(tests, a_flipped_bit_in_any_byte_and_any_cut_is_damage);
    tcase_add_test(tests, a_damaged_newest_is_reported_passed_over_and_replaced);
    tcase_add_test(tests, damage_after_opening_is_noticed_when_the_atoms_are_read);
    tcase_add_test(tests, a_later_format_is_refused_and_not_taken_for_damage);
    tcase_add_loop_test(tests, a_full_disk_leaves_the_kept_ones, 0, 3);
    tcase_add_test(tests, a_checkpoint_that_lacks_atoms_displaces_nothing);
    tcase_add_test(tests, what_a_killed_master_left_is_ignored_and_cleared);
}
