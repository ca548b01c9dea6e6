/* What the master says to the processes that run the virtual machine for it. Each host has a keeper, which
 * is the parent of its PVM daemon, and a sentinel, which is a PVM task. An errand adds the host to PVM and
 * spawns the sentinel. docs/clusters.md says why. */
#ifndef COMMON_MACHINE_H
#define COMMON_MACHINE_H

#include "common/protocol.h"
#include "common/simd_level.h"

/* A keeper talks in lines on its standard streams. Its own begin with this, unlike what ssh or a login script
 * may print. It says "ready PROTOCOL NUMERICS PROGRAM"; hears "first ADDRESS", or "next" and pvmd's arguments
 * but the last; and says "started" and the line that pvmd has printed. */
#define KEEPER_SAYS "steadmd-host: "
#define WORKER_PROGRAM "steadmd-worker"
#define FIREWALL_REMEDY "let TCP and UDP pass between all hosts, on all ports above 1023"
/* What a private virtual machine calls its first host. */
#define FIRST_HOST_LABEL "host0"

/* For this long a host may be silent, a worker frozen, or a link cut. */
#define SILENCE_SECONDS 2.0
/* Time counts only as far as the one who judges was awake: a longer gap between two looks counts as this. */
#define LONGEST_GAP_SECONDS 0.25

enum machine_tag {
    /* These two begin with I32 PROTOCOL_VERSION, I32 NUMERICS_VERSION and an I32 ticket in every version. */
    TAG_HOST_HELLO = FIRST_MACHINE_TAG, /* from a sentinel: then its facts */
    TAG_WORKER_HELLO,                   /* from a worker: then I32 pid, I32 slot */

    TAG_HOST_ADDED,  /* from an errand: I32 ticket, I32 the host */
    TAG_HOST_FAILED, /* from an errand: I32 ticket, and why */

    TAG_PING,  /* to a sentinel: I32 the epoch's member count */
    TAG_SPAWN, /* I32 ticket */
    TAG_KILL,  /* I32 ticket */
    TAG_HARM,  /* I32 harm, I32 tid, F64 factor */

    TAG_BEAT,         /* the answer to a ping: a stall for each worker that makes no progress */
    TAG_WORKER_ENDED, /* I32 ticket, I32 whether it crashed, I64 its step, and its last words */
};

enum harm { HARM_KILL_TASK, HARM_KILL_HOST, HARM_FREEZE_HOST, HARM_SLOW_HOST };

/* What a host's sentinel finds out. */
struct host_facts {
    uint64_t machine; /* the same for hosts that share their cores */
    int cores;        /* those that it may use */
    enum simd_level simd;
    double pace; /* of one core, by a measurement of a few milliseconds; only ratios mean anything */
    pid_t daemon_pid, sentinel_pid; /* 0 unless it is on the master's machine */
};

void host_facts_encode(const struct host_facts *facts, struct bytes *out);
bool host_facts_decode(struct host_facts *facts, struct reader *in);

enum stall_kind {
    STALL_BUSY,      /* computing, or kept from the processor: it tells nothing about the network */
    STALL_LISTENING, /* asleep with nothing to read */
    STALL_SENDING,   /* asleep in a send */
    STALL_STARVED,   /* kept from the processor in a send, which so may be unfinished */
};

/* A worker that has neither sent nor received for a while. */
struct stall {
    int tid, epoch, waits_for;
    enum stall_kind kind;
    double seconds, waiting_seconds; /* the latter are the last of the former */
    int members;
    uint32_t sent[MAX_MEMBERS], received[MAX_MEMBERS];
};

void stall_encode(const struct stall *stall, struct bytes *out);
bool stall_decode(struct stall *stall, struct reader *in);

void hello_encode(int ticket, struct bytes *out);
bool versions_match(int protocol, int numerics, struct error *err);
/* Sets the ticket even if the versions differ. */
bool hello_decode(int *ticket, struct reader *in, struct error *err);

/* The absolute path of the running program. The caller frees it. */
char *own_program(void);
/* The letter by which /proc shows a process's state, or 0 if it is gone. */
char process_state(pid_t pid);

#endif
