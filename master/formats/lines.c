#include "master/formats/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/memory.h"

enum { CHUNK = 128 << 10 };

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

bool lines_open(struct lines *in, const char *path, struct error *err)
{
    *in = (struct lines){.path = path, .err = err, .file = gzopen(path, "rbe")};
    if (in->file == NULL)
        return lines_fail(in, "cannot be opened: %s", strerror(errno));
    gzbuffer(in->file, CHUNK / 2);
    GROW(in->buffer, in->capacity, CHUNK + 1);
    in->buffer[0] = '\0';
    in->rest = in->buffer;
    return true;
}

void lines_close(struct lines *in)
{
    if (in->file != NULL)
        gzclose(in->file);
    free(in->buffer);
    *in = (struct lines){0};
}

bool lines_rewind(struct lines *in)
{
    in->number = in->start = in->end = 0;
    in->drained = false;
    in->rest = in->buffer;
    *in->rest = '\0';
    return !in->failed && (gzrewind(in->file) == 0 || lines_fail(in, "must be a file, and not a pipe"));
}

bool lines_fail(struct lines *in, const char *format, ...)
{
    if (in->failed)
        return false;
    in->failed = true;
    char text[sizeof in->err->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return error_at(in->err, in->path, in->number, "%s", text);
}

/* Coordinates that are copied from a web page or a PDF have them. */
static void replace_no_break_spaces(char *at, const char *end)
{
    for (; (at = memchr(at, '\xC2', (size_t)(end - at))) != NULL; at++)
        if (at[1] == '\xA0')
            at[0] = at[1] = ' ';
}

/* Keeps the unread bytes, appends a chunk, and ends them with a NUL. */
static bool refill(struct lines *in)
{
    in->end -= in->start;
    memmove(in->buffer, in->buffer + in->start, in->end);
    in->start = 0;
    GROW(in->buffer, in->capacity, in->end + CHUNK + 1);
    int got = gzread(in->file, in->buffer + in->end, CHUNK);
    int status = Z_OK;
    gzerror(in->file, &status);
    size_t seam = in->end > 0 ? in->end - 1 : 0;
    in->end += got > 0 ? (size_t)got : 0;
    in->buffer[in->end] = '\0';
    replace_no_break_spaces(in->buffer + seam, in->buffer + in->end);
    in->rest = in->buffer + in->end;
    in->drained = got < CHUNK;
    if (status == Z_ERRNO)
        return lines_fail(in, "cannot be read: %s", strerror(errno));
    if (status != Z_OK)
        return lines_fail(in, "the gzip data is %s; copy or compress the file again",
                          status == Z_BUF_ERROR ? "cut off" : "damaged");
    return true;
}

/* Reads until the next line, and the byte after its end, are in the buffer. */
static bool measure_line(struct lines *in, size_t *length)
{
    for (*length = 0;;) {
        *length += strcspn(in->buffer + in->start + *length, "\r\n");
        if (in->start + *length + 1 < in->end || in->drained || *length > LONGEST_LINE)
            return true;
        if (!refill(in))
            return false;
    }
}

bool lines_next(struct lines *in)
{
    size_t length = 0;
    if (in->failed || !measure_line(in, &length))
        return false;
    in->rest = in->buffer + in->start;
    if (in->start == in->end)
        return false;
    in->number++;
    if (length > LONGEST_LINE)
        return lines_fail(in, "the line is longer than the limit of %d MiB", LONGEST_LINE >> 20);

    char *last = in->rest + length;
    in->start += length;
    if (in->start < in->end) {
        if (*last == '\0')
            return lines_fail(in, "there is a NUL byte, so the file is binary or UTF-16; it must be ASCII or "
                                  "UTF-8 text, or that compressed with gzip");
        in->start += last[0] == '\r' && last[1] == '\n' ? 2 : 1;
        *last = '\0';
    }
    /* On any line, because files that were joined keep their marks. */
    if (*in->rest == *BYTE_ORDER_MARK && strncmp(in->rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        in->rest += strlen(BYTE_ORDER_MARK);
    return true;
}

bool lines_next_content(struct lines *in)
{
    while (lines_next(in)) {
        in->comment = lines_cut_comment(in);
        if (lines_has_word(in))
            return true;
    }
    return false;
}

char *lines_cut_comment(struct lines *in)
{
    char *mark = strchrnul(in->rest, '#');
    if (*mark == '\0')
        return mark;
    *mark = '\0';
    return mark + 1;
}

/* Control characters count too: a form feed, or the Ctrl-Z that ends an old DOS file. */
static bool is_blank(char c)
{
    return c != '\0' && (unsigned char)c <= ' ';
}

static bool ends_word(char c)
{
    return (unsigned char)c <= ' ';
}

bool lines_has_word(struct lines *in)
{
    char *at = in->rest;
    while (is_blank(*at))
        at++;
    in->rest = at;
    return *at != '\0';
}

size_t lines_count_words(const struct lines *in)
{
    size_t count = 0;
    for (const char *at = in->rest; *at != '\0'; at++)
        count += !ends_word(at[0]) && ends_word(at[1]);
    return count;
}

char *lines_word(struct lines *in)
{
    if (!lines_has_word(in))
        return NULL;
    char *word = in->rest;
    char *at = word;
    while (!ends_word(*at))
        at++;
    if (*at != '\0')
        *at++ = '\0';
    in->rest = at;
    return word;
}

char *lines_join_words(struct lines *in)
{
    lines_has_word(in);
    char *to = in->rest;
    for (const char *at = in->rest; *at != '\0'; at++) {
        if (!is_blank(*at))
            *to++ = *at;
        else if (!ends_word(at[1]))
            *to++ = ' ';
    }
    *to = '\0';
    return in->rest;
}

static bool refuse_word(struct lines *in, const char *what, const char *wanted)
{
    const char *word = lines_word(in);
    if (word == NULL)
        return lines_fail(in, "the line ends before %s", what);
    return lines_fail(in, "%s is '%.60s', but must be %s", what, word, wanted);
}

bool lines_double(struct lines *in, const char *what, double *out)
{
    lines_has_word(in);
    size_t length = scan_double(in->rest, out);
    if (length == 0 || !ends_word(in->rest[length]))
        return refuse_word(in, what, "a finite number such as -1.5 or 2e-3");
    in->rest += length;
    return true;
}

bool lines_doubles(struct lines *in, const char *what, double *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!lines_double(in, what, &out[i]))
            return false;
    return true;
}

bool lines_integer(struct lines *in, const char *what, int64_t least, int64_t most, int64_t *out)
{
    lines_has_word(in);
    size_t length = scan_integer(in->rest, out);
    if (length == 0 || !ends_word(in->rest[length]) || *out < least || *out > most) {
        char wanted[80];
        (void)snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
        return refuse_word(in, what, wanted);
    }
    in->rest += length;
    return true;
}

bool lines_expect_end(struct lines *in, const char *after)
{
    const char *word = lines_word(in);
    return word == NULL || lines_fail(in, "'%.60s' follows %s, where the line should end", word, after);
}
