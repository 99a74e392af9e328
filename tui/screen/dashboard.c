#include "tui/screen/header.h"
#include "tui/screen/keys.h"
#include "tui/screen/replay.h"
#include "tui/screen/views/views.h"
#include "tui/sources/discovery.h"

#include <stdlib.h>
#include <string.h>

const struct view views[VIEWS] = {
    [VIEW_OVERVIEW] = {"Overview", NULL, overview_draw, drill_enter},
    [VIEW_CODE] = {"Code", NULL, table_draw, drill_enter},
    [VIEW_EXITS] = {"Exits", NULL, table_draw, drill_enter},
    [VIEW_OPCODES] = {"Opcodes", NULL, table_draw, drill_enter},
    [VIEW_COUNTERS] = {"Counters", NULL, table_draw, drill_enter},
    [VIEW_FINDINGS] = {"Findings", NULL, findings_draw, findings_enter},
    [VIEW_TABLES] = {"Tables", "More", others_draw, drill_enter},
    [VIEW_PROCESSES] = {"Processes", "Procs", processes_draw, processes_enter},
    [VIEW_OUTPUT] = {"Output", "Out", output_draw, drill_enter},
};

/* Under `run` agents come to us, and a replay has what it has. */
static bool looks_for_agents(const struct dashboard *dashboard)
{
    return dashboard->setup.live && !dashboard->setup.child_output;
}

bool view_is_available(const struct dashboard *dashboard, enum view_id view)
{
    if (view == VIEW_OUTPUT)
        return dashboard->setup.child_output != NULL;
    return view == VIEW_PROCESSES || dashboard->stream || !looks_for_agents(dashboard);
}

void dashboard_forget_widths(struct dashboard *dashboard)
{
    for (size_t i = 0; i < dashboard->panes.count; i++)
        memset(dashboard->panes.items[i].widths, 0, sizeof dashboard->panes.items[i].widths);
    for (size_t i = 0; i < dashboard->depth; i++)
        memset(dashboard->levels[i].pane.widths, 0, sizeof dashboard->levels[i].pane.widths);
}

void dashboard_show(struct dashboard *dashboard, enum view_id view)
{
    dashboard->view = view;
    dashboard->depth = 0;
    dashboard->shows_help = false;
    dashboard_forget_widths(dashboard);
}

void dashboard_choose(struct dashboard *dashboard, uint64_t stream)
{
    if (stream == dashboard->stream)
        return;
    /* How the built-in tables are sorted carries over. Rows and other tables do not. */
    dashboard->stream = stream;
    dashboard->depth = 0;
    dashboard->panes.count = smaller(dashboard->panes.count, 2 * (size_t)BUILTINS);
    for (size_t i = 0; i < dashboard->panes.count; i++)
        dashboard->panes.items[i].cursor = (struct cursor){0};
}

static bool is_running(const struct process *process)
{
    return process && process->vm &&
           (process->state == STATE_LIVE || process->state == STATE_DETACHED);
}

/* Until the user chooses, it shows the oldest process that runs, else the one that compiled most.
 * So a launcher that has done its work gives way to the program, and an idle parent to a worker. */
static void follow_main_process(struct dashboard *dashboard)
{
    const struct process *best = session_find(dashboard->session, dashboard->stream);
    for (size_t i = 0; !is_running(best) && i < dashboard->session->processes.count; i++) {
        const struct process *process = dashboard->session->processes.items[i];
        if (process->vm &&
            (!best || is_running(process) ||
             process_quantity(process, LIST_CODE).whole > process_quantity(best, LIST_CODE).whole))
            best = process;
    }
    for (size_t i = 0; best && process_staleness(best) && i < dashboard->session->processes.count;
         i++) {
        const struct process *worker = dashboard->session->processes.items[i];
        if (is_running(worker) && worker->parent == best->pid && !process_staleness(worker))
            best = worker;
    }
    if (best)
        dashboard_choose(dashboard, best->stream);
}

void hotspot_add(struct dashboard *dashboard, const struct pen *pen, int x, enum spot_kind kind,
                 size_t argument)
{
    PUSH(dashboard->hotspots) =
        (struct hotspot){pen->y, x, pen->x, kind, argument, dashboard->drawing_pane};
}

static void draw_body(struct dashboard *dashboard, struct area area)
{
    const struct process *process = dashboard->process;
    if (dashboard->shows_help)
        help_draw(dashboard, area);
    else if (dashboard->view < VIEW_PROCESSES && (!process || process->sample_count == 0))
        area_paragraph(
            &area, STYLE_PLAIN,
            dashboard->setup.child_output
                ? "No agent has appeared yet. One does when the command starts a VM that has an "
                  "adapter or links libjittop. The key 9 shows the command's output."
                : "There is no sample of this process at this moment.",
            4);
    else
        (dashboard->depth > 0 ? drill_draw : views[dashboard->view].draw)(dashboard, area);
}

