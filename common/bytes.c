#include "common/bytes.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void bytes_free(struct bytes *out)
{
    free(out->data);
    *out = (struct bytes){0};
}

void *bytes_extend(struct bytes *out, size_t size)
{
    GROW(out->data, out->capacity, out->size + size);
    out->size += size;
    return out->data + out->size - size;
}

void put_bytes(struct bytes *out, const void *data, size_t size)
{
    if (size > 0)
        memcpy(bytes_extend(out, size), data, size);
}

void put_i32(struct bytes *out, int32_t value)
{
    put_bytes(out, &value, sizeof value);
}

void put_i64(struct bytes *out, int64_t value)
{
    put_bytes(out, &value, sizeof value);
}

void put_f64(struct bytes *out, double value)
{
    put_bytes(out, &value, sizeof value);
}

void put_text(struct bytes *out, const char *text)
{
    put_bytes(out, text, strlen(text) + 1);
}

struct reader reader_of(const void *data, size_t size)
{
    return (struct reader){.at = data != NULL ? data : "", .left = size};
}

const void *get_span(struct reader *in, size_t size)
{
    if (in->failed || size > in->left) {
        in->failed = true;
        return NULL;
    }
    in->at += size;
    in->left -= size;
    return in->at - size;
}

void get_bytes(struct reader *in, void *out, size_t size)
{
    if (size == 0)
        return;
    const void *span = get_span(in, size);
    if (span != NULL)
        memcpy(out, span, size);
    else
        memset(out, 0, size);
}

int32_t get_i32(struct reader *in)
{
    int32_t value;
    get_bytes(in, &value, sizeof value);
    return value;
}

int64_t get_i64(struct reader *in)
{
    int64_t value;
    get_bytes(in, &value, sizeof value);
    return value;
}

double get_f64(struct reader *in)
{
    double value;
    get_bytes(in, &value, sizeof value);
    return value;
}

const char *get_text(struct reader *in)
{
    const char *text = get_span(in, strnlen((const char *)in->at, in->left) + 1);
    return text != NULL ? text : "";
}
