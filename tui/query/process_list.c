#include "tui/query/process_list.h"

#include "tui/base/program.h"
#include "tui/query/sort_names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *title, *sort_names;
    enum look look;
    int priority;
} process_list_columns[] = {
    [LIST_PID] = {"pid", " pid ", LOOK_NUMBER, 0},
    [LIST_COMMAND] = {"command", " command name ", LOOK_TEXT, 0},
    [LIST_VM] = {"vm", " vm ", LOOK_TEXT, 5},
    [LIST_CODE] = {"code", " code size bytes live ", LOOK_NUMBER, 1},
    [LIST_EXITS] = {"exits", " exits count ", LOOK_NUMBER, 7},
    [LIST_EXIT_RATE] = {"exit rate", " exitrate rate ", LOOK_NUMBER, 2},
    [LIST_CPU] = {"cpu", " cpu ", LOOK_NUMBER, 3},
    [LIST_MEMORY] = {"memory", " memory ", LOOK_NUMBER, 6},
    [LIST_UPTIME] = {"up", " up time ", LOOK_NUMBER, 8},
    [LIST_STATE] = {"state", " state findings ", LOOK_TEXT, 1},
};

void process_list_sort_by_name(struct process_list *list, const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(process_list_columns); i++)
        if (name_is_among(name, process_list_columns[i].sort_names))
            list->sort = (int)i;
}

static struct quantity live_code(const struct process *process)
{
    const struct table *table = process->tables.items[TABLE_CODE];
    struct quantity quantity = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        const struct cell *live = row_cell(process, table, row, CODE_LIVE);
        if (row_exists(process, table, row))
            quantity = quantity_whole(
                quantity.whole + cell_lifetime(live ? live : &process->cells.items[row->cell]),
                UNIT_BYTES);
    }
    return quantity;
}

static double usage_growth(const struct process *process, enum usage usage)
{
    const struct row *row = process_row(process, TABLE_PROCESS, usage_rows[usage].name);
    return row ? row->growth : NAN;
}

struct quantity process_quantity(const struct process *process, enum process_list_field field)
{
    const struct table *exits = process->tables.items[TABLE_EXITS],
                       *usage = process->tables.items[TABLE_PROCESS];
    const struct row *memory = process_row(process, TABLE_PROCESS, usage_rows[USAGE_MEMORY].name);
    struct sum sum;
    switch (field) {
    case LIST_CODE:
        return live_code(process);
    case LIST_EXITS:
        sum = table_sum(process, exits, 0);
        return sum.is_known ? quantity_whole(sum.value, UNIT_COUNT) : (struct quantity){0};
    case LIST_EXIT_RATE:
        return quantity_rate(table_sum(process, exits, 0).rate, UNIT_COUNT);
    case LIST_CPU:
        return quantity_rate(
            (usage_growth(process, USAGE_USER_TIME) + usage_growth(process, USAGE_SYSTEM_TIME)) /
                table_window(process, usage),
            UNIT_NANOSECONDS);
    case LIST_MEMORY:
        return memory ? quantity_whole(cell_shown(&process->cells.items[memory->cell]), UNIT_BYTES)
                      : (struct quantity){0};
    case LIST_UPTIME:
        return quantity_whole(time_between(process->started, process->time), UNIT_NANOSECONDS);
    case LIST_STATE:
        return quantity_whole((wide)findings_active_count(&process->findings), UNIT_COUNT);
    default:
        return quantity_whole(process->pid, UNIT_COUNT);
    }
}

/* A process that has gone has no rates any more. */
static struct quantity listed_quantity(const struct process *process, enum process_list_field field)
{
    bool is_rate = field == LIST_CPU || field == LIST_EXIT_RATE;
    return is_rate && (process->state == STATE_ENDED || process->state == STATE_LOST)
               ? (struct quantity){0}
               : process_quantity(process, field);
}

static const char *quantity_text(const struct process *process, enum process_list_field field,
                                 bool is_exact, char room[CELL_ROOM])
{
    struct quantity quantity = listed_quantity(process, field);
    const struct table *table =
        process->tables.items[field == LIST_CODE ? TABLE_CODE : TABLE_EXITS];
    bool is_counted = field == LIST_CODE || field == LIST_EXITS || field == LIST_EXIT_RATE;
    if (!is_counted || !table->is_lower_bound || quantity.form == QUANTITY_ABSENT)
        return cell_of_quantity(room, quantity, is_exact);
    snprintf(room, CELL_ROOM, "%s%s", output_is_ascii() ? ">=" : "≥",
             format_quantity(quantity, is_exact).text);
    return room;
}

