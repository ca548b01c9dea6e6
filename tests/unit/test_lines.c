#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/memory.h"
#include "master/formats/lines.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

enum { LINE_COUNT = 30000, LONG_LINE = 777 };

static size_t padding_of(int line)
{
    return line == LONG_LINE ? 400000 : (size_t)line % 5;
}

/* Many buffers long, so that over the shifts each kind of line end falls on a buffer's edge. */
static const char *numbered_lines(const char *end, int shift, bool gzipped)
{
    const char *path = scratch_path("lines");
    gzFile file = gzopen(path, gzipped ? "w1" : "wT");
    gzprintf(file, "\xEF\xBB\xBF%*s", shift, "");
    for (int line = 1; line <= LINE_COUNT; line++) {
        for (size_t i = 0; i < padding_of(line); i++)
            gzputc(file, '\t');
        gzprintf(file, "%d%s", line, line < LINE_COUNT ? end : "");
    }
    ck_assert_int_eq(gzclose(file), Z_OK);
    return path;
}

/* The number of the last line that held its own number. */
static size_t read_numbered(const char *path, struct error *err)
{
    struct lines in;
    int64_t value = 0;
    size_t good = 0;
    lines_open(&in, path, err);
    while (lines_next(&in) && lines_integer(&in, "it", (int64_t)in.number, (int64_t)in.number, &value) &&
           lines_expect_end(&in, "it"))
        good = in.number;
    lines_fail(&in, "the end");
    lines_close(&in);
    return good;
}

START_TEST(line_ends_and_gzip_make_no_difference)
{
    static const char *const ends[] = {"\n", "\r", "\r\n", "\r\n"};
    struct error err;
    ck_assert_uint_eq(read_numbered(numbered_lines(ends[_i % 4], _i, _i % 3 == 0), &err), LINE_COUNT);
    ck_assert_ptr_nonnull(strstr(err.text, "lines:30000: the end"));
}
END_TEST

START_TEST(a_cut_off_gzip_stream_is_the_error_reported)
{
    const char *path = numbered_lines("\n", 0, true);
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    /* The second lacks only a byte of its checksum's trailer. */
    ck_assert_int_eq(truncate(path, _i == 0 ? status.st_size / 2 : status.st_size - 1), 0);
    struct error err;
    ck_assert_uint_lt(read_numbered(path, &err), LINE_COUNT);
    ck_assert_msg(strstr(err.text, "the gzip data is cut off") != NULL, "%s", err.text);
}
END_TEST

START_TEST(what_is_not_a_text_file_is_named)
{
    static const char utf16[] = "\xFF\xFE"
                                "1\0\n";
    const char *const cases[][2] = {
        {scratch_bytes("wide", utf16, sizeof utf16), "wide:1: there is a NUL byte"},
        {scratch_path("missing"), "missing: cannot be opened: No such file"},
        {source_path("tests"), "tests: cannot be read: Is a directory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        ck_assert_uint_eq(read_numbered(cases[i][0], &err), 0);
        ck_assert_msg(strstr(err.text, cases[i][1]) != NULL, "%s", err.text);
    }
}
END_TEST

START_TEST(comments_and_blank_lines_are_skipped)
{
    struct lines in;
    struct error err;
    ck_assert(lines_open(&in, scratch_file("f", "\n # note\n\t\n a \t b  2.5x# why\n"), &err));
    ck_assert(lines_next_content(&in));
    ck_assert_str_eq(in.comment, " why");
    ck_assert_uint_eq(lines_count_words(&in), 3);
    ck_assert_str_eq(lines_word(&in), "a");
    ck_assert_str_eq(lines_join_words(&in), "b 2.5x");
    ck_assert_str_eq(lines_word(&in), "b");
    double value = 0;
    ck_assert(!lines_double(&in, "the cutoff", &value));
    ck_assert_ptr_nonnull(strstr(err.text, "f:4: the cutoff is '2.5x'"));
    lines_close(&in);
}
END_TEST

SUITE(lines)
{
    tcase_add_loop_test(tests, line_ends_and_gzip_make_no_difference, 0, 16);
    tcase_add_loop_test(tests, a_cut_off_gzip_stream_is_the_error_reported, 0, 2);
    tcase_add_test(tests, what_is_not_a_text_file_is_named);
    tcase_add_test(tests, comments_and_blank_lines_are_skipped);
}
