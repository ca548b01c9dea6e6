/* events.jsonl, status.json and summary.json. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "master/run/records/json.h"
#include "master/run/run.h"
#include "master/store/durable.h"

enum { EVENTS_KEPT = 20, TAIL_BYTES = 1 << 16, DIGITS = JSON_REAL_PRECISION(15) };

/* A full disk is met by the next checkpoint too, and stops the run there. */
static void write_events(struct run *run)
{
    for (; run->events_file >= 0 && run->events_written < json_array_size(run->events);
         run->events_written++) {
        char *text = json_dumps(json_array_get(run->events, run->events_written), DIGITS);
        size_t size = strlen(text) + 1;
        text[size - 1] = '\n';
        off_t end = lseek(run->events_file, 0, SEEK_END);
        if (write(run->events_file, text, size) != (ssize_t)size)
            (void)!ftruncate(run->events_file, end);
        free(text);
    }
    for (; run->events_written > EVENTS_KEPT; run->events_written--)
        json_array_remove(run->events, 0);
}

void record_event(struct run *run, const char *name, json_t *details, const char *format, ...)
{
    char message[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    int64_t step = run->coordinator != NULL ? run->coordinator->step : 0;

    json_t *event = json_object();
    set_real(event, "time", clock_seconds(CLOCK_REALTIME));
    set_count(event, "step", step);
    set_text(event, "event", name);
    json_object_update_new(event, details != NULL ? details : json_object());
    set_text(event, "message", message);
    json_array_append_new(run->events, event);
    write_events(run);
    run->status_at = 0;
    if (run->ended || strcmp(name, "checkpoint") == 0)
        return;
    if (strcmp(name, "warning") == 0)
        terminal_warn(run, message);
    else
        terminal_say(run, "%s", message);
}

void record_action(struct run *run, const struct action *action)
{
    const struct hostName *hosts = run->coordinator->tables.hosts;
    bool moved = action->to_host != NONE;
    json_t *details = json_object();
    if (action->task != NONE)
        set_count(details, "task", action->task);
    if (action->host != NONE)
        set_text(details, moved ? "from" : "host", hosts[action->host].name);
    if (moved)
        set_text(details, "to", hosts[action->to_host].name);
    if (action->source != NULL)
        set_text(details, "source", action->source);
    if (action->seconds != NONE)
        set_real(details, action->source != NULL ? "seconds" : "freeze_seconds", action->seconds);
    if (action->gain != 0)
        set_real(details, "gain", action->gain);
    record_event(run, action->record, details, "%s", action->text);
}

/* Takes up the last events of the sittings before, and removes a line that one of them left unfinished. */
static void read_tail(struct run *run)
{
    char *tail = allocate(TAIL_BYTES, 1), *line = tail;
    off_t end = lseek(run->events_file, 0, SEEK_END), start = end > TAIL_BYTES ? end - TAIL_BYTES : 0;
    ssize_t size = pread(run->events_file, tail, TAIL_BYTES, start);
    for (char *after; size > 0 && (after = memchr(line, '\n', (size_t)(tail + size - line))) != NULL;
         line = after + 1) {
        json_t *event = json_loadb(line, (size_t)(after - line), 0, NULL);
        if (event != NULL)
            json_array_insert_new(run->events, run->events_written++, event);
    }
    if (line < tail + size)
        (void)!ftruncate(run->events_file, start + (line - tail));
    free(tail);
}

bool records_open(struct run *run, struct error *err)
{
    run->settled = true;
    run->records_folder = open(run->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (run->records_folder < 0)
        return error_system(err, "cannot open %s", run->folder);
    if (unlinkat(run->records_folder, SUMMARY_FILE, 0) != 0 && errno != ENOENT)
        return error_system(err, "cannot remove %s/" SUMMARY_FILE, run->folder);
    run->events_file =
        openat(run->records_folder, EVENTS_FILE, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (run->events_file < 0)
        return error_system(err, "cannot write %s/" EVENTS_FILE, run->folder);
    read_tail(run);
    write_events(run);
    return true;
}

/* Takes over `record`. */
static bool replace_record(struct run *run, const char *name, json_t *record, size_t indent,
                           struct error *err)
{
    char *text = json_dumps(record, DIGITS | JSON_INDENT(indent));
    size_t size = strlen(text) + 1;
    text[size - 1] = '\n';
    bool ok = durable_replace(run->records_folder, UNFINISHED_RECORD, name, text, size) ||
              error_system(err, "cannot write %s/%s", run->folder, name);
    free(text);
    json_decref(record);
    return ok;
}

void records_write_status(struct run *run)
{
    struct error ignored;
    run->status_at = clock_now();
    if (run->settled)
        (void)replace_record(run, STATUS_FILE, status_describe(run), 0, &ignored);
}

void records_close(struct run *run)
{
    struct error err;
    struct coordinator *c = run->coordinator;
    if (run->status == STATUS_STOPPED)
        c->step = c->disk_step;
    if (!((run->settled || records_open(run, &err)) &&
          replace_record(run, SUMMARY_FILE, status_summarise(run), 2, &err)) &&
        run->status != STATUS_FAILED) {
        run->status = STATUS_FAILED;
        run->err = err;
    }
    if (run->status == STATUS_FAILED)
        record_event(run, "failed", NULL, "%s", run->err.text);
    else
        record_event(run, status_state(run), NULL, "%s at step %" PRId64, status_state(run), c->step);
    records_write_status(run);
    if (run->events_file >= 0)
        close(run->events_file);
    if (run->records_folder >= 0)
        close(run->records_folder);
    run->records_folder = run->events_file = -1;
}
