/* Adds one host to PVM and spawns its sentinel. Both calls can block for minutes, which the master must not.
 */
#include <stdlib.h>

#include "common/memory.h"
#include "worker/sentinel/modes.h"

enum { MASTER, TICKET, OWNER, SIMD, HOST, LINE, FIRST_PROGRAM };

static bool add_host(char **arguments, struct error *err)
{
    int host = transport_add_host(arguments[LINE], err);
    if (host == NO_TID)
        return false;
    int32_t added[] = {number_argument(arguments[TICKET]), host};
    transport_send(number_argument(arguments[MASTER]), TAG_HOST_ADDED, added, sizeof added);
    return true;
}

static bool spawn_sentinel(char **arguments, struct error *err)
{
    char *passed[] = {"sentinel",       arguments[MASTER], arguments[TICKET],
                      arguments[OWNER], arguments[SIMD],   NULL};
    for (char **program = arguments + FIRST_PROGRAM; *program != NULL; program++)
        if (transport_spawn(*program, passed, arguments[HOST], err) != NO_TID)
            return true;
    return false;
}

void be_errand(char **arguments)
{
    int master = number_argument(arguments[MASTER]);
    join_as_spawned(ROLE_ERRAND, master);
    struct error err = {""};
    bool is_added = arguments[LINE][0] == '\0' || add_host(arguments, &err);
    if (!is_added || !spawn_sentinel(arguments, &err)) {
        struct bytes letter = {0};
        put_i32(&letter, number_argument(arguments[TICKET]));
        put_text(&letter, err.text);
        transport_send(master, TAG_HOST_FAILED, letter.data, letter.size);
        bytes_free(&letter);
    }
    transport_leave();
    exit(STATUS_FINISHED);
}
