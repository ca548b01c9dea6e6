/* Keeps a second run out of a folder, and tells a live run from an interrupted one.
 *
 * NFS passes on locks only for regular files, so the master locks its log of events. That file is never
 * replaced, and a folder that cannot be written already has it. */
#ifndef MASTER_CONTROL_LOCK_H
#define MASTER_CONTROL_LOCK_H

#include "common/error.h"

#define EVENTS_FILE "events.jsonl"

/* Makes the log if need be. Returns the descriptor that holds the lock, or -1. Waits for those who only look.
 * A child that does not exec has to close the descriptor. */
int control_lock(const char *folder, struct error *err);
/* Removes the log if it is empty, so that a refused run leaves nothing. The caller then closes `lock`. */
void control_discard_lock(const char *folder, int lock);

/* Whether a master holds the folder. It does so a little before and after it answers. */
bool control_is_held(const char *folder);
/* The same, and no master takes the folder until the caller closes *look, which may be -1. */
bool control_look_at_lock(const char *folder, int *look);

#endif
