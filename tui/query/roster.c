#include "tui/query/roster.h"

#include "tui/base/program.h"
#include "tui/query/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *title, *sort_names;
    enum look look;
    int priority;
} roster_columns[] = {
    [ROSTER_PID] = {"pid", " pid ", LOOK_NUMBER, 0},
    [ROSTER_COMMAND] = {"command", " command name ", LOOK_TEXT, 0},
    [ROSTER_VM] = {"vm", " vm ", LOOK_TEXT, 5},
    [ROSTER_CODE] = {"code", " code size bytes live ", LOOK_NUMBER, 1},
    [ROSTER_EXITS] = {"exits", " exits count ", LOOK_NUMBER, 7},
    [ROSTER_EXIT_RATE] = {"exit rate", " exitrate rate ", LOOK_NUMBER, 2},
    [ROSTER_CPU] = {"cpu", " cpu ", LOOK_NUMBER, 3},
    [ROSTER_MEMORY] = {"memory", " memory ", LOOK_NUMBER, 6},
    [ROSTER_UPTIME] = {"up", " up time ", LOOK_NUMBER, 8},
    [ROSTER_STATE] = {"state", " state findings ", LOOK_TEXT, 4},
};

void roster_sort_by_name(struct roster *roster, const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(roster_columns); i++)
        if (name_is_among(name, roster_columns[i].sort_names))
            roster->sort = (int)i;
}

static struct figure live_code(const struct process *process)
{
    const struct table *table = process->tables.items[TABLE_CODE];
    struct figure figure = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        const struct cell *live = row_cell(process, table, row, CODE_LIVE);
        if (row_exists(process, table, row))
            figure = figure_whole(figure.whole +
                                      cell_lifetime(live ? live : &process->cells.items[row->cell]),
                                  UNIT_BYTES);
    }
    return figure;
}

static double usage_growth(const struct process *process, enum usage usage)
{
    const struct row *row = process_row(process, TABLE_PROCESS, usage_rows[usage].name);
    return row ? row->growth : NAN;
}

struct figure process_figure(const struct process *process, enum roster_field field)
{
    const struct table *exits = process->tables.items[TABLE_EXITS],
                       *usage = process->tables.items[TABLE_PROCESS];
    const struct row *memory = process_row(process, TABLE_PROCESS, usage_rows[USAGE_MEMORY].name);
    struct sum sum;
    switch (field) {
    case ROSTER_CODE:
        return live_code(process);
    case ROSTER_EXITS:
        sum = table_sum(process, exits, 0);
        return sum.is_known ? figure_whole(sum.value, UNIT_COUNT) : (struct figure){0};
    case ROSTER_EXIT_RATE:
        return figure_rate(table_sum(process, exits, 0).rate, UNIT_COUNT);
    case ROSTER_CPU:
        return figure_rate(
            (usage_growth(process, USAGE_USER_TIME) + usage_growth(process, USAGE_SYSTEM_TIME)) /
                table_window(process, usage),
            UNIT_NANOSECONDS);
    case ROSTER_MEMORY:
        return memory ? figure_whole(cell_shown(&process->cells.items[memory->cell]), UNIT_BYTES)
                      : (struct figure){0};
    case ROSTER_UPTIME:
        return figure_whole(time_between(process->started, process->time), UNIT_NANOSECONDS);
    case ROSTER_STATE:
        return figure_whole((wide)findings_active_count(&process->findings), UNIT_COUNT);
    default:
        return figure_whole(process->pid, UNIT_COUNT);
    }
}

/* A process that has gone has no rates any more. */
static struct figure listed_figure(const struct process *process, enum roster_field field)
{
    bool is_rate = field == ROSTER_CPU || field == ROSTER_EXIT_RATE;
    return is_rate && (process->state == STATE_ENDED || process->state == STATE_LOST)
               ? (struct figure){0}
               : process_figure(process, field);
}

static const char *state_text(const struct process *process, char room[CELL_ROOM])
{
    size_t findings = findings_active_count(&process->findings);
    if (process->state == STATE_ENDED || process->state == STATE_LOST)
        return process->state == STATE_ENDED ? "ended" : process->was_replaced ? "exec" : "lost";
    if (findings == 0)
        return process_staleness(process) ? "idle" : "live";
    snprintf(room, CELL_ROOM, "%zu finding%s", findings, findings == 1 ? "" : "s");
    return room;
}

