/* What goes into the coordinator, and what comes out. */
#ifndef MASTER_COORDINATOR_EVENTS_H
#define MASTER_COORDINATOR_EVENTS_H

#include "master/coordinator/tables.h"

enum event_kind {
    EVENT_TICK,
    EVENT_HOST_UP,       /* host, facts */
    EVENT_HOST_LOST,     /* host, text */
    EVENT_WORKER_READY,  /* ticket, tid, pid, slot */
    EVENT_WORKER_UNBORN, /* ticket, text */
    EVENT_WORKER_ENDED,  /* tid, crashed, step, text */
    EVENT_LINK_CUT,      /* tid, other_tid */
    EVENT_ALL_STUCK,

    EVENT_STOP,     /* deadline: when to give up on a last checkpoint */
    EVENT_MIGRATE,  /* ticket, task, host */
    EVENT_DRAIN,    /* ticket, host */
    EVENT_ADD_HOST, /* ticket, host */

    /* These carry the epoch in which they happened. */
    EVENT_STEPPING,
    EVENT_PROGRESS, /* step, last_step */
    EVENT_SNAPSHOT, /* number, gate, step, seconds for which it froze the run; all output before it is written
                     */
    EVENT_REPLICA,  /* number, seconds that it cost */
    EVENT_SAVED,    /* number, step, seconds that it cost; it is on disk */
    EVENT_HELD,     /* trails; every task holds at the last snapshot, and the survey is of that */
    EVENT_LOAD,     /* task, load */
    EVENT_FAILURE,  /* task, step, text */
    EVENT_FINISHED,
    FIRST_EPOCH_EVENT = EVENT_STEPPING,
};

struct coordinator_event {
    enum event_kind kind;
    double now, seconds, deadline;
    int epoch, ticket, host, task, tid, other_tid, slot;
    pid_t pid;
    bool crashed;
    int64_t number, step, last_step;
    uint64_t gate;
    const char *text;
    const struct host_facts *facts;
    const struct load *load;
    const struct bytes *trails; /* one for each task */
};

enum action_kind {
    ACTION_START_HOST, /* host */
    ACTION_DROP_HOST,  /* host */
    ACTION_SPAWN,      /* host, ticket */
    ACTION_KILL,       /* tid */
    ACTION_ASSIGN,     /* cut the results back to the assignment's checkpoint, and send it to its members */
    ACTION_ORDER,      /* gate, to task 0 */
    ACTION_SAVE_HELD,
    ACTION_PROCEED,
    ACTION_RECORD, /* record, text, and those of task, host, to_host, source, seconds and gain that are set */
    ACTION_REPLY,  /* ticket, status, text */
    ACTION_END,    /* status, text, and the host if it could not be started */
};

enum { NONE = -1 };

struct action {
    enum action_kind kind;
    int ticket, tid, task, host, to_host;
    uint64_t gate;
    enum exit_status status;
    const char *record, *source;
    double seconds, gain;
    char text[sizeof(struct error)];
};

#endif
