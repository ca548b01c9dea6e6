/* All that a run prints: events, the progress line and the closing summary. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "master/run/run.h"
#include "master/text/duration.h"
#include "master/text/printable.h"

#define CLEAR_LINE "\r\033[K"

static const double PROGRESS_SECONDS = 0.2, SHORTEST_TO_JUDGE = 0.5;

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void clear_progress(struct run *run)
{
    if (run->progress_at > 0)
        (void)fputs(CLEAR_LINE, stderr);
    run->progress_at = 0;
}

static void print_line(struct run *run, char *text)
{
    clear_progress(run);
    (void)fprintf(stderr, "%s\n", make_printable(text, JOIN_LINES));
}

void terminal_say(struct run *run, const char *format, ...)
{
    if (run->options->quiet)
        return;
    char text[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(run, text);
}

void terminal_warn(struct run *run, const char *message)
{
    struct error line;
    error_set(&line, "warning: %s", message);
    print_line(run, line.text);
}

void terminal_show_layout(struct run *run)
{
    const struct tables *tables = &run->coordinator->tables;
    int hosts = 0;
    for (int host = 0; host < tables->host_count; host++)
        hosts += tables->hosts[host].task_count > 0;
    terminal_say(run, "running as %d task%s on %d host%s, with %s", tables->task_count,
                 plural(tables->task_count), hosts, plural(hosts), simd_name(figures_narrowest_simd(run)));
}

void terminal_show_progress(struct run *run)
{
    const struct coordinator *c = run->coordinator;
    struct winsize window;
    /* A run in the background keeps off the prompt. */
    if (run->options->quiet || run->figures.steps_per_second == 0 ||
        clock_now() - run->progress_at < PROGRESS_SECONDS || ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    char line[160];
    double rate = run->figures.steps_per_second;
    (void)snprintf(line, sizeof line, "step %" PRId64 " of %" PRId64 " (%.0f%%)  %.*f steps/s  %s left%s",
                   c->step, c->last_step, floor(100 * (double)c->step / fmax(1, (double)c->last_step)),
                   rate < 100 ? 1 : 0, rate, duration_words(ceil(figures_seconds_left(run))).text,
                   c->recovering ? "  recovering" : "");
    (void)fprintf(stderr, CLEAR_LINE "%.*s", window.ws_col > 1 ? window.ws_col - 1 : (int)sizeof line, line);
    run->progress_at = clock_now();
}

struct shares {
    double waiting, output, saving, off_processor;
};

static struct shares shares_of(const struct load *load)
{
    return (struct shares){.waiting = load->waited / load->seconds,
                           .output = load->output_seconds / load->seconds,
                           .saving = (load->replica_seconds + load->checkpoint_seconds) / load->seconds,
                           .off_processor = 1 - load->cpu / load->seconds};
}

/* On the last layout, since the balancer may have mended what was wrong with the others. */
static const char *advice(const struct run *run)
{
    struct shares shares = shares_of(&run->figures.of_epoch);
    const double noticeable = 0.15, uneven = 1.15;
    const struct coordinator *c = run->coordinator;
    if (run->options->verify > noticeable)
        return "a smaller --verify would be faster";
    if (shares.output > noticeable)
        return "writing frames and samples less often would be faster";
    if (shares.saving > noticeable)
        return "checkpoints further apart would be faster";
    if (shares.waiting <= noticeable && shares.off_processor > noticeable)
        return "the tasks shared their cores; idle cores would be faster";
    if (shares.waiting <= noticeable)
        return c->tables.task_count * c->policy.workload.least_atoms * 2 > c->policy.workload.atoms
                   ? "the system is too small to gain from more cores"
                   : "more cores or hosts would be faster";
    if (c->tables.task_count == 1)
        return "the task waited for the files; less output or a faster disk would be faster";
    if (tables_imbalance(&c->tables) > uneven)
        return run->options->balance ? "the load was uneven; quieter or more even hosts would be faster"
                                     : "the load was uneven; --balance on would be faster";
    return "the tasks waited for messages or cores; fewer tasks or a faster network may be faster";
}

static void show_time_spent(struct run *run)
{
    struct shares shares = shares_of(&run->figures.total);
    terminal_say(run,
                 "time: %.0f%% computing, %.0f%% waiting, %.0f%% output, %.1f%% replicas and checkpoints",
                 100 * fmax(0, 1 - shares.waiting - shares.output - shares.saving), 100 * shares.waiting,
                 100 * shares.output, 100 * shares.saving);
    if (run->figures.of_epoch.seconds >= SHORTEST_TO_JUDGE)
        terminal_say(run, "%s", advice(run));
}

void terminal_sum_up(struct run *run)
{
    clear_progress(run);
    const struct coordinator *c = run->coordinator;
    if (run->folder == NULL || (run->status != STATUS_FINISHED && run->status != STATUS_STOPPED))
        return;
    terminal_say(run, "%s at step %" PRId64 " after %s, at %.3g million atom-steps a second",
                 status_state(run), c->step, duration_words(clock_now() - run->started_at).text,
                 figures_atom_steps_per_second(run) / 1e6);
    if (c->recoveries + c->migrations > 0)
        terminal_say(run, "%d recover%s and %d migration%s, which changed no result", c->recoveries,
                     c->recoveries == 1 ? "y" : "ies", c->migrations, plural(c->migrations));
    if (run->figures.total.seconds > 0)
        show_time_spent(run);
    terminal_say(run,
                 run->status == STATUS_FINISHED ? "the results are in %s" : "the same command resumes %s",
                 run->folder);
}
