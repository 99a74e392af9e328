#include "tui/query/stacks/threads.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const struct {
    const char *title, *state;
    int priority;
} doings[DOINGS] = {
    [RUNNING] = {"cpu", "running", 0},    [WAIT_LOCK] = {"lock", "lock", 1},
    [WAIT_IO] = {"i/o", "I/O", 1},        [WAIT_SLEEP] = {"sleep", "sleep", 2},
    [WAIT_CHILD] = {"child", "child", 2}, [WAIT_CPU] = {"ready", "ready", 4},
    [WAIT_IDLE] = {"idle", "idle", 7},
};

uint64_t thread_count(const struct thread_line *line)
{
    uint64_t count = 0;
    for (size_t doing = 0; doing < DOINGS; doing++)
        count += line->now[doing];
    return count;
}

static const char *name_of(const struct thread_list *list, const struct thread_line *line)
{
    return line->name ? texts_get(&list->process->texts, line->name) : "(no name)";
}

/* What most of the threads do that are not idle. */
static size_t main_doing(const struct thread_line *line)
{
    size_t most = WAIT_IDLE;
    for (size_t doing = 0; doing < DOINGS; doing++)
        if (doing != WAIT_IDLE && line->now[doing] > (most == WAIT_IDLE ? 0 : line->now[most]))
            most = doing;
    return most;
}

/* Each thread is read at its own moment, so a large pool's sum is good to two digits only. */
static const char *threads_text(double threads, char room[CELL_ROOM])
{
    if (!isfinite(threads) || threads < 0.0005)
        return "-";
    double step = pow(10, floor(log10(threads)) - 1);
    if (threads >= 10)
        snprintf(room, CELL_ROOM, "%.0fx", round(threads / step) * step);
    else
        snprintf(room, CELL_ROOM, threads < 0.1 ? "%.1f%%" : "%.0f%%", 100 * threads);
    return room;
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct thread_list *list = grid->data;
    const struct thread_line *line = &list->lines.items[position];
    uint64_t count = thread_count(line);
    size_t doing = main_doing(line);
    if (field == THREAD_NAME)
        return name_of(list, line);
    if (field == THREAD_COUNT)
        return cell_of_quantity(room, quantity_whole(count, UNIT_COUNT), true);
    if (field == THREAD_NOW && line->now[doing] == count)
        return count ? doings[doing].state : "-";
    if (field == THREAD_NOW) {
        snprintf(room, CELL_ROOM, "%" PRIu64 " %s", line->now[doing], doings[doing].state);
        return room;
    }
    return threads_text(line->times[field - THREAD_TIMES] / list->elapsed, room);
}

static double key_of(const struct thread_line *line, int field)
{
    double busy = -line->times[WAIT_IDLE];
    for (size_t doing = 0; doing < DOINGS; doing++)
        busy += line->times[doing];
    return field >= THREAD_TIMES   ? line->times[field - THREAD_TIMES]
           : field == THREAD_COUNT ? (double)thread_count(line)
           : field == THREAD_NOW   ? (double)(thread_count(line) - line->now[WAIT_IDLE])
                                   : busy;
}

static int compare(const void *left, const void *right, void *data)
{
    const struct thread_list *list = data;
    double a = key_of(left, list->sort), b = key_of(right, list->sort);
    int order = list->sort == THREAD_NAME || a == b
                    ? strcasecmp(name_of(list, left), name_of(list, right))
                    : (a < b) - (a > b);
    return list->is_inverted ? -order : order;
}

static void add_table(struct thread_list *list, uint32_t *numbers, enum profile_table which,
                      const char *filter)
{
    const struct process *process = list->process;
    const struct table *table = process->profile[which];
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        struct thread_line fresh = {
            .name = row_label_id(row, which == PROFILE_STACKS ? STACKS_THREAD : WAITS_THREAD)};
        double amount = row_amount(process, table, row);
        if (amount == 0 || (filter && !strcasestr(name_of(list, &fresh), filter)))
            continue;
        if (!numbers[fresh.name]) {
            PUSH(list->lines) = fresh;
            numbers[fresh.name] = (uint32_t)list->lines.count;
        }
        struct thread_line *line = &list->lines.items[numbers[fresh.name] - 1];
        size_t doing = which == PROFILE_STACKS ? RUNNING : row_wait_kind(process, row);
        if (which == PROFILE_DUMP)
            line->now[doing] += (uint64_t)amount;
        else
            line->times[doing] += amount;
    }
}

