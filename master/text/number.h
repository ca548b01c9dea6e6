/* Numbers on the command line. */
#ifndef MASTER_TEXT_NUMBER_H
#define MASTER_TEXT_NUMBER_H

#include <math.h>
#include <stdlib.h>

/* False unless all of the text is one number within the bounds. */
static inline bool read_number(const char *text, double least, double most, double *out)
{
    char *end = NULL;
    *out = strtod(text, &end);
    return end != text && *end == '\0' && *out >= least && *out <= most;
}

static inline bool read_whole_number(const char *text, double least, double most, double *out)
{
    return read_number(text, least, most, out) && *out == floor(*out);
}

#endif
