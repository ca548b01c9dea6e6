/* The transport's calls that start tasks, and add and remove hosts. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/transport_internal.h"

enum { TICKLE_FAIL_HOST = 8, LONGEST_PAUSE_MICROSECONDS = 100000 };

const char *transport_complaint(int code)
{
    switch (code) {
    case PvmSysErr:
        return "the PVM daemon does not answer";
    case PvmNoFile:
        return "there is no such program";
    case PvmNoHost:
        return "PVM does not know that host";
    case PvmCantStart:
        return "PVM cannot start its daemon there";
    case PvmDupHost:
        return "PVM has that host already, under another name";
    case PvmBadVersion:
        return "its PVM is of another version";
    case PvmOutOfRes:
        return "PVM is out of processes or descriptors";
    default:
        return pvm_strerror();
    }
}

static int own_daemon(void)
{
    return pvm_tidtohost(pvm_mytid()) | INT_MIN;
}

int transport_host_of(int tid)
{
    return pvm_tidtohost(tid);
}

int transport_spawn(const char *program, char **arguments, const char *host, struct error *err)
{
    int tid = 0, count = GUARDED(pvm_spawn((char *)program, arguments, PvmTaskHost, (char *)host, 1, &tid));
    if (count == 1)
        return tid;
    error_set(err, "cannot start %s: %s", program, transport_complaint(count < 0 ? count : tid));
    return NO_TID;
}

void transport_kill(int tid)
{
    GUARDED(pvm_sendsig(tid, SIGKILL));
}

int transport_hosts(struct pvm_host **hosts)
{
    struct pvmhostinfo *info = NULL;
    int count = 0, formats = 0;
    if (GUARDED(pvm_config(&count, &formats, &info)) < 0)
        count = 0;
    *hosts = allocate((size_t)count + 1, sizeof **hosts);
    for (int i = 0; i < count; i++)
        (*hosts)[i] = (struct pvm_host){info[i].hi_tid, info[i].hi_speed, info[i].hi_name};
    return count;
}

int transport_add_host(const char *line, struct error *err)
{
    int host = 0, count = 0;
    /* PVM adds one host at a time. */
    for (useconds_t pause = 1000; (count = pvm_addhosts((char *[]){(char *)line}, 1, &host)) == PvmAlready;) {
        usleep(pause);
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 8 : 0;
    }
    if (count == 1)
        return host;
    error_set(err, "%s", transport_complaint(count < 0 ? count : host));
    return NO_TID;
}

void transport_fail_host(int host)
{
    GUARDED(pvm_tickle(2, (int[]){TICKLE_FAIL_HOST, host}, NULL, NULL));
}

/* pvm_reg_hoster toggles a flag that outlives pvm_exit, so it would work for a process's first daemon only.
 */
bool transport_become_hoster(struct error *err)
{
    pvm_initsend(PvmDataDefault);
    pvm_pkint(&(int){true}, 1, 1);
    int result = GUARDED(pvm_send(own_daemon(), TM_HOSTER));
    if (result >= 0)
        result = GUARDED(pvm_recv(-1, TM_HOSTER));
    if (result >= 0)
        result = unpack_int();
    return result >= 0 || error_set(err, "%s", transport_complaint(result));
}

void transport_answer_for_daemon(int request, int host, const char *line)
{
    struct pvmminfo info;
    int buffer = pvm_initsend(PvmDataDefault);
    pvm_pkint((int[]){1, host}, 2, 1); /* pvmd wants the count, though the man page calls it implied */
    pvm_pkstr((char *)(line != NULL ? line : "PvmCantStart"));
    pvm_getminfo(buffer, &info);
    info.wid = request;
    pvm_setminfo(buffer, &info);
    GUARDED(pvm_send(own_daemon(), SM_STHOSTACK));
}

void transport_read_daemon_request(int buffer, int size, struct bytes *out)
{
    struct pvmminfo info;
    pvm_getminfo(buffer, &info);
    put_i32(out, info.wid);
    unpack_int(); /* the number of hosts, which transport_add_host keeps at one */
    put_i32(out, unpack_int());
    char *text = allocate((size_t)size + 1, 1);
    for (int field = 0; field < 3; field++) /* options, login, command */
        pvm_upkstr(text);
    put_text(out, text);
    free(text);
}
