/* The side of a team that engines do not see. */
#ifndef WORKER_TEAM_MEMBERSHIP_H
#define WORKER_TEAM_MEMBERSHIP_H

#include "worker/team.h"
#include "worker/team/mail.h"

/* The first `size` members of the mail's present epoch. */
struct team *team_new(struct mail *mail, int self, int size);
void team_free(struct team *team); /* accepts NULL */

/* Lets the next reduction carry some flags, at no cost in messages. All tasks call it at the same point. */
void team_carry(struct team *team, uint64_t flags);
/* After that reduction: the flags that any task set. */
uint64_t team_carried(struct team *team);

#endif
