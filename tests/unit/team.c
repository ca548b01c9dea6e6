#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/rig.h"
#include "tests/unit/suites.h"
#include "worker/team/membership.h"

static const int SIZES[] = {1, 2, 3, 5, 8, 13};

static bool reduce_ids(struct team *team, void *unused)
{
    (void)unused;
    int64_t self = team_self(team), size = team_size(team);
    for (int64_t round = 0; round < 50; round++) {
        int64_t largest[2] = {self + round, -self};
        __int128 sum = (__int128)(self - 1) * ((__int128)1 << 100);
        team_carry(team, (uint64_t)1 << self);
        if (!team_reduce(team, (struct reduction){largest, 2, &sum, 1}) || largest[0] != size - 1 + round ||
            largest[1] != 0 || sum != size * (size - 3) / 2 * ((__int128)1 << 100) ||
            team_carried(team) != ((uint64_t)1 << size) - 1)
            return false;
    }
    return true;
}

START_TEST(every_task_gets_the_reduction)
{
    ck_assert(rig_team(SIZES[_i], reduce_ids, NULL));
}
END_TEST

/* Both sides send more than a ring holds before either receives. */
static bool swap_messages(struct team *team, void *unused)
{
    static const size_t sizes[] = {0, 1, 63, 70000, 262144, 262145, 9000000, 5, 300000, 0};
    (void)unused;
    int other = 1 - team_self(team);
    uint8_t *pattern = allocate(9000000 + COUNT_OF(sizes), 1);
    bool ok = true;
    for (size_t i = 0; i < 9000000 + COUNT_OF(sizes); i++)
        pattern[i] = (uint8_t)(i % 251);
    for (int lap = 0; lap < 3; lap++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            team_send(team, other, pattern + i, sizes[i]);
        for (size_t i = 0; ok && i < COUNT_OF(sizes); i++) {
            struct reader got;
            ok = team_receive(team, other, &got) && got.left == sizes[i] && (uintptr_t)got.at % 64 == 0 &&
                 memcmp(got.at, pattern + i, sizes[i]) == 0;
        }
    }
    free(pattern);
    return ok;
}

START_TEST(crossed_messages_arrive_whole_and_in_order)
{
    ck_assert(rig_team(2, swap_messages, NULL));
}
END_TEST

static bool deal_by_remainder(struct team *team, void *unused)
{
    enum { EACH = 13 * 8 * 5 * 3 * 4 };
    (void)unused;
    int size = team_size(team), self = team_self(team);
    struct columns atoms = {0};
    struct atom_view view = atoms_resize(&atoms, EACH);
    int32_t owner[EACH];
    for (int i = 0; i < EACH; i++) {
        view.id[i] = self * EACH + i;
        view.position[i][2] = view.id[i];
        owner[i] = view.id[i] % size;
    }
    bool ok = team_deal(team, &atoms, owner) && atoms.rows == EACH;
    atoms_sort_by_id(&atoms);
    view = atoms_view(&atoms);
    for (int i = 0; ok && i < EACH; i++)
        ok = view.id[i] == i * size + self && view.position[i][2] == view.id[i];
    columns_free(&atoms);
    return ok;
}

START_TEST(dealt_rows_reach_their_owners)
{
    ck_assert(rig_team(SIZES[_i], deal_by_remainder, NULL));
}
END_TEST

SUITE(team)
{
    tcase_add_loop_test(tests, every_task_gets_the_reduction, 0, COUNT_OF(SIZES));
    tcase_add_test(tests, crossed_messages_arrive_whole_and_in_order);
    tcase_add_loop_test(tests, dealt_rows_reach_their_owners, 0, COUNT_OF(SIZES));
}
