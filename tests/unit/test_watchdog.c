#include "common/memory.h"
#include "master/cluster/watchdog.h"
#include "tests/unit/suites.h"

enum { EPOCH = 5, SENDER = 0, RECEIVER = 1, SENT = 9 };

/* Task 0 has sent SENT fragments to task 1. The first row is a cut; most others differ from it in one way. */
static const struct scene {
    const char *what;
    enum stall_kind sender, receiver;
    double seconds, receiver_waited, sender_report_age;
    uint32_t received;
    int receiver_host, receiver_epoch;
    int diagnosis;
} scenes[] = {
    {"a cut", STALL_LISTENING, STALL_LISTENING, 2, 2, 0, SENT - 1, 1, EPOCH, LINK_IS_CUT},
    {"a cut, the sender computing", STALL_BUSY, STALL_LISTENING, 2, 2, 0, SENT - 1, 1, EPOCH, LINK_IS_CUT},
    {"a cut, both sending", STALL_SENDING, STALL_SENDING, 2, 2, 0, SENT - 1, 1, EPOCH, LINK_IS_CUT},
    {"too soon", STALL_LISTENING, STALL_LISTENING, 1.9, 1.9, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a long step of the sender", STALL_BUSY, STALL_LISTENING, 19, 19, 0, SENT, 1, EPOCH, ALL_IS_WELL},
    {"a long step of the receiver", STALL_SENDING, STALL_BUSY, 99, 0, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"its long step just ended", STALL_SENDING, STALL_LISTENING, 9, 0.1, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a starved sender", STALL_STARVED, STALL_LISTENING, 9, 9, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a starved receiver", STALL_LISTENING, STALL_BUSY, 9, 9, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a receiver held in a send", STALL_LISTENING, STALL_SENDING, 9, 9, 0, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a host that falls silent", STALL_SENDING, STALL_LISTENING, 9, 9, 1, SENT - 1, 1, EPOCH, ALL_IS_WELL},
    {"a backlog within a host", STALL_BUSY, STALL_LISTENING, 9, 9, 0, SENT - 1, 0, EPOCH, ALL_IS_WELL},
    {"counts of another epoch", STALL_SENDING, STALL_LISTENING, 9, 9, 0, 0, 1, EPOCH - 1, ALL_IS_WELL},
    {"a deadlock", STALL_LISTENING, STALL_LISTENING, 20, 20, 0, SENT, 1, EPOCH, ALL_ARE_STUCK},
    {"one caught in the epoch before", STALL_LISTENING, STALL_SENDING, 20, 20, 0, 0, 1, EPOCH - 1,
     ALL_ARE_STUCK},
};

static struct watchdog dog;

/* The epoch began at 0, and the reports come at `scene->seconds`. */
static void stage(const struct scene *scene)
{
    static const int tids[] = {100, 101};
    struct stall stalls[] = {
        {tids[SENDER], EPOCH, RECEIVER, scene->sender, scene->seconds, scene->seconds, 2, {0, SENT}, {0}},
        {tids[RECEIVER],
         scene->receiver_epoch,
         SENDER,
         scene->receiver,
         scene->seconds,
         scene->receiver_waited,
         2,
         {0},
         {scene->received}},
    };
    int hosts[] = {0, scene->receiver_host};
    watchdog_watch(&dog, EPOCH, tids, hosts, 2, 0);
    for (int host = 0; host < 2; host++) {
        struct bytes beat = {0};
        for (int task = 0; task < 2; task++)
            if (hosts[task] == host)
                stall_encode(&stalls[task], &beat);
        struct reader in = reader_of(beat.data, beat.size);
        watchdog_hear_beat(&dog, host, &in, scene->seconds - (host == 0 ? scene->sender_report_age : 0));
        bytes_free(&beat);
    }
}

START_TEST(tells_a_cut_from_slowness)
{
    const struct scene *scene = &scenes[_i];
    stage(scene);
    struct diagnosis diagnosis = watchdog_judge(&dog, scene->seconds);
    ck_assert_msg((int)diagnosis.kind == scene->diagnosis, "%s: diagnosis %d", scene->what, diagnosis.kind);
    if (diagnosis.kind == LINK_IS_CUT)
        ck_assert(diagnosis.tid == 100 && diagnosis.other_tid == 101);
    ck_assert_msg(watchdog_judge(&dog, scene->seconds).kind == ALL_IS_WELL, "%s is told twice", scene->what);
    watchdog_free(&dog);
}
END_TEST

START_TEST(a_beat_without_a_stall_withdraws_it)
{
    stage(&scenes[0]);
    watchdog_hear_beat(&dog, 1, &(struct reader){0}, scenes[0].seconds);
    ck_assert(watchdog_judge(&dog, scenes[0].seconds).kind == ALL_IS_WELL);
    watchdog_free(&dog);
}
END_TEST

START_TEST(letters_to_the_master_are_progress)
{
    const struct scene *deadlock = &scenes[COUNT_OF(scenes) - 2];
    stage(deadlock);
    watchdog_hear_letter(&dog, 1);
    ck_assert(watchdog_judge(&dog, deadlock->seconds).kind == ALL_IS_WELL);
    watchdog_free(&dog);
}
END_TEST

START_TEST(a_member_that_is_gone_does_not_hide_a_deadlock)
{
    const struct scene *deadlock = &scenes[COUNT_OF(scenes) - 2];
    stage(deadlock);
    watchdog_hear_beat(&dog, 1, &(struct reader){0}, deadlock->seconds);
    ck_assert(watchdog_judge(&dog, deadlock->seconds).kind == ALL_IS_WELL);
    watchdog_forget(&dog, 101);
    ck_assert(watchdog_judge(&dog, deadlock->seconds).kind == ALL_ARE_STUCK);
}
END_TEST

SUITE(watchdog)
{
    tcase_add_test(tests, a_member_that_is_gone_does_not_hide_a_deadlock);
    tcase_add_loop_test(tests, tells_a_cut_from_slowness, 0, COUNT_OF(scenes));
    tcase_add_test(tests, a_beat_without_a_stall_withdraws_it);
    tcase_add_test(tests, letters_to_the_master_are_progress);
}
