/* The checkpoints of a run's folder: writing the next one, and keeping the two newest. */
#ifndef MASTER_STORE_STORE_H
#define MASTER_STORE_STORE_H

#include "master/store/checkpoint.h"

struct store {
    char *folder;
    struct checkpoint kept[2]; /* undamaged, the newest first */
    int kept_count;
    int64_t last_serial;
    char *damage;            /* a line about each file that was passed over; NULL if none */
    struct unfinished *next; /* being written */
};

/* Changes nothing on disk. A folder that does not exist is an empty store. Fails on a checkpoint of a later
 * format, which is no damage. */
bool store_open(struct store *store, const char *folder, struct error *err);
/* Removes what is unfinished. */
void store_close(struct store *store);

/* Adds one block of pack_atoms to the next checkpoint, and begins that if need be. A block that has travelled
 * has to pass store_block_is_sound first. */
bool store_add_block(struct store *store, struct reader block, struct error *err);
bool store_block_is_sound(struct reader block);
void store_abandon(struct store *store);

struct closing {
    const struct job *job;
    const struct state *state;
    const struct columns *ledger;
    uint64_t atoms_digest;
    const char *tables; /* JSON, for the record */
    bool snapshot;      /* also keep it for good, in DIR/snapshots/, before it counts as a checkpoint */
};

/* Syncs and renames the next checkpoint, which becomes kept[0] without being read again. It replaces one of
 * the same step, stage and `started`. Older and damaged files are then removed. A failure leaves the kept
 * ones. */
bool store_commit(struct store *store, const struct closing *closing, struct error *err);
/* Forgets kept[0], for a resume that cannot use it. Its file goes at the next commit. */
void store_pass_over(struct store *store);

#endif