/* A kind of waiting that no thread has done has no column, nor has the present once all have ended.
 */
static void add_columns(struct thread_list *list)
{
    struct grid *grid = &list->grid;
    grid_add(grid, "thread", LOOK_TEXT, THREAD_NAME, 0)->readable = 24;
    uint64_t present = 0;
    for (size_t i = 0; i < list->lines.count; i++)
        present += thread_count(&list->lines.items[i]);
    if (present > 0) {
        grid_add(grid, "count", LOOK_NUMBER, THREAD_COUNT, 3);
        grid_add(grid, "now", LOOK_TEXT, THREAD_NOW, 2);
    }
    for (int step = 0; step < DOINGS; step++) {
        int doing = (RUNNING + step) % DOINGS;
        bool is_used = doing == RUNNING;
        for (size_t i = 0; i < list->lines.count; i++)
            is_used |= list->lines.items[i].times[doing] >= 0.0005 * list->elapsed;
        if (is_used)
            grid_add(grid, doings[doing].title, LOOK_NUMBER, THREAD_TIMES + doing,
                     doings[doing].priority);
    }
    grid_add(grid, "last minute", LOOK_TREND, THREAD_STRIP, 5);
}

void thread_list_build(struct thread_list *list, const struct process *process, const char *filter)
{
    uint32_t *numbers = xcalloc(process->texts.by_id.count + 1, sizeof *numbers);
    list->process = process;
    list->elapsed = activity_of(process).elapsed;
    list->lines.count = 0;
    for (enum profile_table which = PROFILE_STACKS; which <= PROFILE_DUMP; which++)
        add_table(list, numbers, which, filter && *filter ? filter : NULL);
    free(numbers);
    if (list->lines.count > 1)
        qsort_r(list->lines.items, list->lines.count, sizeof *list->lines.items, compare, list);
    list->grid = (struct grid){.line_count = list->lines.count,
                               .sorted = list->sort,
                               .is_descending = (list->sort != THREAD_NAME) != list->is_inverted,
                               .text = cell_text,
                               .data = list};
    add_columns(list);
}

static int busiest_first(const void *left, const void *right)
{
    const struct thread_group *a = left, *b = right;
    if ((a->doing == WAIT_IDLE) != (b->doing == WAIT_IDLE))
        return a->doing == WAIT_IDLE ? 1 : -1;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->stack > b->stack) - (a->stack < b->stack);
}

thread_dump thread_dump_of(const struct process *process, uint32_t name)
{
    const struct table *table = process->profile[PROFILE_DUMP];
    struct tuples places = {.length = 4};
    thread_dump dump = {0};
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        struct thread_group group = {row_stack(row, WAITS_STACK), row_stack(row, WAITS_HOLDER),
                                     row_label_id(row, WAITS_THREAD), row_wait_kind(process, row),
                                     .most = (uint64_t)row_amount(process, table, row)};
        if (group.most == 0 || (name != NONE && group.name != name))
            continue;
        const struct stack *stack = stack_get(process, group.stack);
        uint32_t place[] = {group.doing, stack_frame(process, stack->own)->site,
                            stack_frame(process, stack->code)->site, stack->code ? 0 : group.name};
        uint32_t number = tuples_intern(&places, place);
        while (number >= dump.count)
            PUSH(dump) = group;
        struct thread_group *known = &dump.items[number];
        group.count = known->count += group.most;
        group.name = known->name = known->name == group.name ? group.name : 0;
        *known = group.most > known->most ? group : *known;
    }
    if (dump.count > 1)
        qsort(dump.items, dump.count, sizeof *dump.items, busiest_first);
    tuples_free(&places);
    return dump;
}

char *thread_group_phrase(const struct process *process, const struct thread_group *group)
{
    static const struct wait_phrase running = {"running", "runs", "run"};
    const struct wait_phrase *phrase =
        group->doing == RUNNING ? &running : &wait_phrases[group->doing];
    const char *name = texts_get(&process->texts, group->name);
    uint32_t holder = stack_blamed(process, group->holder);
    char room[PLACE_ROOM];
    return xasprintf("%" PRIu64 " thread%s%s%s%s %s%s%s", group->count,
                     group->count == 1 ? "" : "s", name ? " (" : "", name ? name : "",
                     name ? ")" : "", group->count == 1 ? phrase->one : phrase->many,
                     holder ? ", held at " : "", holder ? stack_text(process, holder, room) : "");
}
