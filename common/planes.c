/* Works on tiles: the same four bytes of sixteen rows. A riffle of a tile's 64 bytes rotates the six bits of
 * their index by one. So four riffles turn rows into planes, and two more turn them back. */
#include "common/planes.h"

#include <string.h>

enum { WORD = 4, TILE_ROWS = 16 };

typedef uint8_t bytes16 __attribute__((vector_size(16)));
typedef uint32_t words4 __attribute__((vector_size(16)));

#define LOWER(a, b) __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define UPPER(a, b) \
    __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
#define UNROLLED _Pragma("GCC unroll 4")

static inline void riffle(bytes16 tile[WORD], int times)
{
    UNROLLED
    for (int i = 0; i < times; i++) {
        const bytes16 a = tile[0], b = tile[1], c = tile[2], d = tile[3];
        tile[0] = LOWER(a, c);
        tile[1] = UPPER(a, c);
        tile[2] = LOWER(b, d);
        tile[3] = UPPER(b, d);
    }
}

static inline uint32_t word_at(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* For a word or a vector of them. */
#define FOLDED(word) ((word) << 1 ^ -((word) >> 31))
#define UNFOLDED(word) ((word) >> 1 ^ -((word) & 1))

/* One word of each row, which are `size` apart, into four planes. */
static void split_words(const uint8_t *from, size_t size, size_t rows, bool folds, uint8_t *planes)
{
    size_t row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) {
        bytes16 tile[WORD];
        UNROLLED
        for (int i = 0; i < WORD; i++, from += 4 * size) {
            words4 words = {word_at(from), word_at(from + size), word_at(from + 2 * size),
                            word_at(from + 3 * size)};
            tile[i] = (bytes16)(folds ? FOLDED(words) : words);
        }
        riffle(tile, 4);
        UNROLLED
        for (size_t byte = 0; byte < WORD; byte++)
            memcpy(planes + byte * rows + row, &tile[byte], TILE_ROWS);
    }
    for (; row < rows; row++, from += size) {
        uint32_t word = folds ? FOLDED(word_at(from)) : word_at(from);
        for (size_t byte = 0; byte < WORD; byte++)
            planes[byte * rows + row] = (uint8_t)(word >> 8 * byte);
    }
}

void planes_split(const struct column *from, size_t rows, uint8_t *planes)
{
    const uint8_t *data = from->data;
    size_t size = column_row_size(from), byte = 0;
    for (; byte + WORD <= size; byte += WORD)
        split_words(data + byte, size, rows, from->type == TYPE_I32, planes + byte * rows);
    for (; byte < size; byte++)
        for (size_t row = 0; row < rows; row++)
            planes[byte * rows + row] = data[row * size + byte];
}

static inline uint8_t byte_of(struct plane plane, size_t row)
{
    return plane.bytes[plane.is_constant ? 0 : row];
}

static void join_words(uint8_t *to, size_t size, size_t rows, bool folds, const struct plane planes[WORD])
{
    size_t row = 0;
    bytes16 tile[WORD], constant[WORD];
    const uint8_t *next[WORD];
    size_t step[WORD];
    for (int byte = 0; byte < WORD; byte++) {
        memset(&constant[byte], planes[byte].bytes[0], TILE_ROWS);
        next[byte] = planes[byte].is_constant ? (const uint8_t *)&constant[byte] : planes[byte].bytes;
        step[byte] = !planes[byte].is_constant;
    }
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) {
        UNROLLED
        for (int byte = 0; byte < WORD; byte++)
            memcpy(&tile[byte], next[byte] + row * step[byte], TILE_ROWS);
        riffle(tile, 2);
        UNROLLED
        for (int i = 0; i < WORD; i++) {
            words4 words = folds ? UNFOLDED((words4)tile[i]) : (words4)tile[i];
            UNROLLED
            for (int lane = 0; lane < 4; lane++, to += size)
                memcpy(to, &(uint32_t){words[lane]}, WORD);
        }
    }
    for (; row < rows; row++, to += size) {
        uint32_t word = 0;
        for (int byte = 0; byte < WORD; byte++)
            word |= (uint32_t)byte_of(planes[byte], row) << 8 * byte;
        memcpy(to, &(uint32_t){folds ? UNFOLDED(word) : word}, WORD);
    }
}

void planes_join(const struct column *to, size_t rows, const struct plane *planes)
{
    uint8_t *data = to->data;
    size_t size = column_row_size(to), byte = 0;
    for (; byte + WORD <= size; byte += WORD)
        join_words(data + byte, size, rows, to->type == TYPE_I32, planes + byte);
    for (; byte < size; byte++) {
        const struct plane plane = planes[byte];
        for (size_t row = 0; row < rows; row++)
            data[row * size + byte] = byte_of(plane, row);
    }
}
