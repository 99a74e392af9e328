#include "tui/screen/dashboard.h"

#include "tui/screen/bars/footer.h"
#include "tui/screen/bars/header.h"
#include "tui/screen/keys.h"
#include "tui/sources/discovery.h"

#include <stdlib.h>

struct dashboard {
    struct events *events;
    struct terminal terminal;
    struct replay replay;
    struct source_finder recorded_sources;
    struct scene scene;
    struct tabs tabs;
    struct controls controls;

    bool is_dirty, is_hidden;
    uint64_t shown_stream, shown_since; /* of the process that was last drawn */
    uint64_t last_drawn, drawing_time, next_discovery;
    uint64_t output_size; /* as last drawn */
};

static void draw_view(struct dashboard *dashboard, struct area area)
{
    const struct scene *scene = &dashboard->scene;
    struct view *view = tabs_top(&dashboard->tabs);
    if (!view->ops->needs_process || scene_has_sample(scene))
        view->ops->draw(view, scene, &dashboard->controls, area);
    else
        area_paragraph(
            &area, STYLE_PLAIN,
            scene->child_output
                ? "The command has not started a VM with a JIT yet. The key 9 shows its output."
                : "There is no sample of this process at this moment.",
            4);
}

static void update_scene(struct dashboard *dashboard)
{
    struct scene *scene = &dashboard->scene;
    scene_update(scene);
    if (!scene->process || scene->process->stream == dashboard->shown_stream)
        return;
    dashboard->shown_stream = scene->process->stream;
    dashboard->shown_since = clock_now();
    /* What was opened shows rows of one process, which mean nothing in another. */
    if (dashboard->tabs.opened.count > 0)
        tabs_show(&dashboard->tabs, scene, dashboard->tabs.current);
    if (scene->discovers)
        live_look_at(scene->live, scene->family.process ? scene->family.members.items[0]->stream
                                                        : scene->chosen);
}

/* Draws everything anew, without sending it to the terminal. */
static void draw(struct dashboard *dashboard)
{
    const struct scene *scene = &dashboard->scene;
    struct controls *controls = &dashboard->controls;
    update_scene(dashboard);
    controls_clear(controls);

    int margin = COLS >= 60;
    struct area area = {0, margin, LINES, COLS - 2 * margin};
    erase();
    header_draw(scene, controls, &area);
    if (LINES >= 6)
        tabs_draw(&dashboard->tabs, scene, controls, &area);
    int help_lines = LINES < 12 ? 0 : LINES < 30 ? 1 : 2;
    draw_view(dashboard, area_take(&area, area.height - help_lines - (LINES >= 4)));
    struct area help = area_take(&area, help_lines);
    if (controls->help)
        area_paragraph(&help, STYLE_FAINT, controls->help, help_lines);
    footer_draw(scene, &dashboard->tabs, controls, area_pen(&area));
}

struct dashboard *dashboard_open(const struct dashboard_setup *setup)
{
    struct dashboard *dashboard = xcalloc(1, sizeof *dashboard);
    struct scene *scene = &dashboard->scene;
    if (!terminal_open(&dashboard->terminal, setup->events)) {
        free(dashboard);
        return NULL;
    }
    dashboard->events = setup->events;
    dashboard->is_dirty = true;
    *scene = (struct scene){
        .live = setup->live,
        .replay = setup->player ? &dashboard->replay : NULL,
        .child_output = setup->child_output,
        .command_status = -1,
        .discovers = setup->live && !setup->child_output && !setup->stream,
        .session = setup->live ? &setup->live->session : &setup->player->session,
        .sources = setup->live ? &setup->live->sources : &dashboard->recorded_sources,
        .settings.sort = setup->sort};
    dashboard->recorded_sources =
        (struct source_finder){.session = scene->session, .folder = setup->source};
    if (setup->filter)
        snprintf(scene->settings.filter, sizeof scene->settings.filter, "%s", setup->filter);
    tabs_open(&dashboard->tabs, scene->discovers ? TAB_PROCESSES : TAB_OVERVIEW);
    if (setup->player)
        replay_begin(&dashboard->replay, setup->player, setup->events);
    return dashboard;
}

/* Looks after the live sources, and returns when to call it again. */
static uint64_t live_turn(struct dashboard *dashboard)
{
    const struct scene *scene = &dashboard->scene;
    struct live *live = scene->live;
    uint64_t now = clock_now();
    /* The first output brings its tab. */
    if (scene->child_output && scene->child_output->size != dashboard->output_size &&
        (dashboard->tabs.current == TAB_OUTPUT || dashboard->output_size == 0)) {
        dashboard->output_size = scene->child_output->size;
        dashboard->is_dirty = true;
    }
    if (scene->discovers && dashboard->tabs.current == TAB_PROCESSES && !live_is_paused(live)) {
        if (now >= dashboard->next_discovery) {
            live_drop_ended(live, scene->chosen);
            fold_free(&live->session.ended);
            discover(live);
            dashboard->next_discovery = now + SECOND;
            dashboard->is_dirty = true;
        }
        return dashboard->next_discovery;
    }
    /* A process that falls silent sends no event, yet the header must say so. */
    uint64_t overdue =
        larger(live->last_heard + live->interval + 2 * SECOND, dashboard->last_drawn) + SECOND;
    dashboard->is_dirty |= now >= overdue && live->connections.count > 0;
    return live->connections.count == 0 ? NEVER : now < overdue ? overdue : now + SECOND;
}

