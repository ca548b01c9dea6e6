#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "worker/sentinel/modes.h"

int number_argument(const char *text)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < INT_MIN || number > INT_MAX)
        fatal("\"%s\" is not a number", text);
    return (int)number;
}

int join_as_spawned(enum transport_role role, int served)
{
    /* Had the daemon died before this line, joining fails. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct error err;
    int tid = transport_join(role, NULL, &err);
    if (tid == NO_TID)
        fatal("cannot join PVM: %s", err.text);
    transport_depend_on(served);
    return tid;
}