void dashboard_draw(struct dashboard *dashboard)
{
    if (!dashboard->is_stream_chosen && !looks_for_agents(dashboard))
        follow_main_process(dashboard);
    const struct process *process = session_find(dashboard->session, dashboard->stream);
    dashboard->process = process && process->vm ? process : NULL;
    dashboard->focus = (struct focus){0};
    dashboard->hotspots.count = 0;
    dashboard->drawing_pane = NONE;
    dashboard->help = NULL;

    int margin = COLS >= 60;
    struct area area = {0, margin, LINES, COLS - 2 * margin};
    erase();
    header_draw(dashboard, &area);
    if (LINES >= 6)
        tabs_draw(dashboard, area_pen(&area));
    int help_lines = LINES < 12 ? 0 : LINES < 30 ? 1 : 2;
    draw_body(dashboard, area_take(&area, area.height - help_lines - (LINES >= 4)));
    struct area help = area_take(&area, help_lines);
    if (dashboard->help)
        area_paragraph(&help, STYLE_FAINT, dashboard->help, help_lines);
    footer_draw(dashboard, area_pen(&area));
}

struct dashboard *dashboard_open(const struct dashboard_setup *setup)
{
    struct dashboard *dashboard = xcalloc(1, sizeof *dashboard);
    if (!terminal_open(&dashboard->terminal, setup->events)) {
        free(dashboard);
        return NULL;
    }
    dashboard->setup = *setup;
    dashboard->session = setup->live ? &setup->live->session : &setup->player->session;
    dashboard->stream = setup->stream;
    dashboard->is_stream_chosen = setup->stream != 0;
    dashboard->view =
        looks_for_agents(dashboard) && !setup->stream ? VIEW_PROCESSES : VIEW_OVERVIEW;
    dashboard->command_status = -1;
    dashboard->is_dirty = true;
    if (setup->filter)
        snprintf(dashboard->filter, sizeof dashboard->filter, "%s", setup->filter);
    process_list_sort_by_name(&dashboard->process_list, setup->sort);
    if (setup->player)
        replay_begin(dashboard);
    return dashboard;
}

/* Returns when to call it again. */
static uint64_t live_turn(struct dashboard *dashboard)
{
    struct live *live = dashboard->setup.live;
    uint64_t now = clock_now();
    dashboard->is_dirty |= live->has_news;
    live->has_news = false;
    if (dashboard->view == VIEW_OUTPUT &&
        dashboard->setup.child_output->size != dashboard->output_size) {
        dashboard->output_size = dashboard->setup.child_output->size;
        dashboard->is_dirty = true;
    }
    if (looks_for_agents(dashboard) && dashboard->view == VIEW_PROCESSES && !live_is_paused(live)) {
        if (now >= dashboard->next_discovery) {
            live_drop_ended(live, dashboard->stream);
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

/* A command can still open the terminal itself and write over us. */
static void repair_now_and_then(struct dashboard *dashboard)
{
    if (dashboard->setup.child_output && dashboard->last_drawn >= dashboard->next_repair) {
        redrawwin(stdscr);
        dashboard->next_repair = dashboard->last_drawn + 2 * SECOND;
    }
}

bool dashboard_turn(struct dashboard *dashboard)
{
    uint64_t deadline = dashboard->setup.live ? live_turn(dashboard) : replay_turn(dashboard);
    /* Many processes, or much output, must not mean as many drawings. */
    uint64_t earliest =
        dashboard->last_drawn + (dashboard->session->processes.count > 4 ? 200 : 30) * MILLISECOND;
    if (dashboard->is_dirty && clock_now() < earliest) {
        deadline = smaller(deadline, earliest);
    } else if (dashboard->is_dirty) {
        dashboard->last_drawn = clock_now();
        dashboard->is_dirty = false;
        dashboard_draw(dashboard);
        repair_now_and_then(dashboard);
        refresh();
    }
    events_wait(dashboard->setup.events, deadline);

    /* Keys act on what was last drawn, which must not point into a model that has moved on. */
    if (dashboard->terminal.input.is_ready &&
        (dashboard->is_dirty || (dashboard->setup.live && dashboard->setup.live->has_news)))
        dashboard_draw(dashboard);
    bool has_typed = false;
    for (int key; !dashboard->is_done && (key = terminal_key(&dashboard->terminal));
         has_typed = true) {
        keys_obey(dashboard, key);
        dashboard_draw(dashboard);
    }
    if (has_typed)
        refresh();
    return !dashboard->is_done && !dashboard->terminal.input.has_failed;
}

void dashboard_signal(struct dashboard *dashboard, uint32_t signal)
{
    if (signal != SIGWINCH && signal != SIGCONT)
        return;
    terminal_restore(&dashboard->terminal);
    dashboard_forget_widths(dashboard);
    dashboard->is_dirty = true;
}

void dashboard_command_ended(struct dashboard *dashboard, int status)
{
    dashboard->command_status = status;
    dashboard->next_repair = 0;
    dashboard->is_dirty = true;
}

void dashboard_close(struct dashboard *dashboard)
{
    terminal_close(&dashboard->terminal);
    events_unwatch(&dashboard->replay.pipe);
    events_wait(dashboard->setup.events, 0); /* the loop lets go of those two watches */
    for (size_t i = 0; i < COUNT_OF(dashboard->results); i++)
        result_free(&dashboard->results[i]);
    free(dashboard->panes.items);
    free(dashboard->hotspots.items);
    free(dashboard->process_list.members.items);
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
