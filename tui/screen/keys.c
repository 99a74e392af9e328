#include "tui/screen/keys.h"

#include "tui/model/sample.h"
#include "tui/screen/list.h"
#include "tui/screen/replay.h"
#include "tui/screen/views/views.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct press {
    struct dashboard *dashboard;
    int key, argument;
};

static void quit(struct press press)
{
    press.dashboard->is_done = true;
}

static void reset(struct press press)
{
    const struct session *session = press.dashboard->session;
    struct player *player = press.dashboard->setup.player;
    if (press.argument && !player)
        live_freshen(press.dashboard->setup.live);
    for (size_t i = 0; i < session->processes.count; i++)
        (press.argument ? process_mark : process_unmark)(session->processes.items[i]);
    if (player)
        player->marked = press.argument ? player->position : 0;
}

static void sort_by(const struct focus *focus, int field)
{
    *focus->is_inverted = *focus->sort == field && !*focus->is_inverted;
    *focus->sort = field;
}

static void sort_by_neighbour(struct press press)
{
    const struct focus *focus = &press.dashboard->focus;
    size_t count = focus->sortable_count, at = 0;
    if (!focus->sort || count == 0)
        return;
    while (at + 1 < count && focus->sortable[at] != *focus->sort)
        at++;
    sort_by(focus, focus->sortable[(at + (press.argument < 0 ? count - 1 : 1)) % count]);
}

static void invert(struct press press)
{
    if (press.dashboard->focus.sort)
        sort_by(&press.dashboard->focus, *press.dashboard->focus.sort);
}

static void show_numbered(struct press press)
{
    struct dashboard *dashboard = press.dashboard;
    enum view_id view = (enum view_id)(press.key - '1');
    if (view == VIEW_TABLES && dashboard->view == view && dashboard->depth == 0 &&
        !dashboard->shows_help)
        others_step(dashboard, 1);
    if (view_is_available(dashboard, view))
        dashboard_show(dashboard, view);
}

static void show_neighbour(struct press press)
{
    enum view_id view = press.dashboard->view;
    do
        view = (view + (press.argument < 0 ? VIEWS - 1 : 1)) % VIEWS;
    while (!view_is_available(press.dashboard, view));
    dashboard_show(press.dashboard, view);
}

static void enter(struct press press)
{
    struct dashboard *dashboard = press.dashboard;
    if (dashboard->shows_help)
        dashboard->shows_help = false;
    else if (dashboard->focus.cursor)
        (dashboard->depth > 0 ? drill_enter : views[dashboard->view].enter)(dashboard);
}

static void back(struct press press)
{
    struct dashboard *dashboard = press.dashboard;
    if (dashboard->shows_help)
        dashboard->shows_help = false;
    else if (dashboard->depth > 0)
        dashboard->depth--;
    else if (*dashboard->filter)
        *dashboard->filter = '\0';
    else if (dashboard->is_stream_chosen && !dashboard->setup.stream)
        dashboard_show(dashboard, VIEW_PROCESSES);
}

/* In the overview, moving off one table goes on in the next. */
static void move_by(struct dashboard *dashboard, long lines)
{
    struct cursor *cursor = dashboard->focus.cursor;
    if (!cursor)
        return;
    bool is_overview =
        dashboard->view == VIEW_OVERVIEW && dashboard->depth == 0 && !dashboard->shows_help;
    bool leaves = lines < 0 ? cursor->position == 0 && dashboard->overview_focus > 0
                            : cursor->position + 1 >= cursor->count &&
                                  dashboard->overview_focus + 1 < dashboard->overview_count;
    if (is_overview && leaves) {
        dashboard->overview_focus += lines < 0 ? SIZE_MAX : 1;
        dashboard_draw(dashboard);
        cursor = dashboard->focus.cursor;
        lines = lines < 0 ? INT_MAX : -INT_MAX;
    }
    if (cursor)
        cursor_move(cursor, lines);
}

static void move_lines(struct press press)
{
    move_by(press.dashboard, press.argument);
}

static void move_pages(struct press press)
{
    if (press.dashboard->focus.cursor)
        move_by(press.dashboard, (long)press.argument * press.dashboard->focus.cursor->height);
}

static void move_to_end(struct press press)
{
    if (press.dashboard->focus.cursor)
        cursor_move(press.dashboard->focus.cursor, (long)press.argument * INT_MAX);
}

static void sideways(struct press press)
{
    if (press.dashboard->view == VIEW_TABLES && press.dashboard->depth == 0)
        others_step(press.dashboard, press.argument);
    else if (press.dashboard->setup.player)
        replay_seek_by(press.dashboard, press.argument * (int64_t)(10 * SECOND));
}

static void begin_filter(struct press press)
{
    press.dashboard->is_typing = true;
    *press.dashboard->filter = '\0';
}

/* Labels that the VM does not give are passed over. */
static void group_by_next(struct press press)
{
    static const int groups[] = {EXIT_OPCODE, EXIT_REASON, EXIT_FUNCTION, NO_LABEL};
    struct pane *pane = press.dashboard->focus.pane;
    if (!pane || pane->query.table != TABLE_EXITS || pane->query.scope != NO_LABEL)
        return;
    const struct process *process = press.dashboard->process;
    const struct table *table = process->tables.items[TABLE_EXITS];
    bool has_recompilations = !table_is_empty(process, process->tables.items[TABLE_RECOMPILATIONS]);
    size_t at = 0;
    while (groups[at] != pane->query.group)
        at++;
    do
        at = (at + 1) % COUNT_OF(groups);
    while (groups[at] > EXIT_OPCODE && !table->is_label_used[groups[at]] &&
           !(groups[at] == EXIT_FUNCTION && has_recompilations));
    struct query query = pane->query;
    query.group = groups[at];
    if (query.sort != FIELD_RATE)
        query.sort = FIELD_VALUE;
    *pane = (struct pane){.is_set_up = true, .is_grouped_by_user = true, .query = query};
}

