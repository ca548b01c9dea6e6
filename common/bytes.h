/* Writing and reading the little-endian, fixed-width values of messages and files. */
#ifndef COMMON_BYTES_H
#define COMMON_BYTES_H

#include <stddef.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied to the wire as they are");

/* A growing buffer. All zeros is an empty one; setting `size` to 0 empties it and keeps the memory. */
struct bytes {
    uint8_t *data;
    size_t size, capacity;
};

void bytes_free(struct bytes *out);
/* Appends `size` unset bytes, and returns where they are. */
void *bytes_extend(struct bytes *out, size_t size);
void put_bytes(struct bytes *out, const void *data, size_t size);
void put_i32(struct bytes *out, int32_t value);
void put_i64(struct bytes *out, int64_t value);
void put_f64(struct bytes *out, double value);
void put_text(struct bytes *out, const char *text);

/* Reading past the end gives zeros and sets `failed`, so one check after the last read is enough. */
struct reader {
    const uint8_t *at;
    size_t left;
    bool failed;
};

struct reader reader_of(const void *data, size_t size);
/* Skips `size` bytes and returns where they are, unaligned; NULL if there are fewer. */
const void *get_span(struct reader *in, size_t size);
void get_bytes(struct reader *in, void *out, size_t size);
int32_t get_i32(struct reader *in);
int64_t get_i64(struct reader *in);
double get_f64(struct reader *in);
/* Points into the buffer. */
const char *get_text(struct reader *in);

#endif
