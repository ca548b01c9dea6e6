#include "master/view/terminal/panels.h"

#include <langinfo.h>
#include <math.h>
#include <time.h>

#include "common/memory.h"
#include "master/control/fields.h"
#include "master/text/duration.h"

enum { SHORTEST_NAME = 8, LONGEST_NAME = 24, SHORTEST_BAR = 7, TASK_WIDTH = 40 };

struct words {
    char text[64];
};

/* "1,234,567". */
static struct words count_words(double count)
{
    struct words out = {0};
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(fmax(count, 0), 1e19));
    for (int i = 0, end = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            out.text[end++] = ',';
        out.text[end++] = digits[i];
    }
    return out;
}

/* For the state of a run or a host, or the kind of an event. */
static enum style style_of(const char *word)
{
    static const struct {
        const char *word;
        enum style style;
    } styles[] = {
        {"running", STYLE_GOOD},     {"finished", STYLE_GOOD},      {"up", STYLE_GOOD},
        {"recovered", STYLE_GOOD},   {"recovering", STYLE_WARNING}, {"stopped", STYLE_WARNING},
        {"draining", STYLE_WARNING}, {"excluded", STYLE_BAD},       {"failed", STYLE_BAD},
        {"interrupted", STYLE_BAD},  {"lost", STYLE_BAD},           {"task-lost", STYLE_BAD},
        {"host-lost", STYLE_BAD},    {"host-excluded", STYLE_BAD},  {"mismatch", STYLE_BAD},
        {"warning", STYLE_WARNING},
    };
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (strcmp(styles[i].word, word) == 0)
            return styles[i].style;
    return STYLE_PLAIN;
}

static void add_title(struct sheet *sheet, const json_t *status)
{
    const char *state = text_in(status, "state");
    sheet_add(sheet, STYLE_STRONG, "%.36s  ", text_in(status, "name"));
    sheet_add(sheet, style_of(state), "%s", state);
    if (number_in(status, "atoms") > 0)
        sheet_add(sheet, STYLE_PLAIN, "  %s atoms", count_words(number_in(status, "atoms")).text);
    if (number_in(status, "stages") > 1)
        sheet_add(sheet, STYLE_PLAIN, "  stage %.0f of %.0f", number_in(status, "stage"),
                  number_in(status, "stages"));
    sheet_end_line(sheet);
}

static void add_steps(struct sheet *sheet, const json_t *status)
{
    double step = number_in(status, "step"), steps = number_in(status, "steps");
    double done = text_is(status, "state", "finished") ? 1 : step / fmax(steps, 1);
    struct words total = count_words(steps);
    int words_width = (int)(strlen(" 100%  step  of ") + 2 * strlen(total.text));
    sheet_bar(sheet, STYLE_GOOD, (int)fmax(sheet->width - words_width, SHORTEST_BAR), done);
    sheet_add(sheet, STYLE_PLAIN, " %3.0f%%  step %s of %s", floor(100 * done), count_words(step).text,
              total.text);
    sheet_end_line(sheet);
}

static void add_speed(struct sheet *sheet, const json_t *status)
{
    double rate = number_in(status, "steps_per_second");
    sheet_add(sheet, STYLE_STRONG, "Speed       ");
    if (rate >= 100)
        sheet_add(sheet, STYLE_PLAIN, "%s steps/s, ", count_words(rate).text);
    else if (rate > 0)
        sheet_add(sheet, STYLE_PLAIN, "%.3g steps/s, ", rate);
    if (number_in(status, "atom_steps_per_second") > 0)
        sheet_add(sheet, STYLE_PLAIN, "%.4g M atom-steps/s",
                  number_in(status, "atom_steps_per_second") / 1e6);
    else
        sheet_add(sheet, STYLE_PLAIN, "not measured");
    sheet_end_line(sheet);

    sheet_add(sheet, STYLE_STRONG, "Time        ");
    sheet_add(sheet, STYLE_PLAIN, "%s elapsed", duration_words(number_in(status, "elapsed_seconds")).text);
    if (run_is_live(status) && rate > 0 && has_number(status, "seconds_left"))
        sheet_add(sheet, STYLE_PLAIN, ", %s left", duration_words(number_in(status, "seconds_left")).text);
    sheet_end_line(sheet);
}