static const char *cell_text(const struct grid *grid, size_t line, int field, char room[CELL_ROOM])
{
    const struct roster *roster = grid->data;
    const struct member *member = &roster->members.items[line];
    const struct process *process = member->process;
    switch (field) {
    case ROSTER_PID:
        snprintf(room, CELL_ROOM, "%" PRIu64, process->pid);
        return room;
    case ROSTER_COMMAND: {
        /* The program's folder would take the room that the rest needs. */
        const char *slash = memrchr(process->command, '/', strcspn(process->command, " "));
        int indent = member->depth > 0 ? 2 * (int)smaller((size_t)member->depth - 1, 8) : 0;
        snprintf(room, CELL_ROOM, "%*s%s%s", indent, "",
                 !member->depth      ? ""
                 : output_is_ascii() ? "`- "
                                     : "└ ",
                 slash ? slash + 1 : process->command);
        return room;
    }
    case ROSTER_VM:
        return process->vm;
    case ROSTER_UPTIME:
        snprintf(room, CELL_ROOM, "%s",
                 clock_words(time_between(process->started, process->time)).text);
        return room;
    case ROSTER_STATE:
        return state_text(process, room);
    default:
        return cell_of_figure(room, listed_figure(process, (enum roster_field)field),
                              roster->is_exact);
    }
}

static int compare(const void *left, const void *right, void *data)
{
    const struct roster *roster = data;
    const struct member *a = left, *b = right;
    int order = (a->key > b->key) - (a->key < b->key);
    if (roster->sort == ROSTER_COMMAND)
        order = strcasecmp(a->process->command, b->process->command);
    if (roster->sort == ROSTER_VM)
        order = strcasecmp(a->process->vm, b->process->vm);
    if (order == 0)
        return a->process->stream < b->process->stream ? -1 : 1;
    return roster->grid.is_descending ? -order : order;
}

static void list_family(struct roster *roster, const struct member *sorted, size_t first, int depth)
{
    for (size_t at = first; at; at = sorted[at - 1].next_sibling) {
        PUSH(roster->members) = (struct member){.process = sorted[at - 1].process, .depth = depth};
        list_family(roster, sorted, sorted[at - 1].first_child, depth + 1);
    }
}

/* Keeps the order among siblings. A parent is older than its child, so there can be no cycle. */
static void arrange_as_tree(struct roster *roster)
{
    struct member *sorted = roster->members.items;
    size_t count = roster->members.count, first_root = 0;
    struct map by_pid = {0};
    for (uint32_t i = 0; i < count; i++)
        map_put(&by_pid, (uint32_t)sorted[i].process->pid, 0, i);
    for (size_t i = count; i-- > 0;) {
        const struct process *process = sorted[i].process;
        uint32_t parent = map_get(&by_pid, (uint32_t)process->parent, 0);
        const struct process *elder = parent == NONE ? process : sorted[parent].process;
        /* Start times are known to a clock tick, so they can be equal. */
        uint64_t born = process->started / (20 * MILLISECOND),
                 elder_born = elder->started / (20 * MILLISECOND);
        bool is_child = elder_born != born ? elder_born < born : elder->pid < process->pid;
        size_t *first = is_child ? &sorted[parent].first_child : &first_root;
        sorted[i].next_sibling = *first;
        *first = i + 1;
    }
    map_free(&by_pid);
    roster->members.items = NULL;
    roster->members.count = roster->members.capacity = 0;
    list_family(roster, sorted, first_root, 0);
    free(sorted);
}

static bool is_wanted(const struct process *process, const char *filter)
{
    if (!process->vm)
        return false;
    return !filter || strcasestr(process->command, filter) || strcasestr(process->vm, filter) ||
           strstr(digits_of(process->pid).text, filter);
}

void roster_build(struct roster *roster, const struct session *session, const char *filter,
                  bool with_rates)
{
    struct grid *grid = &roster->grid;
    *grid = (struct grid){.sorted = roster->sort, .text = cell_text, .data = roster};
    grid->is_descending = (roster->sort > ROSTER_VM) != roster->is_inverted;
    for (int i = 0; i < (int)COUNT_OF(roster_columns); i++)
        if (with_rates || (i != ROSTER_CPU && i != ROSTER_EXIT_RATE))
            grid_add(grid, roster_columns[i].title, roster_columns[i].look, i,
                     roster_columns[i].priority);
    grid_column(grid, ROSTER_COMMAND)->readable = 24;

    roster->members.count = 0;
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (!is_wanted(process, filter))
            continue;
        struct figure figure = listed_figure(process, (enum roster_field)roster->sort);
        double key = figure.form == FIGURE_WHOLE ? (double)figure.whole : figure.real;
        PUSH(roster->members) = (struct member){
            .process = process, .key = figure.form == FIGURE_ABSENT ? -INFINITY : key};
    }
    if (roster->members.count > 1) {
        qsort_r(roster->members.items, roster->members.count, sizeof(struct member), compare,
                roster);
        arrange_as_tree(roster);
    }
    grid->line_count = roster->members.count;
}
