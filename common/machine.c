#include "common/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void host_facts_encode(const struct host_facts *facts, struct bytes *out)
{
    put_i64(out, (int64_t)facts->machine);
    put_i32(out, facts->cores);
    put_i32(out, (int32_t)facts->simd);
    put_f64(out, facts->pace);
    put_i32(out, facts->daemon_pid);
    put_i32(out, facts->sentinel_pid);
}

bool host_facts_decode(struct host_facts *facts, struct reader *in)
{
    facts->machine = (uint64_t)get_i64(in);
    facts->cores = get_i32(in);
    uint32_t simd = (uint32_t)get_i32(in);
    facts->simd = simd < SIMD_COUNT ? (enum simd_level)simd : SIMD_SCALAR;
    facts->pace = get_f64(in);
    facts->daemon_pid = get_i32(in);
    facts->sentinel_pid = get_i32(in);
    return !in->failed && facts->cores > 0 && facts->pace > 0;
}

void stall_encode(const struct stall *stall, struct bytes *out)
{
    put_i32(out, stall->tid);
    put_i32(out, stall->epoch);
    put_i32(out, stall->waits_for);
    put_i32(out, (int32_t)stall->kind);
    put_f64(out, stall->seconds);
    put_f64(out, stall->waiting_seconds);
    put_i32(out, stall->members);
    put_bytes(out, stall->sent, (size_t)stall->members * sizeof *stall->sent);
    put_bytes(out, stall->received, (size_t)stall->members * sizeof *stall->received);
}

bool stall_decode(struct stall *stall, struct reader *in)
{
    stall->tid = get_i32(in);
    stall->epoch = get_i32(in);
    stall->waits_for = get_i32(in);
    stall->kind = (enum stall_kind)get_i32(in);
    stall->seconds = get_f64(in);
    stall->waiting_seconds = get_f64(in);
    stall->members = get_i32(in);
    if (stall->members < 0 || stall->members > MAX_MEMBERS)
        return false;
    get_bytes(in, stall->sent, (size_t)stall->members * sizeof *stall->sent);
    get_bytes(in, stall->received, (size_t)stall->members * sizeof *stall->received);
    return !in->failed;
}

void hello_encode(int ticket, struct bytes *out)
{
    put_i32(out, PROTOCOL_VERSION);
    put_i32(out, NUMERICS_VERSION);
    put_i32(out, ticket);
}

bool versions_match(int protocol, int numerics, struct error *err)
{
    return (protocol == PROTOCOL_VERSION && numerics == NUMERICS_VERSION) ||
           error_set(err,
                     "its " WORKER_PROGRAM
                     " has protocol %d and numerics %d, but this steadmd has %d and %d; "
                     "install the same version on every host",
                     protocol, numerics, PROTOCOL_VERSION, NUMERICS_VERSION);
}

bool hello_decode(int *ticket, struct reader *in, struct error *err)
{
    int protocol = get_i32(in), numerics = get_i32(in);
    *ticket = get_i32(in);
    return versions_match(protocol, numerics, err);
}

char *own_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (path == NULL)
        fatal("cannot find this program through /proc/self/exe: %s", strerror(errno));
    return path;
}

char process_state(pid_t pid)
{
    char path[32], text[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    /* It follows the program's name, which is in parentheses and may hold some. */
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    if (name_end == NULL)
        return 0;
    return name_end[2];
}
