#include "tui/screen/keys.h"

#include "tui/screen/views/views.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct press {
    struct keyboard *keyboard;
    struct scene *scene;
    struct tabs *tabs;
    struct view *view; /* the one on top */
    const struct handle *focus;
    int key, argument;
};

static void quit(struct press press)
{
    press.keyboard->has_quit = true;
}

static void reset(struct press press)
{
    struct player *player = press.scene->replay ? press.scene->replay->player : NULL;
    if (press.argument && !player)
        live_freshen(press.scene->live);
    session_mark(press.scene->session, press.argument);
    if (player)
        replay_mark(press.scene->replay, press.argument ? player->position : 0);
}

static void mark_range(struct press press)
{
    if (press.scene->replay)
        replay_mark_range(press.scene->replay);
}

/* Sorting by the same field again inverts the order. */
static void sort_by(const struct handle *list, int field)
{
    *list->is_inverted = *list->sort == field && !*list->is_inverted;
    *list->sort = field;
}

static void sort_by_neighbour(struct press press)
{
    const int *sortable = press.keyboard->controls->sortable;
    size_t count = press.keyboard->controls->sortable_count, at = 0;
    if (!press.focus->sort || count == 0)
        return;
    while (at + 1 < count && sortable[at] != *press.focus->sort)
        at++;
    sort_by(press.focus, sortable[(at + (press.argument < 0 ? count - 1 : 1)) % count]);
}

static void invert(struct press press)
{
    if (press.focus->sort)
        sort_by(press.focus, *press.focus->sort);
}

/* The key of the view that is already shown goes to its next list. */
static void show_tab(struct press press)
{
    enum tab tab = tab_of_key(press.key);
    if (press.view == press.tabs->views[tab] && press.view->ops->step)
        press.view->ops->step(press.view, press.scene, 1);
    tabs_show(press.tabs, press.scene, tab);
}

static void show_neighbour(struct press press)
{
    tabs_show_neighbour(press.tabs, press.scene, press.argument);
}

static void enter(struct press press)
{
    struct request request = {0};
    if (press.tabs->shows_help)
        tabs_pop(press.tabs);
    else if (press.keyboard->controls->enter)
        request = press.view->ops->enter(press.view, press.scene);
    tabs_push(press.tabs, request.open);
    if (request.lists_processes)
        tabs_show(press.tabs, press.scene, TAB_PROCESSES);
    if (request.choose) {
        press.scene->chosen = request.choose;
        press.scene->is_alone = request.is_alone;
        *press.scene->settings.filter = '\0';
        tabs_show(press.tabs, press.scene, TAB_OVERVIEW);
    }
}

static void show_source(struct press press)
{
    const struct view_ops *ops = press.view->ops;
    if (!scene_has_sample(press.scene))
        return;
    if (ops->next_place)
        ops->next_place(press.view, press.scene);
    else if (ops->selection)
        tabs_push(press.tabs,
                  source_open(press.scene, ops->selection(press.view, press.scene).place));
}

static void show_code(struct press press)
{
    if (!scene_has_sample(press.scene) || !press.view->ops->selection)
        return;
    struct selection selection = press.view->ops->selection(press.view, press.scene);
    char place[PLACE_ROOM];
    snprintf(place, sizeof place, "%s:%" PRIu64, selection.place.file ? selection.place.file : "",
             selection.place.line);
    if (press.scene->live && (selection.function || selection.place.file))
        live_wish_code(press.scene->live, selection.function ? selection.function : place);
    tabs_push(press.tabs, code_open(selection));
}

/* The way back leads from one process to the list of them, and from a server's list to its sum. */
static void back(struct press press)
{
    struct scene *scene = press.scene;
    if (tabs_pop(press.tabs))
        return;
    if (*scene->settings.filter) {
        *scene->settings.filter = '\0';
    } else if (press.tabs->current == TAB_PROCESSES && !scene->discovers) {
        scene->chosen = 0;
        scene->is_alone = false;
        tabs_show(press.tabs, scene, TAB_OVERVIEW);
    } else if (scene->is_alone || scene->discovers) {
        tabs_show(press.tabs, scene, TAB_PROCESSES);
    }
}

static void move_lines(struct press press)
{
    if (press.focus->cursor && press.view->ops->move)
        press.view->ops->move(press.view, press.argument);
    else if (press.focus->cursor)
        cursor_move(press.focus->cursor, press.argument);
}

static void move_pages(struct press press)
{
    press.argument *= press.focus->cursor ? press.focus->cursor->height : 0;
    move_lines(press);
}

static void move_to_end(struct press press)
{
    if (press.focus->cursor)
        cursor_move(press.focus->cursor, (long)press.argument * INT_MAX);
}

