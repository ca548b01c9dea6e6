/* A worker's first moments. It also prepares its last: PVM tells only that a task has ended, so a worker that
 * ends by its own fault leaves word in its slot. */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "worker/sentinel/modes.h"
#include "worker/task/task.h"

enum { MASTER, TICKET, SENTINEL, BOARD, SLOT, SIMD };

static const struct {
    int signal;
    const char *words;
} crashes[] = {
    {SIGSEGV, "segmentation fault"}, {SIGBUS, "bus error"}, {SIGILL, "illegal instruction"},
    {SIGFPE, "arithmetic fault"},    {SIGABRT, "aborted"},  {SIGXCPU, "over its limit of processor time"},
};

static struct slot *own_slot;

static void leave_word(const char *text)
{
    if (own_slot->last_words[0] == '\0')
        strncpy(own_slot->last_words, text, sizeof own_slot->last_words - 1);
}

static void on_crash(int signal)
{
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        if (crashes[i].signal == signal)
            leave_word(crashes[i].words);
    raise(signal);
}

static void prepare_last_words(void)
{
    static char spare_stack[1 << 16];
    fatal_listener = leave_word;
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        struct sigaction action;
        sigaction(crashes[i].signal, NULL, &action);
        if (action.sa_handler != SIG_DFL)
            continue; /* a sanitizer has more to say */
        action = (struct sigaction){.sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_ONSTACK};
        sigaction(crashes[i].signal, &action, NULL);
    }
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
}

void be_task(char **arguments)
{
    int master = number_argument(arguments[MASTER]), slot = number_argument(arguments[SLOT]);
    struct error err;
    struct board *board = board_attach(arguments[BOARD], &err);
    if (board == NULL)
        fatal("%s", err.text);
    own_slot = board_slot(board, slot);
    atomic_store(&own_slot->pid, getpid());
    prepare_last_words();
    join_as_spawned(ROLE_WORKER, number_argument(arguments[SENTINEL]));

    struct bytes hello = {0};
    hello_encode(number_argument(arguments[TICKET]), &hello);
    put_i32(&hello, getpid());
    put_i32(&hello, slot);
    transport_send(master, TAG_WORKER_HELLO, hello.data, hello.size);
    bytes_free(&hello);
    transport_depend_on_route(master);
    atomic_store(&own_slot->sending, false);
    task_serve(master, board, slot, (enum simd_level)number_argument(arguments[SIMD]));
}
