/* One whole-system checkpoint on disk. docs/formats.md gives the layout. */
#ifndef MASTER_STORE_CHECKPOINT_H
#define MASTER_STORE_CHECKPOINT_H

#include "common/state.h"

struct checkpoint {
    char *path;
    int64_t serial; /* counts up within a run's folder */
    int numerics_version;
    struct job job;
    struct state state;
    struct columns ledger;
    struct columns shape; /* the atoms' columns, with no rows */
    uint64_t digest;      /* state_digest plus atoms_digest */
    int64_t blocks;
    /* Block i, as pack_atoms made it, is the file's bytes from offsets[i] to offsets[i + 1]. */
    int64_t *offsets;
};

/* Checks every byte, and reads all but the atoms. */
bool checkpoint_open(const char *path, struct checkpoint *out, struct error *err);
/* The newest undamaged one in a run's folder. */
bool checkpoint_open_newest(const char *folder, struct checkpoint *out, struct error *err);
bool checkpoint_read_atoms(const struct checkpoint *checkpoint, struct columns *out, struct error *err);
/* One block at a time, so that memory does not grow with the system. */
bool checkpoint_visit_atoms(const struct checkpoint *checkpoint,
                            void (*visit)(const struct columns *block, void *context), void *context,
                            struct error *err);
void checkpoint_free(struct checkpoint *checkpoint);

#endif