static void take_news(struct dashboard *dashboard)
{
    bool *has_news =
        dashboard->scene.live ? &dashboard->scene.live->has_news : &dashboard->replay.has_news;
    dashboard->is_dirty |= *has_news;
    *has_news = false;
}

/* Several streams must not mean as many drawings. Once a process's first samples are in, one
 * drawing for each interval shows them all. Adding up thousands of processes takes long, so there
 * the pause also grows with the time that a drawing took. */
static uint64_t pause_between_drawings(const struct dashboard *dashboard)
{
    enum { FEW_PROCESSES = 4, IDLE_RATIO = 20 };
    const struct live *live = dashboard->scene.live;
    bool is_settled = dashboard->last_drawn > dashboard->shown_since + 3 * SECOND;
    uint64_t pause = 30 * MILLISECOND;
    if (live && live->connections.count > 1 && is_settled && dashboard->tabs.current != TAB_OUTPUT)
        pause = larger(pause, smaller(live->interval, SECOND));
    if (dashboard->scene.session->processes.count > FEW_PROCESSES)
        pause = larger(larger(pause, 200 * MILLISECOND),
                       smaller(IDLE_RATIO * dashboard->drawing_time, 2 * SECOND));
    return pause;
}

/* Draws and sends the screen, unless that was done a moment ago. Returns when to try again. */
static uint64_t show_news(struct dashboard *dashboard)
{
    uint64_t earliest = dashboard->last_drawn + pause_between_drawings(dashboard);
    take_news(dashboard);
    if (!dashboard->is_dirty)
        return NEVER;
    if (clock_now() < earliest)
        return earliest;
    dashboard->last_drawn = clock_now();
    dashboard->is_dirty = false;
    draw(dashboard);
    dashboard->drawing_time = clock_now() - dashboard->last_drawn;
    refresh();
    return NEVER;
}

/* A key acts on what was last drawn, which must not point into a model that has moved on. Text for
 * the filter needs no drawing, so that a paste costs only one. Returns false if the user quit. */
static bool obey_keys(struct dashboard *dashboard)
{
    struct keyboard keyboard = {&dashboard->scene, &dashboard->tabs, &dashboard->terminal,
                                &dashboard->controls, false};
    bool has_typed = false;
    take_news(dashboard);
    for (int key; !keyboard.has_quit && (key = terminal_key(&dashboard->terminal));
         has_typed = true) {
        if (keys_type(&dashboard->scene.settings, key))
            continue;
        if (dashboard->is_dirty || has_typed)
            draw(dashboard);
        keys_obey(&keyboard, key);
    }
    if (has_typed) {
        take_news(dashboard);
        dashboard->is_dirty = false;
        draw(dashboard);
        refresh();
    }
    return !keyboard.has_quit;
}

bool dashboard_turn(struct dashboard *dashboard)
{
    uint64_t deadline =
        dashboard->scene.live ? live_turn(dashboard) : replay_turn(&dashboard->replay);
    events_wait(dashboard->events, smaller(deadline, show_news(dashboard)));
    return obey_keys(dashboard) && !dashboard->terminal.input.has_failed;
}

void dashboard_signal(struct dashboard *dashboard, uint32_t signal)
{
    if (signal != SIGWINCH && signal != SIGCONT)
        return;
    terminal_restore(&dashboard->terminal);
    tabs_forget(&dashboard->tabs);
    dashboard->is_dirty = true;
}

void dashboard_hide(struct dashboard *dashboard, bool is_hidden)
{
    if (is_hidden != dashboard->is_hidden)
        (is_hidden ? terminal_suspend : terminal_resume)(&dashboard->terminal, dashboard->events);
    dashboard->is_hidden = is_hidden;
    dashboard->is_dirty = true;
}

void dashboard_command_ended(struct dashboard *dashboard, int status)
{
    dashboard->scene.command_status = status;
    dashboard->is_dirty = true;
}

void dashboard_close(struct dashboard *dashboard)
{
    terminal_close(&dashboard->terminal);
    replay_end(&dashboard->replay);
    events_wait(dashboard->events, 0); /* the loop lets go of those two watches */
    tabs_close(&dashboard->tabs);
    scene_free(&dashboard->scene);
    free(dashboard->controls.targets.items);
    free(dashboard);
}

int dashboard_run(const struct dashboard_setup *setup)
{
    struct dashboard *dashboard = dashboard_open(setup);
    int status = STATUS_OK;
    if (!dashboard)
        return STATUS_FAILED;
    while (status == STATUS_OK && dashboard_turn(dashboard)) {
        for (struct signalfd_siginfo signal; events_next_signal(setup->events, &signal);) {
            dashboard_signal(dashboard, signal.ssi_signo);
            if (signal_ends_program(signal.ssi_signo))
                status = STATUS_KILLED + (int)signal.ssi_signo;
        }
    }
    dashboard_close(dashboard);
    return status;
}
