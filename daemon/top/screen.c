#include "daemon/top/screen.h"

#include "daemon/text.h"
#include "daemon/top/lines.h"

#include <curses.h>
#include <unistd.h>

#define HELP "[q]uit  [p]ause  sort: [r]ate [b]usy [c]alls [s]elf [t]otal [m]issed [n]ame"
#define SLOW_US (2 * G_TIME_SPAN_SECOND)

struct display {
    struct screen *screen;
    char *trouble; /* why the view could not be renewed */
    int first_row, page_rows;
    bool paused, slow;
};

/* Cuts the text at the right edge, which curses would wrap. */
static void draw_line(int line, attr_t attributes, const char *text)
{
    g_autofree char *safe = printable(text);
    const char *end = safe;
    for (int width = 0; *end; end = g_utf8_next_char(end)) {
        gunichar letter = g_utf8_get_char(end);
        width += g_unichar_iswide(letter) || !g_unichar_isprint(letter) ? 2 : 1;
        if (width > COLS)
            break;
    }
    attr_set(attributes, 0, NULL);
    mvhline(line, 0, ' ' | attributes, COLS);
    mvaddnstr(line, 0, safe, (int)(end - safe));
    attr_set(A_NORMAL, 0, NULL);
}

static void draw_table(struct display *display, int line)
{
    const struct view *view = display->screen->view;
    g_autofree char *heading = lines_heading(view, display->screen->sort);
    draw_line(line++, A_REVERSE, heading);
    int count = (int)view->rows->len;
    display->page_rows = MAX(LINES - 1 - line, 1);
    display->first_row = CLAMP(display->first_row, 0, MAX(count - display->page_rows, 0));
    for (int row = display->first_row; row < count && line < LINES - 1; row++) {
        g_autofree char *text = lines_row(view, (unsigned)row);
        draw_line(line++, A_NORMAL, text);
    }
}

static void draw(struct display *display, const char *footer)
{
    const struct view *view = display->screen->view;
    erase();
    int line = 0;
    if (display->trouble)
        draw_line(line++, A_REVERSE | A_BOLD, display->trouble);
    g_auto(GStrv) summary = lines_summary(view);
    attr_t state = view->health->state == RECORDER_RUNNING ? A_BOLD : A_REVERSE | A_BOLD;
    for (char **text = summary; *text; text++)
        draw_line(line++, text == summary ? state : A_NORMAL, *text);
    if (view->table)
        draw_table(display, line);
    if (LINES > line)
        draw_line(LINES - 1, A_DIM, footer);
    refresh();
}

/* The table is read again only if the store has a new snapshot. */
static bool renew_view(struct display *display, GError **error)
{
    struct screen *screen = display->screen;
    g_autoptr(Health) health = health_read(screen->selection.stores[0], error);
    if (!health)
        return false;
    const struct health *shown = screen->view->health;
    if (health->snapshot == shown->snapshot && health->time_us == shown->time_us &&
        health->gaps == shown->gaps && !display->trouble) {
        health_free(screen->view->health);
        screen->view->health = g_steal_pointer(&health);
        return true;
    }
    if (display->slow)
        draw(display, "reading the store...");
    int64_t start = g_get_monotonic_time();
    struct view *view = view_new(screen->reader, &screen->selection, error);
    display->slow = g_get_monotonic_time() - start > SLOW_US;
    if (!view)
        return false;
    view_sort(view, screen->sort);
    view_free(screen->view);
    screen->view = view;
    return true;
}

static void renew(struct display *display)
{
    g_autoptr(GError) error = NULL;
    bool renewed = renew_view(display, &error);
    g_free(display->trouble);
    display->trouble = renewed ? NULL : g_strconcat("OUT OF DATE: ", error->message, NULL);
}

static void take_key(struct display *display, int key)
{
    const struct {
        int key, rows;
    } moves[] = {
        {KEY_DOWN, 1},
        {KEY_UP, -1},
        {KEY_NPAGE, display->page_rows},
        {KEY_PPAGE, -display->page_rows},
        {KEY_END, (int)display->screen->view->rows->len},
        {KEY_HOME, -display->first_row},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        display->first_row += key == moves[i].key ? moves[i].rows : 0;
    display->paused ^= key == 'p';
    for (enum sort_key sort = 0; sort < SORT_KEYS; sort++) {
        if (key != sort_names[sort][0])
            continue;
        display->screen->sort = sort;
        display->first_row = 0;
        view_sort(display->screen->view, sort);
    }
}

static void follow(struct display *display)
{
    int64_t every_us = display->screen->every_us, due = g_get_monotonic_time() + every_us;
    /* A terminal that has hung up is none, and would answer every wait at once. */
    while (isatty(STDIN_FILENO)) {
        draw(display, display->paused ? "PAUSED; p goes on" : HELP);
        int64_t wait_ms = (due - g_get_monotonic_time() + 999) / 1000;
        timeout((int)CLAMP(wait_ms, 0, INT_MAX));
        int key = getch();
        if (key == 'q' || key == 'Q')
            return;
        take_key(display, key);
        if (g_get_monotonic_time() < due)
            continue;
        if (!display->paused)
            renew(display);
        due = g_get_monotonic_time() + every_us;
    }
}

bool screen_run(struct screen *screen)
{
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return false;
    bool capable = tigetstr("cup") != NULL;
    struct display display = {.screen = screen};
    if (capable) {
        cbreak();
        noecho();
        keypad(stdscr, true);
        curs_set(0);
        follow(&display);
    }
    endwin();
    delscreen(terminal);
    g_free(display.trouble);
    return capable;
}
