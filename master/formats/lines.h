/* Reads a text file, gzipped or not, a line and a word at a time. A byte order mark, no-break spaces, and LF,
 * CRLF or CR line ends make no difference. The first failure is the one reported, so a reader can write
 *
 *     if (!lines_next(in))
 *         return lines_fail(in, "the file ends after %zu atoms", count);
 *
 * and a damaged gzip stream is still named as the cause. */
#ifndef MASTER_FORMATS_LINES_H
#define MASTER_FORMATS_LINES_H

#include "common/error.h"
#include "master/formats/decimal.h"

enum { LONGEST_LINE = 64 << 20 };

struct lines {
    const char *path;
    size_t number; /* of the present line, from 1 */
    char *rest;    /* what is unread of it; it and its words last until the next line is read */
    char *comment; /* that lines_next_content cut off */
    bool failed;   /* tells a failure from the end of the file */

    struct error *err;
    struct gzFile_s *file;
    char *buffer;
    size_t start, end, capacity; /* of the bytes after the present line */
    bool drained;
};

/* Borrows `path`, and `err` for every later failure. */
bool lines_open(struct lines *in, const char *path, struct error *err);
void lines_close(struct lines *in); /* also after a failed open, or on all zeros */
/* Starts again from the first line. */
bool lines_rewind(struct lines *in);
/* Reports "PATH:LINE: ..." unless a failure came first. Returns false. */
bool lines_fail(struct lines *in, const char *format, ...) PRINTF_LIKE(2);

/* False at the end of the file, or after a failure. */
bool lines_next(struct lines *in);
/* Moves to the next line that has a word outside a # comment, and cuts the comment off. */
bool lines_next_content(struct lines *in);
/* Cuts a # comment off the rest of the line, and returns its text; "" if there is none. */
char *lines_cut_comment(struct lines *in);

/* Skips spaces and tabs, and says whether anything is left of the line. */
bool lines_has_word(struct lines *in);
size_t lines_count_words(const struct lines *in); /* that are left */
char *lines_word(struct lines *in);               /* NULL at the end of the line */
/* Puts single spaces between the words that are left, and returns them, still unread. */
char *lines_join_words(struct lines *in);

/* These read the line's next word, or fail. `what` names it in the message: "the cutoff". */
bool lines_double(struct lines *in, const char *what, double *out);
bool lines_doubles(struct lines *in, const char *what, double *out, size_t count);
bool lines_integer(struct lines *in, const char *what, int64_t least, int64_t most, int64_t *out);
/* Fails if a word is left. `after` names the last one that belongs there. */
bool lines_expect_end(struct lines *in, const char *after);

#endif
