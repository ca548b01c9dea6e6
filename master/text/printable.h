/* A message may quote a damaged file or another machine, whose control characters must not reach the
 * terminal. */
#ifndef MASTER_TEXT_PRINTABLE_H
#define MASTER_TEXT_PRINTABLE_H

#include <ctype.h>

enum line_breaks { JOIN_LINES, KEEP_LINES };

/* In place. Newlines and tabs are kept or become spaces, and other control characters become `?`. */
static inline char *make_printable(char *text, enum line_breaks breaks)
{
    for (char *at = text; *at != '\0'; at++) {
        if (*at != '\n' && *at != '\t' && iscntrl((unsigned char)*at))
            *at = '?';
        else if (breaks == JOIN_LINES && iscntrl((unsigned char)*at))
            *at = ' ';
    }
    return text;
}

#endif