static void add_checkpoint(struct sheet *sheet, const json_t *status)
{
    sheet_add(sheet, STYLE_STRONG, "Checkpoint  ");
    if (has_number(status, "checkpoint_step"))
        sheet_add(sheet, STYLE_PLAIN, "step %s", count_words(number_in(status, "checkpoint_step")).text);
    else
        sheet_add(sheet, STYLE_PLAIN, "none");
    if (run_is_live(status) && has_number(status, "checkpoint_age"))
        sheet_add(sheet, STYLE_PLAIN, ", %s ago", duration_words(number_in(status, "checkpoint_age")).text);
    double recoveries = number_in(status, "recoveries"), migrations = number_in(status, "migrations");
    sheet_add(sheet, STYLE_PLAIN, "; %.0f %s, %.0f %s", recoveries,
              recoveries == 1 ? "recovery" : "recoveries", migrations,
              migrations == 1 ? "migration" : "migrations");
    sheet_end_line(sheet);
}

/* The worst imbalance in samples [first, end) of the history. */
static double worst_imbalance(const json_t *history, size_t first, size_t end)
{
    double worst = 1;
    for (size_t i = first; i < end; i++)
        worst = fmax(worst, json_number_value(json_array_get(json_array_get(history, i), 1)));
    return worst;
}

static void add_imbalance(struct sheet *sheet, const json_t *status)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {"_", ".", "-", "~", "=", "+", "*", "#"};
    const char *const *levels = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? blocks : ascii;
    const json_t *history = json_object_get(status, "imbalance_history");
    size_t samples = json_array_size(history);
    if (number_in(status, "imbalance") <= 0)
        return;

    sheet_add(sheet, STYLE_STRONG, "Imbalance   ");
    sheet_add(sheet, STYLE_PLAIN, "%.2f  ", number_in(status, "imbalance"));
    double worst = fmax(worst_imbalance(history, 0, samples), number_in(status, "imbalance"));
    double span = fmax(worst - 1, 0.25); /* so that noise on an even load looks flat */
    double room = sheet->width - sheet->column - (int)strlen("  worst 10.00");
    size_t columns = (size_t)fmin(fmax(room, 0), (double)samples);
    for (size_t i = 0; i < columns; i++) {
        double value = worst_imbalance(history, i * samples / columns, (i + 1) * samples / columns);
        sheet_add(sheet, value < 1.2 ? STYLE_GOOD : STYLE_WARNING, "%s",
                  levels[lround((value - 1) / span * 7)]);
    }
    if (columns > 0)
        sheet_add(sheet, STYLE_PLAIN, "  worst %.2f", worst);
    sheet_end_line(sheet);
}

void panel_progress(struct sheet *sheet, const json_t *status)
{
    add_title(sheet, status);
    add_steps(sheet, status);
    add_speed(sheet, status);
    add_checkpoint(sheet, status);
    add_imbalance(sheet, status);
    if (*text_in(status, "error") != '\0')
        sheet_paragraph(sheet, STYLE_BAD, text_in(status, "error"));
    if (text_is(status, "state", "stopped") || text_is(status, "state", "interrupted"))
        sheet_paragraph(sheet, STYLE_WARNING, "The same `steadmd run` command resumes it.");
}

/* Fills the line up to column `end`. */
static void add_load(struct sheet *sheet, const json_t *item, int end)
{
    /* A task that gets well under a whole core, while it has work, shares it with something else. */
    bool crowded =
        has_number(item, "cpu_share") && number_in(item, "cpu_share") < 0.75 * number_in(item, "busy");
    int width = (int)fmax(end - sheet->column - (int)strlen(" 100%"), SHORTEST_BAR);
    sheet_bar(sheet, crowded ? STYLE_WARNING : STYLE_GOOD, width, number_in(item, "busy"));
    sheet_add(sheet, STYLE_PLAIN, " %3.0f%%", 100 * number_in(item, "busy"));
}

static void add_hosts(struct sheet *sheet, const json_t *hosts, int name_width)
{
    sheet_field(sheet, STYLE_HEADING, name_width, "HOST");
    sheet_add(sheet, STYLE_HEADING, "%-9s%-7s%5s%6s%6s  ", "STATE", "SIMD", "CORES", "SPEED", "TASKS");
    sheet_field(sheet, STYLE_HEADING, sheet->width - sheet->column, "BUSY");
    sheet_end_line(sheet);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        size_t tasks = json_array_size(json_object_get(host, "tasks"));
        sheet_field(sheet, STYLE_STRONG, name_width, text_in(host, "name"));
        sheet_add(sheet, style_of(text_in(host, "state")), "%-9s", text_in(host, "state"));
        sheet_add(sheet, STYLE_PLAIN, "%-7s%5.0f%6.0f%6zu  ", text_in(host, "simd"), number_in(host, "cores"),
                  number_in(host, "speed"), tasks);
        if (tasks > 0)
            add_load(sheet, host, sheet->width);
        sheet_end_line(sheet);
    }
}