static void toggle_zero(struct press press)
{
    press.dashboard->hides_zero ^= true;
}

static void toggle_exact(struct press press)
{
    press.dashboard->is_exact ^= true;
    dashboard_forget_widths(press.dashboard);
}

static void next_window(struct press press)
{
    press.dashboard->graph_window++;
}

static void toggle_pause(struct press press)
{
    struct live *live = press.dashboard->setup.live;
    if (live)
        live_pause(live, !live_is_paused(live));
    else
        press.dashboard->replay.is_paused ^= true;
    press.dashboard->replay.last_turn = clock_now();
}

static void change_pace(struct press press)
{
    static const uint64_t intervals[] = {50, 100, 250, 500, 1000, 2000, 5000, 10000, 30000, 60000};
    struct live *live = press.dashboard->setup.live;
    if (!live) {
        replay_change_speed(press.dashboard, press.argument);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(intervals); i++) {
        uint64_t interval =
            intervals[press.argument > 0 ? i : COUNT_OF(intervals) - 1 - i] * MILLISECOND;
        if (press.argument > 0 ? interval > live->interval : interval < live->interval) {
            live_set_interval(live, interval);
            return;
        }
    }
}

static void step(struct press press)
{
    if (press.dashboard->setup.player)
        replay_step(press.dashboard, press.argument);
}

static void seek_tenths(struct press press)
{
    if (press.dashboard->setup.player)
        replay_seek_by(press.dashboard,
                       press.argument * (int64_t)(replay_length(press.dashboard) / 20 + 1) * 2);
}

static void redraw(struct press press)
{
    terminal_restore(&press.dashboard->terminal);
}

static void toggle_help(struct press press)
{
    press.dashboard->shows_help ^= true;
}

static const struct binding {
    void (*action)(struct press press);
    int argument;
    int keys[10];
} bindings[] = {
#define KEY(action, argument, name, help, ...) {action, argument, {__VA_ARGS__}},
#include "tui/screen/keys.def"
#undef KEY
};

/* Returns false for a key that means the same as it does outside the prompt. */
static bool type_into_filter(struct dashboard *dashboard, int key)
{
    char *filter = dashboard->filter;
    size_t length = strlen(filter);
    if (key == '\r' || key == '\n' || key == SPECIAL(KEY_ENTER) || key == ESCAPE) {
        dashboard->is_typing = false;
        length = key == ESCAPE ? 0 : length;
    } else if (key == RUBOUT || key == CONTROL('H') || key == SPECIAL(KEY_BACKSPACE)) {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == CONTROL('U')) {
        length = 0;
    } else if (key < ' ' || key >= SPECIAL(0)) {
        return false;
    } else if (length + MB_LEN_MAX < sizeof dashboard->filter) {
        int size = wctomb(filter + length, key);
        length += size > 0 ? (size_t)size : 0;
    }
    filter[length] = '\0';
    return true;
}

static void click(struct dashboard *dashboard, struct hotspot spot)
{
    bool changes_pane = (spot.kind == SPOT_SORT || spot.kind == SPOT_LINE) && spot.pane != NONE &&
                        spot.pane != dashboard->overview_focus;
    dashboard->is_typing = false;
    if (changes_pane) {
        dashboard->overview_focus = spot.pane;
        dashboard_draw(dashboard);
    }
    struct cursor *cursor = dashboard->focus.cursor;
    if (spot.kind == SPOT_KEY)
        keys_obey(dashboard, (int)spot.argument);
    else if (spot.kind == SPOT_TABLE)
        dashboard->other_table = (uint32_t)spot.argument;
    else if (spot.kind == SPOT_SORT && dashboard->focus.sort)
        sort_by(&dashboard->focus, (int)spot.argument);
    else if (spot.kind == SPOT_LINE && cursor && !changes_pane && cursor->is_anchored &&
             cursor->position == spot.argument)
        keys_obey(dashboard, '\r');
    else if (spot.kind == SPOT_LINE && cursor)
        cursor_move(cursor, (long)spot.argument - (long)cursor->position);
}

static void obey_mouse(struct dashboard *dashboard)
{
    enum { WHEEL_LINES = 3 };
    MEVENT event;
    if (getmouse(&event) != OK)
        return;
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        move_by(dashboard, event.bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES);
    for (size_t i = 0; (event.bstate & BUTTON1_PRESSED) && i < dashboard->hotspots.count; i++) {
        struct hotspot spot = dashboard->hotspots.items[i];
        if (spot.y == event.y && spot.x <= event.x && event.x < spot.end) {
            click(dashboard, spot);
            return;
        }
    }
}

void keys_obey(struct dashboard *dashboard, int key)
{
    if (key == SPECIAL(KEY_MOUSE))
        obey_mouse(dashboard);
    if (dashboard->is_typing && type_into_filter(dashboard, key))
        return;
    for (const struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
         binding++)
        for (const int *bound = binding->keys; *bound; bound++)
            if (*bound == key)
                binding->action((struct press){dashboard, key, binding->argument});
}
