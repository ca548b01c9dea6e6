/* The coordinator's parts, as they see each other. */
#ifndef MASTER_COORDINATOR_INTERNAL_H
#define MASTER_COORDINATOR_INTERNAL_H

#include "master/coordinator/coordinator.h"

typedef const struct coordinator_event *event_in;

/* actions.c. The action is valid until the next one is added. */
struct action *act(struct coordinator *c, enum action_kind kind);
struct action *act_record(struct coordinator *c, const char *record, const char *format, ...) PRINTF_LIKE(3);
void act_reply(struct coordinator *c, int ticket, enum exit_status status, const char *format, ...)
    PRINTF_LIKE(4);
void act_end(struct coordinator *c, enum exit_status status, const char *format, ...) PRINTF_LIKE(3);

static inline const char *host_name(const struct coordinator *c, int host)
{
    return c->tables.hosts[host].name;
}

/* hosts.c */
void on_host_up(struct coordinator *c, event_in event);
void on_host_lost(struct coordinator *c, event_in event);
void on_link_cut(struct coordinator *c, event_in event);
void start_host(struct coordinator *c, int host);
/* Its work is moved away, and it is then released. */
void retire_host(struct coordinator *c, int host, enum host_state state);
bool has_other_host_up(const struct coordinator *c, int host);
/* Starts the hosts that are due, and says which are usable. False if none is. */
bool tend_hosts(struct coordinator *c);
void release_idle_hosts(struct coordinator *c);

/* workers.c */
void on_worker_ready(struct coordinator *c, event_in event);
int worker_by_tid(const struct coordinator *c, int tid);
int worker_by_ticket(const struct coordinator *c, int ticket);
/* Takes it out of the tables, and ends the epoch if that needed it. */
void forget_worker(struct coordinator *c, int worker);
void kill_worker(struct coordinator *c, int worker);
/* Picks a worker for each task of the plan, spawns those that lack, and kills those that nothing needs. True
 * if all are ready. */
bool staff_plan(struct coordinator *c, int chosen[MAX_TASKS]);

/* faults.c */
void on_worker_ended(struct coordinator *c, event_in event);
void on_worker_unborn(struct coordinator *c, event_in event);
void on_all_stuck(struct coordinator *c);
void on_failure(struct coordinator *c, event_in event);
void break_epoch(struct coordinator *c);
void ban_host(struct coordinator *c, int host, const char *why);

/* epochs.c */
void end_epoch(struct coordinator *c);
void begin_epoch(struct coordinator *c, const int chosen[MAX_TASKS]);
void on_stepping(struct coordinator *c);
void on_load(struct coordinator *c, event_in event);

/* checkpoints.c */
/* NULL for the one on disk. */
const struct snapshot *newest_snapshot(const struct coordinator *c);
void forget_holder(struct snapshot *snapshot, int worker);
void on_snapshot(struct coordinator *c, event_in event);
void on_replica(struct coordinator *c, event_in event);
void on_saved(struct coordinator *c, event_in event);
void on_held(struct coordinator *c, event_in event);
/* While the tasks step. */
void order_next_gate(struct coordinator *c, bool staffed);
bool audit_is_due(const struct coordinator *c);

/* requests.c */
void on_request(struct coordinator *c, event_in event);
void answer_requests(struct coordinator *c);
/* Those that were waiting for the host to come up. */
void refuse_requests_for(struct coordinator *c, int host, const char *why);

#endif
