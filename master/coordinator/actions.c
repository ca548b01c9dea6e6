#include <stdarg.h>
#include <stdio.h>

#include "common/memory.h"
#include "master/coordinator/internal.h"

#define WRITE_TEXT(action, format)                                                \
    do {                                                                          \
        va_list arguments;                                                        \
        va_start(arguments, format);                                              \
        (void)vsnprintf((action)->text, sizeof(action)->text, format, arguments); \
        va_end(arguments);                                                        \
    } while (0)

struct action *act(struct coordinator *c, enum action_kind kind)
{
    GROW(c->actions, c->action_capacity, c->action_count + 1);
    struct action *action = &c->actions[c->action_count++];
    *action = (struct action){.kind = kind, .task = NONE, .host = NONE, .to_host = NONE, .seconds = NONE};
    return action;
}

struct action *act_record(struct coordinator *c, const char *record, const char *format, ...)
{
    struct action *action = act(c, ACTION_RECORD);
    action->record = record;
    WRITE_TEXT(action, format);
    return action;
}

void act_reply(struct coordinator *c, int ticket, enum exit_status status, const char *format, ...)
{
    struct action *action = act(c, ACTION_REPLY);
    action->ticket = ticket;
    action->status = status;
    WRITE_TEXT(action, format);
}

void act_end(struct coordinator *c, enum exit_status status, const char *format, ...)
{
    if (c->phase == PHASE_ENDED)
        return;
    c->phase = PHASE_ENDED;
    for (; c->request_count > 0; c->request_count--)
        act_reply(c, c->requests[c->request_count - 1].ticket, STATUS_FAILED, "the run has ended first");
    struct action *action = act(c, ACTION_END);
    action->status = status;
    WRITE_TEXT(action, format);
}
