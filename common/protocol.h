/* What the master and its workers say to each other. docs/architecture.md follows a run through it.
 *
 * Every letter but a fragment begins with its I32 epoch, and one of another epoch is dropped. */
#ifndef COMMON_PROTOCOL_H
#define COMMON_PROTOCOL_H

#include "common/layout.h"
#include "common/report.h"
#include "common/state.h"
#include "common/transport.h"

/* A worker of another version of either is refused. */
enum { PROTOCOL_VERSION = 2, NUMERICS_VERSION = 1 };

/* The members of an epoch are its tasks, then the workers that only hand over a piece of the checkpoint. */
enum { MAX_MEMBERS = 2 * MAX_TASKS, WAITS_FOR_NOBODY = -1, WAITS_FOR_MASTER = -2 };

enum tag {
    TAG_FRAGMENT = FIRST_RUN_TAG, /* between workers */

    TAG_ASSIGN,    /* an assignment, which ends the epoch before */
    TAG_FETCHED,   /* the bytes that were asked for */
    TAG_ORDER,     /* to task 0: I64 gate flags */
    TAG_RECEIPT,   /* to task 0: I64 journals taken, I64 the next alert step */
    TAG_SAVE_HELD, /* send the snapshot at which you hold */
    TAG_PROCEED,   /* go on from it */

    TAG_FETCH,      /* I32 source, I64 offset, I64 size */
    TAG_JOURNAL,    /* from task 0: I64 step, I32 stage, I64 the last step, then entries */
    TAG_FRAME_PART, /* I32 whether more follow, then a block of columns */
    TAG_PEEK_PART,  /* I64 step, F64 time, the box, then a block of columns */
    TAG_BLOCK,      /* packed atoms for the checkpoint on disk */
    TAG_PIECE_SENT, /* after the last of those: I64 their digest, F64 the seconds that they took */
    TAG_HELD,       /* I64 the trail's size, the trail, then samples */
    TAG_LOAD,       /* a struct load, then TALLY_COUNT I64 counts since the one before */
    TAG_FAILURE,    /* I64 step, and the text */
};

enum fetch_source { FETCH_JOB, FETCH_CHECKPOINT };

/* Workers pull large things in parts, so that the master never blocks on a send. */
enum { FETCH_BYTES = 128 << 10 };

/* Between two steps lies a gate. What happens there rides on the step's all-reduce, so that every task does
 * the same at the same step. */
enum gate {
    GATE_REPLICATE = 1 << 0, /* take a snapshot, and give its holder a copy */
    GATE_SAVE = 1 << 1,      /* take a snapshot, and send it to the master */
    GATE_HOLD = 1 << 2,      /* take a snapshot, and wait */
    GATE_RELEASE = 1 << 3,   /* forget the snapshots before the one at RELEASE_SHIFT */
    GATE_PEEK = 1 << 4,      /* show one atom in as many as PEEK_SHIFT says */
    GATE_PEEK_ENERGY = 1 << 5,
    GATE_MEASURE = 1 << 6, /* report the load */
    GATE_AWAITED = 1 << 7, /* some holder still lacks part of a copy */
    /* Why tasks hold by themselves. */
    GATE_KEEP = 1 << 8,  /* the run file asks for a snapshot */
    GATE_END = 1 << 9,   /* only the closing output is left */
    GATE_GOAL = 1 << 10, /* the assignment's goal is reached */
};

enum { PEEK_SHIFT = 16, MOST_THINNING = 0xffff, RELEASE_SHIFT = 32 };

/* Snapshots count from 1 in each epoch, so later ones have larger numbers. */
static inline int64_t snapshot_number(int epoch, uint32_t count)
{
    return (int64_t)epoch << 32 | count;
}

/* Cuts are made from a sample of the atoms, which is large enough to place them to a percent. */
static inline int64_t survey_thinning(int64_t atoms)
{
    return 1 + atoms / 16384;
}

/* A journal entry is its I32 kind and I64 size, and then: */
enum entry_kind {
    ENTRY_STEPPING, /* nothing: every task has its engine open */
    ENTRY_REPORT,   /* report_encode's. Each task sends the atoms of a frame by itself */
    ENTRY_WARNING,  /* the text */
    ENTRY_SNAPSHOT, /* I64 number, I32 gate, F64 seconds frozen an atom, the state, the shape */
    ENTRY_REPLICA,  /* every holder has its copy: I64 number, F64 the seconds that it took task 0 */
};

/* One task's share of the same few steps. */
struct load {
    int64_t steps, atoms;
    double seconds; /* by the clock */
    double waited;  /* of those, for other tasks or the master */
    double cpu;     /* on a processor, spinning in a wait included */
    double replica_seconds, checkpoint_seconds, output_seconds;
    int64_t messages, bytes; /* sent to other hosts */
};

enum { FROM_DISK = 0, NO_HOLDER = -1 };
#define NO_STEP INT64_MAX

struct member {
    int32_t tid, host, slot;
};

/* "Put this checkpoint on this layout." */
struct assignment {
    int epoch, self, member_count;
    struct member members[MAX_MEMBERS];
    struct layout layout;
    int32_t holder[MAX_TASKS]; /* of each task's replicas */
    bool own_core;             /* this worker shares its core with no other */

    int64_t snapshot; /* or FROM_DISK */
    int64_t spared;   /* one more snapshot that must not be forgotten */
    int piece_count;
    int32_t giver[MAX_TASKS];     /* the member that has each piece of the snapshot */
    int64_t file_begin, file_end; /* from disk: this task's blocks */
    int64_t job_size;
    struct state state;
    struct columns shape; /* the atoms' columns, with no rows */

    int64_t alert_step; /* task 0 sends its journal there, and waits for the receipt */
    int64_t goal_step;  /* hold at this step, in this stage or a later one */
    int goal_stage;
    bool trail; /* digest the positions after each step; a hold with a goal adds the state's and the atoms'
                   digests */
};

void assignment_encode(const struct assignment *assignment, struct bytes *out);
bool assignment_decode(struct assignment *assignment, struct reader *in);

/* Without the atoms. The decoded payload points into `in`. */
void report_encode(const struct report *report, struct bytes *out);
struct report report_decode(struct reader *in);

#endif
