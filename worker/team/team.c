#include <stdlib.h>

#include "common/memory.h"
#include "worker/team/membership.h"

/* One exchange of the butterfly. Tasks past the largest power of two hand their values to a partner first,
 * and get the result from it last. */
struct round {
    int partner;
    bool sends, receives, replaces;
};

enum { MOST_ROUNDS = 16 };

struct team {
    struct mail *mail;
    int self, size;
    struct round rounds[MOST_ROUNDS];
    int round_count;

    struct reduction values;
    int round; /* round_count between reductions */
    bool sent;
    uint64_t flags, next_flags, carried;
    enum { NOT_CARRYING, TO_CARRY, CARRYING } carriage;
    struct bytes message;
};

struct team *team_new(struct mail *mail, int self, int size)
{
    struct team *team = allocate(1, sizeof *team);
    *team = (struct team){.mail = mail, .self = self, .size = size};
    struct round *round = team->rounds;
    int core = 1;
    while (2 * core <= size)
        core *= 2;
    if (self >= core) {
        *round++ = (struct round){self - core, .sends = true, .receives = true, .replaces = true};
    } else {
        if (self + core < size)
            *round++ = (struct round){self + core, .receives = true};
        for (int bit = 1; bit < core; bit *= 2)
            *round++ = (struct round){self ^ bit, .sends = true, .receives = true};
        if (self + core < size)
            *round++ = (struct round){self + core, .sends = true};
    }
    team->round = team->round_count = (int)(round - team->rounds);
    return team;
}

void team_free(struct team *team)
{
    if (team != NULL)
        bytes_free(&team->message);
    free(team);
}

int team_size(const struct team *team)
{
    return team->size;
}

int team_self(const struct team *team)
{
    return team->self;
}

bool team_interrupted(const struct team *team)
{
    return mail_interrupted(team->mail);
}

bool team_is_near(const struct team *team, int task)
{
    return mail_is_near(team->mail, task);
}

void team_send(struct team *team, int to, const void *data, size_t size)
{
    mail_send(team->mail, to, CHANNEL_ENGINE, data, size);
}

bool team_receive(struct team *team, int from, struct reader *message)
{
    /* A reduction under way must not stand still while this task waits. */
    while (!team_reduce_poll(team) && !mail_has(team->mail, from, CHANNEL_ENGINE) &&
           mail_wait(team->mail, from))
        continue;
    return mail_receive(team->mail, from, CHANNEL_ENGINE, message);
}

bool team_has_message(struct team *team, int from)
{
    team_reduce_poll(team);
    return team_interrupted(team) || mail_has(team->mail, from, CHANNEL_ENGINE);
}

static void send_values(struct team *team, int to)
{
    const struct reduction *values = &team->values;
    team->message.size = 0;
    put_i64(&team->message, (int64_t)team->flags);
    put_bytes(&team->message, values->largest, values->largest_count * sizeof *values->largest);
    put_bytes(&team->message, values->sums, values->sum_count * sizeof *values->sums);
    mail_send(team->mail, to, CHANNEL_REDUCTION, team->message.data, team->message.size);
}

static void combine(struct team *team, struct reader in, bool replace)
{
    const struct reduction *values = &team->values;
    team->flags |= (uint64_t)get_i64(&in);
    for (size_t i = 0; i < values->largest_count; i++) {
        int64_t other = get_i64(&in);
        if (other > values->largest[i])
            values->largest[i] = other;
    }
    for (size_t i = 0; i < values->sum_count; i++) {
        unsigned __int128 other;
        get_bytes(&in, &other, sizeof other);
        values->sums[i] = (__int128)(other + (replace ? 0 : (unsigned __int128)values->sums[i]));
    }
    REQUIRE(!in.failed && in.left == 0);
}

static bool run_rounds(struct team *team, bool wait)
{
    for (; team->round < team->round_count; team->round++, team->sent = false) {
        const struct round *round = &team->rounds[team->round];
        struct reader message;
        if (round->sends && !team->sent)
            send_values(team, round->partner);
        team->sent = true;
        if (!round->receives)
            continue;
        if (!wait && !mail_has(team->mail, round->partner, CHANNEL_REDUCTION))
            return false;
        if (!mail_receive(team->mail, round->partner, CHANNEL_REDUCTION, &message))
            return false;
        combine(team, message, round->replaces);
    }
    return true;
}

void team_reduce_begin(struct team *team, struct reduction values)
{
    REQUIRE(team->round == team->round_count || team_interrupted(team));
    team->values = values;
    team->round = 0;
    team->flags = team->carriage == TO_CARRY ? team->next_flags : 0;
    if (team->carriage == TO_CARRY)
        team->carriage = CARRYING;
    team->sent = team->round_count > 0 && team->rounds[0].sends;
    if (team->sent)
        send_values(team, team->rounds[0].partner);
}

bool team_reduce_poll(struct team *team)
{
    return run_rounds(team, false) || team_interrupted(team);
}

bool team_reduce_end(struct team *team)
{
    if (!run_rounds(team, true) || team_interrupted(team))
        return false;
    if (team->carriage == CARRYING) {
        team->carried = team->flags;
        team->carriage = NOT_CARRYING;
    }
    return true;
}

bool team_reduce(struct team *team, struct reduction values)
{
    team_reduce_begin(team, values);
    return team_reduce_end(team);
}

void team_carry(struct team *team, uint64_t flags)
{
    team->next_flags = flags;
    team->carriage = TO_CARRY;
}

uint64_t team_carried(struct team *team)
{
    REQUIRE(team->carriage == NOT_CARRYING);
    return team->carried;
}
