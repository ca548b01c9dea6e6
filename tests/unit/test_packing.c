#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/atoms.h"
#include "common/memory.h"
#include "common/packing.h"
#include "common/random.h"
#include "tests/unit/suites.h"

/* Noise, runs and constants, so that every form of plane is there, in every type of column. */
static struct columns mixed_atoms(size_t count)
{
    struct columns set = {0};
    struct atom_view atoms = atoms_resize(&set, count);
    int64_t *wide = columns_ensure(&set, "wide", TYPE_I64, 1);
    float *narrow = columns_ensure(&set, "narrow", TYPE_F32, 2);
    struct random_stream random = random_stream(count, RANDOM_SAMPLE, 0, 0);
    for (size_t i = 0; i < count; i++) {
        atoms.id[i] = (int32_t)i + 1;
        atoms.species[i] = (uint8_t)(i / 40 % 3);
        random_normals(&random, atoms.velocity[i], 3);
        for (int axis = 0; axis < 3; axis++) {
            atoms.position[i][axis] = 30 * random_uniform(&random);
            atoms.image[i][axis] = (int32_t)(random_bits(&random) % 3) - 1;
        }
        wide[i] = -7;
        narrow[2 * i] = -0.0f;
    }
    if (count > 1)
        atoms.image[0][0] = INT32_MIN, atoms.image[1][0] = INT32_MAX;
    return set;
}

static struct bytes packed(size_t count)
{
    struct columns atoms = mixed_atoms(count);
    struct bytes block = {0};
    pack_atoms(&atoms, 0, count, &block);
    columns_free(&atoms);
    return block;
}

static bool unpacks(const struct bytes *block, size_t size)
{
    struct columns atoms = {0};
    struct reader in = reader_of(block->data, size);
    bool ok = unpack_atoms(&atoms, &in);
    columns_free(&atoms);
    return ok;
}

static const size_t counts[] = {0, 1, 2, 255, 257, PACKED_ROWS, 2 * PACKED_ROWS + 3};

START_TEST(blocks_give_back_every_bit)
{
    struct columns atoms = mixed_atoms(counts[_i]), back = {0};
    struct bytes blocks = {0};
    for (size_t first = 0; first <= atoms.rows; first += PACKED_ROWS)
        pack_atoms(&atoms, first, atoms.rows - first < PACKED_ROWS ? atoms.rows - first : PACKED_ROWS,
                   &blocks);
    for (struct reader in = reader_of(blocks.data, blocks.size); in.left > 0;)
        ck_assert(unpack_atoms(&back, &in));

    ck_assert_uint_eq(back.rows, atoms.rows);
    ck_assert(columns_alike(&atoms, &back));
    for (int c = 0; c < atoms.count && atoms.rows > 0; c++)
        ck_assert_msg(memcmp(atoms.column[c].data, back.column[c].data,
                             atoms.rows * column_row_size(&atoms.column[c])) == 0,
                      "%s differs", atoms.column[c].name);
    columns_free(&atoms);
    columns_free(&back);
    bytes_free(&blocks);
}
END_TEST

START_TEST(a_block_is_little_more_than_its_noise)
{
    /* Of 81 bytes a row, 48 are random positions and velocities. */
    struct bytes block = packed(PACKED_ROWS);
    ck_assert_uint_lt(block.size, 50 * PACKED_ROWS);
    bytes_free(&block);
}
END_TEST

START_TEST(a_block_tells_its_size_and_columns)
{
    struct bytes block = packed(100);
    struct columns shape;
    ck_assert_uint_eq(packed_size(reader_of(block.data, 3)), 0);
    ck_assert_uint_eq(packed_size(reader_of(block.data, 4)), block.size);
    ck_assert(packed_describe(reader_of(block.data, block.size), &shape));
    ck_assert_uint_eq(shape.rows, 100);
    ck_assert_uint_eq(columns_find(&shape, "narrow")->width, 2);
    bytes_free(&block);
}
END_TEST

START_TEST(every_flipped_bit_and_every_cut_is_noticed)
{
    struct bytes block = packed(50);
    size_t unnoticed = 0;
    for (size_t bit = 0; bit < 8 * block.size; bit++) {
        block.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        unnoticed += unpacks(&block, block.size);
        block.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    for (size_t size = 0; size < block.size; size++)
        unnoticed += unpacks(&block, size);
    ck_assert_uint_eq(unnoticed, 0);
    ck_assert(unpacks(&block, block.size));
    bytes_free(&block);
}
END_TEST

START_TEST(a_wrong_row_count_is_refused_even_with_the_right_crc)
{
    static const int32_t wrong[] = {-1, 0, 49, 51, PACKED_ROWS + 1};
    struct bytes block = packed(50);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        memcpy(block.data + 4, &wrong[i], 4);
        block.size -= 4;
        put_i32(&block, (int32_t)crc32_z(0, block.data, block.size));
        ck_assert(packed_is_sound(reader_of(block.data, block.size)));
        ck_assert_msg(!unpacks(&block, block.size), "%d rows", wrong[i]);
    }
    bytes_free(&block);
}
END_TEST

START_TEST(a_block_with_other_columns_is_not_appended)
{
    struct bytes block = packed(10);
    struct columns atoms = {0};
    atoms_resize(&atoms, 5);
    struct reader in = reader_of(block.data, block.size);
    ck_assert(!unpack_atoms(&atoms, &in));
    ck_assert_uint_eq(atoms.rows, 5);
    columns_free(&atoms);
    bytes_free(&block);
}
END_TEST

SUITE(packing)
{
    tcase_add_loop_test(tests, blocks_give_back_every_bit, 0, COUNT_OF(counts));
    tcase_add_test(tests, a_block_is_little_more_than_its_noise);
    tcase_add_test(tests, a_block_tells_its_size_and_columns);
    tcase_add_test(tests, every_flipped_bit_and_every_cut_is_noticed);
    tcase_add_test(tests, a_wrong_row_count_is_refused_even_with_the_right_crc);
    tcase_add_test(tests, a_block_with_other_columns_is_not_appended);
}
