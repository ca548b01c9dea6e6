#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void (*fatal_listener)(const char *text);

#define FORMAT_INTO(message, format)                                   \
    do {                                                               \
        va_list arguments;                                             \
        va_start(arguments, format);                                   \
        vsnprintf((message).text, sizeof(message), format, arguments); \
        va_end(arguments);                                             \
    } while (0)

bool error_set(struct error *err, const char *format, ...)
{
    struct error message;
    FORMAT_INTO(message, format);
    *err = message;
    return false;
}

bool error_at(struct error *err, const char *path, size_t line, const char *format, ...)
{
    struct error message;
    FORMAT_INTO(message, format);
    if (line == 0)
        return error_set(err, "%s: %s", path, message.text);
    return error_set(err, "%s:%zu: %s", path, line, message.text);
}

bool error_system(struct error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    struct error message;
    FORMAT_INTO(message, format);
    return error_set(err, "%s: %s", message.text, cause);
}

void fatal(const char *format, ...)
{
    struct error message;
    FORMAT_INTO(message, format);
    if (fatal_listener != NULL)
        fatal_listener(message.text);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message.text);
    _exit(STATUS_FAILED);
}
