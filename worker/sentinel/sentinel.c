/* A host's sentinel answers the master's pings, since a worker may be held in a send or a long step. It also
 * spawns the host's workers, which unlike a spawn from afar cannot block, and says how they ended. */
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/sentinel/facts.h"
#include "worker/sentinel/modes.h"
#include "worker/sentinel/vitals.h"

enum { MASTER, TICKET, OWNER, SIMD };

/* A slowed host's workers run once in this time. */
static const double THROTTLE_SECONDS = 0.01;

struct ward {
    int ticket, tid; /* NO_TID once it has ended */
    struct vitals vitals;
};

static struct {
    int master, tid, simd;
    pid_t daemon; /* 0 if it is the user's, and so not ours to harm */
    char *program;
    struct board *board;
    struct ward wards[BOARD_SLOTS];
    int slots_used;
    double looked_at;
    double slowdown, switch_at;
    bool held;
} self;

static void post(enum machine_tag tag, struct bytes *letter)
{
    transport_send(self.master, (int)tag, letter->data, letter->size);
    bytes_free(letter);
}

static pid_t pid_in(int slot)
{
    return atomic_load(&board_slot(self.board, slot)->pid);
}

static void signal_worker(int slot, int signal)
{
    if (self.wards[slot].tid != NO_TID && pid_in(slot) > 0)
        kill(pid_in(slot), signal);
}

static void signal_workers(int signal)
{
    for (int slot = 0; slot < self.slots_used; slot++)
        signal_worker(slot, signal);
}

static void signal_host(int signal)
{
    if (self.daemon > 0)
        kill(self.daemon, signal);
    signal_workers(signal);
}

/* A host that the master has written off, or that has lost the master, is of no use any more. */
static void end_host(void)
{
    signal_workers(SIGKILL);
    signal_host(SIGKILL);
}

static void report_end(int ticket, bool crashed, int64_t step, const char *words)
{
    struct bytes letter = {0};
    put_i32(&letter, ticket);
    put_i32(&letter, crashed);
    put_i64(&letter, step);
    put_text(&letter, words);
    post(TAG_WORKER_ENDED, &letter);
}

/* PVM reports a worker's end while its process may still hold the slot's bell. */
static int free_slot(void)
{
    for (int slot = 0; slot < self.slots_used; slot++)
        if (self.wards[slot].tid == NO_TID && (pid_in(slot) == 0 || kill(pid_in(slot), 0) != 0))
            return slot;
    return self.slots_used < BOARD_SLOTS ? self.slots_used++ : -1;
}

static void spawn(int ticket)
{
    int slot = free_slot();
    if (slot < 0) {
        report_end(ticket, true, -1, "the host has too many workers");
        return;
    }
    struct slot *shown = board_slot(self.board, slot);
    memset(shown, 0, sizeof *shown);
    atomic_store(&shown->step, -1);
    atomic_store(&shown->waits_for, WAITS_FOR_MASTER);
    atomic_store(&shown->sending, true); /* its hello */

    char *arguments[] = {"task",
                         text_new("%d", self.master),
                         text_new("%d", ticket),
                         text_new("%d", self.tid),
                         board_address(self.board),
                         text_new("%d", slot),
                         text_new("%d", self.simd),
                         NULL};
    struct error err;
    int tid = transport_spawn(self.program, arguments, ".", &err);
    for (char **argument = arguments + 1; *argument != NULL; argument++)
        free(*argument);
    self.wards[slot] = (struct ward){.ticket = ticket, .tid = tid};
    if (tid == NO_TID)
        report_end(ticket, true, -1, err.text);
    else
        transport_report_end(tid);
}

static void on_worker_ended(int slot, const char *how)
{
    struct ward *ward = &self.wards[slot];
    struct slot *shown = board_slot(self.board, slot);
    shown->last_words[sizeof shown->last_words - 1] = '\0';
    bool crashed = shown->last_words[0] != '\0';
    ward->tid = NO_TID;
    report_end(ward->ticket, crashed, atomic_load(&shown->step), crashed ? shown->last_words : how);
}

static void kill_worker(int slot)
{
    if (pid_in(slot) > 0)
        signal_worker(slot, SIGKILL);
    else
        transport_kill(self.wards[slot].tid);
}