static void sideways(struct press press)
{
    if (press.view->ops->step)
        press.view->ops->step(press.view, press.scene, press.argument);
    else if (press.scene->replay)
        replay_seek_by(press.scene->replay, press.argument * (int64_t)(10 * SECOND));
}

static void begin_filter(struct press press)
{
    press.scene->settings.is_typing = true;
    *press.scene->settings.filter = '\0';
}

static void group_by_next(struct press press)
{
    if (press.keyboard->controls->can_group)
        press.view->ops->regroup(press.view, press.scene);
}

static void toggle_zero(struct press press)
{
    press.scene->settings.zeros =
        press.keyboard->controls->hides_zeros ? ZEROS_SHOWN : ZEROS_HIDDEN;
}

static void toggle_exact(struct press press)
{
    press.scene->settings.is_exact ^= true;
    tabs_forget(press.tabs);
}

static void next_window(struct press press)
{
    press.scene->settings.graph_window++;
}

static void toggle_pause(struct press press)
{
    if (press.scene->live)
        live_pause(press.scene->live, !live_is_paused(press.scene->live));
    else
        replay_toggle_pause(press.scene->replay);
}

static void change_pace(struct press press)
{
    static const uint64_t intervals[] = {50, 100, 250, 500, 1000, 2000, 5000, 10000, 30000, 60000};
    struct live *live = press.scene->live;
    if (!live) {
        replay_change_speed(press.scene->replay, press.argument);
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
    if (press.scene->replay)
        replay_step(press.scene->replay, press.argument);
}

static void seek_tenths(struct press press)
{
    struct replay *replay = press.scene->replay;
    if (replay)
        replay_seek_by(replay, press.argument * (int64_t)(replay_length(replay) / 20 + 1) * 2);
}

static void redraw(struct press press)
{
    terminal_restore(press.keyboard->terminal);
}

static void toggle_help(struct press press)
{
    press.tabs->shows_help ^= true;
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

bool keys_type(struct settings *settings, int key)
{
    char *filter = settings->filter;
    size_t length = strlen(filter);
    if (!settings->is_typing)
        return false;
    if (key == '\r' || key == '\n' || key == SPECIAL(KEY_ENTER) || key == ESCAPE) {
        settings->is_typing = false;
        length = key == ESCAPE ? 0 : length;
    } else if (key == RUBOUT || key == CONTROL('H') || key == SPECIAL(KEY_BACKSPACE)) {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == CONTROL('U')) {
        length = 0;
    } else if (key < ' ' || key >= SPECIAL(0)) {
        return false;
    } else if (length + MB_LEN_MAX < sizeof settings->filter) {
        int size = wctomb(filter + length, key);
        length += size > 0 ? (size_t)size : 0;
    }
    filter[length] = '\0';
    return true;
}

static void click(struct press press, struct click_target target)
{
    struct cursor *cursor = target.list.cursor;
    press.scene->settings.is_typing = false;
    if (target.kind != CLICK_KEY && press.view->ops->choose_part)
        press.view->ops->choose_part(press.view, target.list.part);
    if (target.kind == CLICK_KEY)
        keys_obey(press.keyboard, (int)target.argument);
    else if (target.kind == CLICK_SORT && target.list.sort)
        sort_by(&target.list, (int)target.argument);
    if (target.kind != CLICK_LINE || !cursor)
        return;
    if (cursor == press.focus->cursor && cursor->is_anchored && cursor->position == target.argument)
        enter(press);
    else
        cursor_move(cursor, (long)target.argument - (long)cursor->position);
}

static void obey_mouse(struct press press)
{
    enum { WHEEL_LINES = 3 };
    const struct controls *controls = press.keyboard->controls;
    MEVENT event;
    if (getmouse(&event) != OK)
        return;
    press.argument = event.bstate & BUTTON4_PRESSED ? -WHEEL_LINES : WHEEL_LINES;
    if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        move_lines(press);
    for (size_t i = 0; (event.bstate & BUTTON1_PRESSED) && i < controls->targets.count; i++) {
        struct click_target target = controls->targets.items[i];
        if (target.y == event.y && target.x <= event.x && event.x < target.end) {
            click(press, target);
            return;
        }
    }
}

void keys_obey(struct keyboard *keyboard, int key)
{
    struct press press = {.keyboard = keyboard,
                          .scene = keyboard->scene,
                          .tabs = keyboard->tabs,
                          .view = tabs_top(keyboard->tabs),
                          .focus = &keyboard->controls->focus,
                          .key = key};
    const struct view_ops *ops = press.view->ops;
    if (ops->obey && scene_has_sample(press.scene) && ops->obey(press.view, press.scene, key))
        return;
    if (key == SPECIAL(KEY_MOUSE))
        obey_mouse(press);
    for (const struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
         binding++) {
        press.argument = binding->argument;
        for (const int *bound = binding->keys; *bound; bound++)
            if (*bound == key)
                binding->action(press);
    }
}
