/* A failure travels up as one sentence. Only `main` prints it. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

enum exit_status { STATUS_FINISHED = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 };

struct error {
    char text[1024];
};

/* These return false, so that a caller can `return error_set(...)`. Arguments may point into `err`. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* "PATH:LINE: ...", or "PATH: ..." when `line` is 0. */
bool error_at(struct error *err, const char *path, size_t line, const char *format, ...) PRINTF_LIKE(4);
/* "...: " and the text of errno. */
bool error_system(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* For what no caller can mend: no memory, or a broken invariant. Exits with STATUS_FAILED. */
[[noreturn]] void fatal(const char *format, ...) PRINTF_LIKE(1);
/* If set, hears the message before the process ends. */
extern void (*fatal_listener)(const char *text);

/* An assertion that stays on in releases. */
#define REQUIRE(condition) \
    ((condition) ? (void)0 : fatal("internal error at %s:%d: %s", __FILE__, __LINE__, #condition))

#endif
