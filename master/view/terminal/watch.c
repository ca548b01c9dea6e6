#include "master/view/terminal/watch.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <unistd.h>

#include "master/control/client.h"
#include "master/view/terminal/panels.h"

enum { FEWEST_EVENTS = 3 };

struct watch {
    json_t *status;
    struct error trouble; /* why the status is not fresh; empty if it is */
    int scroll, page;     /* of the hosts and tasks, in lines */
};

static int clamp(int value, int low, int high)
{
    int capped = value < high ? value : high;
    return capped > low ? capped : low;
}

static void start_colours(void)
{
    if (!has_colors())
        return;
    start_color();
    use_default_colors();
    init_pair(STYLE_GOOD, COLOR_GREEN, -1);
    init_pair(STYLE_WARNING, COLOR_YELLOW, -1);
    init_pair(STYLE_BAD, COLOR_RED, -1);
}

/* Puts `lines` of the sheet, from `first` on, at a row of the screen. Frees the sheet. */
static void paint(struct sheet *sheet, int first, int lines, int row)
{
    static const attr_t attributes[STYLE_COUNT] = {
        [STYLE_STRONG] = A_BOLD,
        [STYLE_HEADING] = A_REVERSE,
        [STYLE_GOOD] = COLOR_PAIR(STYLE_GOOD),
        [STYLE_WARNING] = COLOR_PAIR(STYLE_WARNING),
        [STYLE_BAD] = COLOR_PAIR(STYLE_BAD) | A_BOLD,
    };
    for (size_t i = 0; i < sheet->count; i++) {
        const struct glyph *glyph = &sheet->glyphs[i];
        if (glyph->line < first || glyph->line >= first + lines)
            continue;
        attrset(attributes[glyph->style]);
        mvaddnwstr(row + glyph->line - first, glyph->column, &glyph->character, 1);
    }
    attrset(A_NORMAL);
    sheet_free(sheet);
}

static void draw(struct watch *watch)
{
    struct sheet progress = {.width = COLS}, cluster = progress, events = progress, keys = progress;
    panel_progress(&progress, watch->status);
    if (watch->trouble.text[0] != '\0')
        sheet_paragraph(&progress, STYLE_BAD, watch->trouble.text);
    sheet_end_line(&progress);
    panel_cluster(&cluster, watch->status);

    /* The hosts and tasks get the room they need, down to a few events; past that they scroll. */
    int top = progress.lines, room = LINES - top - 1;
    watch->page = clamp(cluster.lines, 0, room - clamp(room / 3, 0, FEWEST_EVENTS + 1));
    watch->scroll = clamp(watch->scroll, 0, cluster.lines - watch->page);
    panel_events(&events, watch->status, (size_t)clamp(room - watch->page - 1, 0, LINES));

    sheet_add(&keys, STYLE_STRONG, "q");
    sheet_add(&keys, STYLE_PLAIN, " quit this view");
    if (watch->page < cluster.lines) {
        sheet_add(&keys, STYLE_STRONG, "   Up Down PgUp PgDn");
        sheet_add(&keys, STYLE_PLAIN, " scroll (lines %d-%d of %d)", watch->scroll + 1,
                  watch->scroll + watch->page, cluster.lines);
    }

    erase();
    paint(&progress, 0, LINES - 1, 0);
    paint(&cluster, watch->scroll, watch->page, top);
    paint(&events, 0, events.lines, top + watch->page);
    paint(&keys, 0, 1, LINES - 1);
    refresh();
}

static void update(struct watch *watch, const char *folder)
{
    json_t *status = control_status(folder, &watch->trouble);
    if (status == NULL)
        return;
    json_decref(watch->status);
    watch->status = status;
    watch->trouble.text[0] = '\0';
}

/* Waits for a key, a resize or the next update. False to quit. */
static bool follow_key(struct watch *watch)
{
    switch (getch()) {
    case 'q':
    case 'Q':
        return false;
    case KEY_UP:
        watch->scroll--;
        break;
    case KEY_DOWN:
        watch->scroll++;
        break;
    case KEY_PPAGE:
        watch->scroll -= watch->page;
        break;
    case KEY_NPAGE:
        watch->scroll += watch->page;
        break;
    default:
        break;
    }
    return isatty(STDIN_FILENO); /* no longer, once the terminal has hung up */
}

bool watch_in_terminal(const char *folder)
{
    SCREEN *screen = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? newterm(NULL, stdout, stdin) : NULL;
    if (screen == NULL)
        return false;
    bool capable = tigetstr("cup") != NULL;
    if (capable) {
        struct watch watch = {0};
        cbreak();
        noecho();
        keypad(stdscr, TRUE);
        curs_set(0);
        timeout(WATCH_SECONDS * 1000);
        start_colours();
        do {
            update(&watch, folder);
            draw(&watch);
        } while (follow_key(&watch));
        json_decref(watch.status);
    }
    endwin();
    delscreen(screen);
    return capable;
}