static const char *state_text(const struct member *member, char room[CELL_ROOM])
{
    const struct process *process = member->process;
    size_t findings = findings_active_count(&process->findings);
    if (process->state == STATE_ENDED || process->state == STATE_LOST)
        return process->state == STATE_ENDED ? "ended" : process->was_replaced ? "exec" : "lost";
    if (member->oddity)
        return "differs";
    if (findings == 0)
        return process_staleness(process) ? "idle" : "live";
    snprintf(room, CELL_ROOM, "%zu finding%s", findings, findings == 1 ? "" : "s");
    return room;
}

static const char *cell_text(const struct grid *grid, size_t line, int field, char room[CELL_ROOM])
{
    const struct process_list *list = grid->data;
    const struct member *member = &list->members.items[line];
    const struct process *process = member->process;
    switch (field) {
    case LIST_PID:
        snprintf(room, CELL_ROOM, "%" PRIu64, process->pid);
        return process->member_count ? "all" : room;
    case LIST_COMMAND: {
        if (member->name)
            return member->name;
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
    case LIST_VM:
        return process->vm;
    case LIST_UPTIME:
        snprintf(room, CELL_ROOM, "%s",
                 format_clock(time_between(process->started, process->time)).text);
        return room;
    case LIST_STATE:
        return state_text(member, room);
    default:
        return quantity_text(process, (enum process_list_field)field, list->is_exact, room);
    }
}

static int compare(const void *left, const void *right, void *data)
{
    const struct process_list *list = data;
    const struct member *a = left, *b = right;
    int order = (a->key > b->key) - (a->key < b->key);
    if (list->sort == LIST_COMMAND)
        order = strcasecmp(a->process->command, b->process->command);
    if (list->sort == LIST_VM)
        order = strcasecmp(a->process->vm, b->process->vm);
    if (order == 0)
        return a->process->stream < b->process->stream ? -1 : 1;
    return list->grid.is_descending ? -order : order;
}

static void list_family(struct process_list *list, const struct member *sorted, size_t first,
                        int depth)
{
    for (size_t at = first; at; at = sorted[at - 1].next_sibling) {
        PUSH(list->members) = (struct member){.process = sorted[at - 1].process, .depth = depth};
        list_family(list, sorted, sorted[at - 1].first_child, depth + 1);
    }
}

/* Keeps the order among siblings. A parent is older than its child, so there can be no cycle. */
static void arrange_as_tree(struct process_list *list)
{
    struct member *sorted = list->members.items;
    size_t count = list->members.count, first_root = 0;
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
    list->members.items = NULL;
    list->members.count = list->members.capacity = 0;
    list_family(list, sorted, first_root, 0);
    free(sorted);
}

static bool is_wanted(const struct process *process, const char *filter)
{
    if (!process->vm)
        return false;
    return !filter || strcasestr(process->command, filter) || strcasestr(process->vm, filter) ||
           strstr(format_digits(process->pid).text, filter);
}

void process_list_build(struct process_list *list, const struct session *session,
                        const char *filter, bool with_rates)
{
    struct grid *grid = &list->grid;
    *grid = (struct grid){.sorted = list->sort, .text = cell_text, .data = list};
    grid->is_descending = (list->sort > LIST_VM) != list->is_inverted;
    for (int i = 0; i < (int)COUNT_OF(process_list_columns); i++)
        if (with_rates || (i != LIST_CPU && i != LIST_EXIT_RATE))
            grid_add(grid, process_list_columns[i].title, process_list_columns[i].look, i,
                     process_list_columns[i].priority);
    grid_column(grid, LIST_COMMAND)->readable = 24;

    list->members.count = 0;
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (!is_wanted(process, filter))
            continue;
        struct quantity quantity = listed_quantity(process, (enum process_list_field)list->sort);
        double key = quantity.form == QUANTITY_WHOLE ? (double)quantity.whole : quantity.real;
        PUSH(list->members) = (struct member){
            .process = process, .key = quantity.form == QUANTITY_ABSENT ? -INFINITY : key};
    }
    if (list->members.count > 1) {
        qsort_r(list->members.items, list->members.count, sizeof(struct member), compare, list);
        arrange_as_tree(list);
    }
    grid->line_count = list->members.count;
}
