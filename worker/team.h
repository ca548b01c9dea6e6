/* The tasks of one epoch, as an engine sees them. A task is known by its id, from 0 to size - 1.
 *
 * A call that returns false was interrupted: the master has ended the epoch, and every later call fails too.
 * The caller returns false in turn, with no message, and is then only closed. */
#ifndef WORKER_TEAM_H
#define WORKER_TEAM_H

#include "common/atoms.h"
#include "common/layout.h"

struct team;

int team_size(const struct team *team);
int team_self(const struct team *team);
bool team_interrupted(const struct team *team);
/* Whether messages to that task pass through memory, in microseconds, and not over a network. */
bool team_is_near(const struct team *team, int task);

/* Copies the message and returns without waiting for the receiver. Messages from one task to another arrive
 * in order. `to` is another task; `size` may be 0. */
void team_send(struct team *team, int to, const void *data, size_t size);
/* Waits for the next message from that task. It is aligned to 64 bytes, and valid until the next call on the
 * team other than team_send. */
bool team_receive(struct team *team, int from, struct reader *message);
/* Whether team_receive would return at once. Also moves a reduction along. */
bool team_has_message(struct team *team, int from);

/* An all-reduce, in place: a butterfly of log2(size) rounds. Every task makes the same reductions in the same
 * order, one at a time. They do not mix with team_send's messages, which may pass in between. */
struct reduction {
    int64_t *largest;
    size_t largest_count;
    __int128 *sums;
    size_t sum_count;
};

bool team_reduce(struct team *team, struct reduction values);
/* The same in parts, to overlap work. The arrays belong to the team until team_reduce_end. */
void team_reduce_begin(struct team *team, struct reduction values);
/* Does what it can without waiting; true once team_reduce_end would return at once. */
bool team_reduce_poll(struct team *team);
bool team_reduce_end(struct team *team);

/* All tasks together: sends row i of `atoms` to task owner[i], however far away, and appends the rows that
 * arrive. It reduces one count for each task, so it is not for every step. */
bool team_deal(struct team *team, struct columns *atoms, const int32_t *owner);
/* The same, to the bricks that hold the atoms' positions. */
bool team_deal_by_position(struct team *team, struct columns *atoms, const struct layout *layout,
                           const struct box *box);

#endif