/* Many tasks stand side by side, as htop's processors do. */
static void add_tasks(struct sheet *sheet, const json_t *tasks, int name_width)
{
    size_t count = json_array_size(tasks);
    int least_width = TASK_WIDTH + name_width - SHORTEST_NAME;
    int across = count > 4 && sheet->width >= least_width ? sheet->width / least_width : 1;
    int width = (sheet->width + 1) / across;
    for (int i = 1; i <= across; i++) {
        sheet_add(sheet, STYLE_HEADING, "TASK ");
        sheet_field(sheet, STYLE_HEADING, name_width, "HOST");
        sheet_add(sheet, STYLE_HEADING, "%9s ", "ATOMS");
        sheet_field(sheet, STYLE_HEADING, i * width - sheet->column, "BUSY");
    }
    sheet_end_line(sheet);
    for (size_t i = 0; i < count; i++) {
        const json_t *task = json_array_get(tasks, i);
        int place = (int)i % across;
        sheet_field(sheet, STYLE_PLAIN, place * width - sheet->column, "");
        sheet_add(sheet, STYLE_PLAIN, "%4.0f ", number_in(task, "id"));
        sheet_field(sheet, STYLE_PLAIN, name_width, text_in(task, "host"));
        sheet_add(sheet, STYLE_PLAIN, "%9s ", count_words(number_in(task, "atoms")).text);
        add_load(sheet, task, (place + 1) * width - 1);
        if (place == across - 1 || i == count - 1)
            sheet_end_line(sheet);
    }
}

void panel_cluster(struct sheet *sheet, const json_t *status)
{
    const json_t *hosts = json_object_get(status, "hosts"), *tasks = json_object_get(status, "tasks");
    double name_width = SHORTEST_NAME;
    for (size_t i = 0; i < json_array_size(hosts); i++)
        name_width = fmax(name_width, (double)strlen(text_in(json_array_get(hosts, i), "name")) + 2);
    if (!sheet->overflows)
        name_width = fmin(name_width, LONGEST_NAME);
    if (json_array_size(hosts) > 0)
        add_hosts(sheet, hosts, (int)name_width);
    if (json_array_size(tasks) > 0)
        add_tasks(sheet, tasks, (int)name_width);
}

/* A checkpoint that another follows is no news, and a run of them would push the faults out of sight. */
static bool is_news(const json_t *events, size_t at)
{
    return !text_is(json_array_get(events, at), "event", "checkpoint") ||
           !text_is(json_array_get(events, at + 1), "event", "checkpoint");
}

void panel_events(struct sheet *sheet, const json_t *status, size_t most)
{
    const json_t *events = json_object_get(status, "events");
    size_t count = json_array_size(events);
    if (count == 0 || most == 0)
        return;
    sheet_add(sheet, STYLE_HEADING, "%-15s%12s  ", "TIME", "STEP");
    sheet_field(sheet, STYLE_HEADING, sheet->width - sheet->column, "EVENT");
    sheet_end_line(sheet);
    size_t first = count;
    for (size_t shown = 0; first > 0 && shown < most;)
        shown += is_news(events, --first);
    for (size_t i = first; i < count; i++) {
        if (!is_news(events, i))
            continue;
        const json_t *event = json_array_get(events, i);
        time_t when = (time_t)number_in(event, "time");
        struct tm local;
        char clock[32] = "";
        if (localtime_r(&when, &local) != NULL)
            strftime(clock, sizeof clock, "%b %d %H:%M:%S", &local);
        const char *kind = text_in(event, "event"), *message = text_in(event, "message");
        sheet_add(sheet, STYLE_PLAIN, "%-15s%12s  ", clock, count_words(number_in(event, "step")).text);
        sheet_add(sheet, style_of(kind), "%s", *message != '\0' ? message : kind);
        sheet_end_line(sheet);
    }
}