static void beat(int members)
{
    REQUIRE(members >= 0 && members <= MAX_MEMBERS);
    double now = clock_now(), elapsed = fmin(now - self.looked_at, LONGEST_GAP_SECONDS);
    self.looked_at = now;
    struct bytes letter = {0};
    for (int slot = 0; slot < self.slots_used; slot++) {
        struct ward *ward = &self.wards[slot];
        struct slot *shown = board_slot(self.board, slot);
        struct stall stall;
        if (ward->tid == NO_TID)
            continue;
        if (!vitals_look(&ward->vitals, shown, elapsed)) {
            /* One that hangs in the kernel may outlive the signal, so its end is not awaited. */
            kill_worker(slot);
            on_worker_ended(slot, "it was frozen");
        } else if (vitals_stall(&ward->vitals, shown, members, &stall)) {
            stall.tid = ward->tid;
            stall_encode(&stall, &letter);
        }
    }
    post(TAG_BEAT, &letter);
    /* With a frozen daemon, this was the last beat. */
    transport_call_daemon();
}

static int slot_of(int tid)
{
    for (int slot = 0; slot < self.slots_used; slot++)
        if (self.wards[slot].tid == tid)
            return slot;
    return -1;
}

static void do_harm(struct reader *order)
{
    enum harm harm = (enum harm)get_i32(order);
    int slot = slot_of(get_i32(order));
    if (harm == HARM_SLOW_HOST) {
        self.slowdown = get_f64(order);
    } else if (harm != HARM_KILL_TASK) {
        int signal = harm == HARM_KILL_HOST ? SIGKILL : SIGSTOP;
        signal_host(signal);
        raise(signal);
    } else if (slot >= 0) {
        signal_worker(slot, SIGKILL);
    }
}

/* Gives the seconds until it is due again. */
static double throttle(void)
{
    if (self.slowdown <= 1 && !self.held)
        return 1;
    double now = clock_now();
    if (now >= self.switch_at) {
        self.held = !self.held;
        signal_workers(self.held ? SIGSTOP : SIGCONT);
        double share = 1 / fmax(1, self.slowdown);
        self.switch_at = now + THROTTLE_SECONDS * (self.held ? 1 - share : share);
    }
    return self.switch_at - now;
}

static void obey(struct letter *letter)
{
    if (letter->tag == TAG_TASK_ENDED) {
        int slot = slot_of(letter->from);
        if (slot >= 0)
            on_worker_ended(slot, pid_in(slot) == 0 ? "it ended before it could start" : "it was killed");
    } else if (letter->tag == TAG_PING) {
        beat(get_i32(&letter->body));
    } else if (letter->tag == TAG_SPAWN) {
        spawn(get_i32(&letter->body));
    } else if (letter->tag == TAG_HARM) {
        do_harm(&letter->body);
    } else if (letter->tag == TAG_KILL) {
        for (int slot = 0, ticket = get_i32(&letter->body); slot < self.slots_used; slot++)
            if (self.wards[slot].ticket == ticket && self.wards[slot].tid != NO_TID)
                kill_worker(slot);
    }
}

[[noreturn]] static void give_up(int ticket, const char *why)
{
    struct bytes letter = {0};
    put_i32(&letter, ticket);
    put_text(&letter, why);
    post(TAG_HOST_FAILED, &letter);
    transport_leave();
    exit(STATUS_FAILED);
}

void be_sentinel(char **arguments)
{
    int ticket = number_argument(arguments[TICKET]);
    self.master = number_argument(arguments[MASTER]);
    self.tid = join_as_spawned(ROLE_WORKER, self.master);
    self.program = own_program();
    struct error err;
    self.board = board_create(&err);
    if (self.board == NULL)
        give_up(ticket, err.text);
    struct bytes letter = {0};
    post(TAG_BEAT, &letter); /* only to open the route */
    if (!transport_keep_probing(self.master))
        give_up(ticket, "it cannot connect to the master; " FIREWALL_REMEDY);

    struct host_facts facts = measure_host();
    facts.daemon_pid = transport_daemon_pid();
    facts.sentinel_pid = getpid();
    self.daemon = strcmp(arguments[OWNER], "private") == 0 ? facts.daemon_pid : 0;
    int simd = number_argument(arguments[SIMD]);
    self.simd = simd >= 0 ? simd : (int)facts.simd;
    atexit(end_host);

    hello_encode(ticket, &letter);
    host_facts_encode(&facts, &letter);
    post(TAG_HOST_HELLO, &letter);
    transport_depend_on_route(self.master);
    for (;;) {
        for (struct letter order; transport_receive(&order);)
            obey(&order);
        transport_sleep(-1, throttle());
    }
}
