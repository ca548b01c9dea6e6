/* Sends atoms to their owners, wherever those are. */
#include <stdlib.h>

#include "common/memory.h"
#include "worker/team.h"

enum { ROWS_IN_A_MESSAGE = 2048, BITS = 64 };

/* The rows for task t are order[first[t]] to order[first[t + 1] - 1]. */
struct hands {
    size_t *first;
    uint32_t *order;
};

static struct hands sort_by_owner(const int32_t *owner, size_t rows, int tasks)
{
    struct hands hands = {allocate((size_t)tasks + 2, sizeof *hands.first),
                          allocate(rows, sizeof *hands.order)};
    for (size_t row = 0; row < rows; row++)
        hands.first[owner[row] + 2]++;
    for (int task = 2; task < tasks + 2; task++)
        hands.first[task] += hands.first[task - 1];
    for (size_t row = 0; row < rows; row++)
        hands.order[hands.first[owner[row] + 1]++] = (uint32_t)row;
    return hands;
}

static void send_rows(struct team *team, int to, const struct columns *atoms, const uint32_t *rows,
                      size_t count)
{
    struct columns some = {0};
    struct bytes message = {0};
    for (size_t done = 0; done < count; done += some.rows) {
        some.rows = message.size = 0;
        columns_append(&some, atoms, rows + done,
                       count - done < ROWS_IN_A_MESSAGE ? count - done : ROWS_IN_A_MESSAGE);
        put_i32(&message, done + some.rows < count);
        columns_encode(&some, 0, some.rows, &message);
        team_send(team, to, message.data, message.size);
    }
    bytes_free(&message);
    columns_free(&some);
}

static bool receive_rows(struct team *team, int from, struct columns *atoms)
{
    for (bool more = true; more;) {
        struct reader message;
        if (!team_receive(team, from, &message))
            return false;
        more = get_i32(&message);
        REQUIRE(columns_decode(atoms, &message));
    }
    return true;
}

bool team_deal(struct team *team, struct columns *atoms, const int32_t *owner)
{
    int tasks = team_size(team), self = team_self(team);
    if (tasks == 1)
        return !team_interrupted(team);
    struct hands hands = sort_by_owner(owner, atoms->rows, tasks);
    /* One bit for each sender and receiver, so that only tasks with something to say exchange messages. */
    size_t words = ((size_t)tasks + BITS - 1) / BITS;
    struct reduction senders = {.sums = allocate(words * tasks, sizeof(__int128)),
                                .sum_count = words * tasks};
    for (int to = 0; to < tasks; to++)
        if (to != self && hands.first[to + 1] > hands.first[to])
            senders.sums[to * words + self / BITS] = (__int128)1 << self % BITS;
    bool ok = team_reduce(team, senders);

    for (int to = 0; ok && to < tasks; to++)
        if (to != self)
            send_rows(team, to, atoms, hands.order + hands.first[to], hands.first[to + 1] - hands.first[to]);
    size_t kept = hands.first[self + 1] - hands.first[self];
    if (kept < atoms->rows)
        columns_thin(atoms, hands.order + hands.first[self], kept);
    for (int from = 0; ok && from < tasks; from++)
        if (senders.sums[self * words + from / BITS] >> from % BITS & 1)
            ok = receive_rows(team, from, atoms);

    free(senders.sums);
    free(hands.first);
    free(hands.order);
    return ok;
}

bool team_deal_by_position(struct team *team, struct columns *atoms, const struct layout *layout,
                           const struct box *box)
{
    struct atom_view view = atoms_view(atoms);
    int32_t *owner = allocate(view.count, sizeof *owner);
    for (size_t i = 0; i < view.count && layout->tasks > 1; i++) {
        double fraction[3];
        box_to_fraction(box, view.position[i], fraction);
        owner[i] = layout_owner(layout, fraction);
    }
    bool ok = team_deal(team, atoms, owner);
    free(owner);
    columns_set_capacity(atoms, atoms->rows);
    return ok;
}
