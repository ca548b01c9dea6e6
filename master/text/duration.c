#include "master/text/duration.h"

#include <math.h>
#include <stdio.h>

struct duration_words duration_words(double seconds)
{
    struct duration_words out;
    seconds = fmin(fmax(seconds, 0), 1e12); /* it may come from a damaged file */
    long whole = lround(seconds);
    if (seconds < 10)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    else if (whole < 60)
        snprintf(out.text, sizeof out.text, "%ld s", whole);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%ld min %ld s", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(out.text, sizeof out.text, "%ld h %ld min", whole / 3600, whole / 60 % 60);
    else
        snprintf(out.text, sizeof out.text, "%ld d %ld h", whole / 86400, whole / 3600 % 24);
    return out;
}
