#include "tui/query/stacks/breakdown.h"

#include <stdlib.h>

/* Keys count from 1. These two are for code that has no text to go by. */
enum { KEY_OWN = 1, KEY_OTHER, KEY_TEXTS };

struct tally {
    const struct process *process;
    struct breakdown breakdown;
    uint32_t *part_of_key;     /* plus one */
    VECTOR(struct walk) walks; /* by part */
};

struct walk {
    uint32_t depth; /* how often the part is on the stack that is being visited */
    double heaviest;
};

uint32_t division_key(const struct process *process, enum division division, uint32_t function)
{
    const struct function *known = function_get(process, function);
    uint32_t text = division == BY_PACKAGE ? known->package_id
                    : division == BY_CLASS ? known->class_id
                                           : known->file_id;
    if (division == BY_FUNCTION)
        return function;
    return text                                                    ? KEY_TEXTS + text
           : division == BY_PACKAGE && known->kind == FUNCTION_OWN ? KEY_OWN
                                                                   : KEY_OTHER;
}

/* The key of a stack's innermost frame, or 0 if that is in no part. */
static uint32_t key_of(const struct tally *tally, uint32_t number)
{
    const struct process *process = tally->process;
    const struct breakdown_query *query = &tally->breakdown.query;
    const struct stack *stack = stack_get(process, number);
    bool is_code = stack->code == number || !stack->parent;
    switch (query->division) {
    case BY_FUNCTION:
        return is_code || stack_function(process, number)->kind == FUNCTION_BUILTIN
                   ? stack->function
                   : 0;
    case BY_LINE:
        return is_code && (!query->function || stack->function == query->function) ? stack->site
                                                                                   : 0;
    case BY_ITSELF:
        return stack->function == query->function;
    case BY_CALLER:
        return stack->function == query->function ? stack_get(process, stack->parent)->site : 0;
    case BY_CALLEE:
        return stack_get(process, stack->parent)->function == query->function ? stack->function : 0;
    default:
        return stack->code == number ? division_key(process, query->division, stack->function) : 0;
    }
}

static uint32_t part_for(struct tally *tally, uint32_t key)
{
    if (!tally->part_of_key[key]) {
        PUSH(tally->breakdown.parts) = (struct part){.key = key};
        PUSH(tally->walks) = (struct walk){0};
        tally->part_of_key[key] = (uint32_t)tally->breakdown.parts.count;
    }
    return tally->part_of_key[key] - 1;
}

static void add_total(struct tally *tally, uint32_t index, uint32_t stack, double time,
                      bool is_outermost)
{
    struct part *part = &tally->breakdown.parts.items[index];
    part->total += is_outermost ? time : 0;
    if (time > tally->walks.items[index].heaviest) {
        tally->walks.items[index].heaviest = time;
        part->stack = tally->breakdown.query.division == BY_CALLER
                          ? stack_get(tally->process, stack)->parent
                          : stack;
    }
}

/* A stack knows whether its function recurs, so functions need no walk of the tree. */
static void scan(struct tally *tally, const double *totals)
{
    for (uint32_t stack = 1; stack < tally->process->store.stacks.count; stack++) {
        uint32_t key = totals[stack] > 0 ? key_of(tally, stack) : 0;
        if (key)
            add_total(tally, part_for(tally, key), stack, totals[stack],
                      !stack_get(tally->process, stack)->is_recursive);
    }
}

static void visit(struct tally *tally, const double *totals, uint32_t number)
{
    const struct stack *stack = stack_get(tally->process, number);
    uint32_t key = number ? key_of(tally, number) : 0, index = key ? part_for(tally, key) : NONE;
    if (key)
        add_total(tally, index, number, totals[number], tally->walks.items[index].depth++ == 0);
    for (uint32_t child = stack->first_child; child;
         child = stack_get(tally->process, child)->next_sibling)
        if (totals[child] > 0)
            visit(tally, totals, child);
    if (key)
        tally->walks.items[index].depth--;
}

/* Time without a frame of the program, such as that of the collector's threads, goes by its state.
 */
static uint32_t key_of_row(const struct tally *tally, const struct row *row)
{
    const struct breakdown_query *query = &tally->breakdown.query;
    uint32_t stack = row_stack(row, STACKS_STACK), code = stack_get(tally->process, stack)->code;
    uint32_t thread = row_label_id(row, query->time.is_waiting ? WAITS_THREAD : STACKS_THREAD);
    if (query->division == BY_THREAD)
        return thread ? KEY_TEXTS + thread : KEY_OTHER;
    if (!code && query->division > BY_FUNCTION && query->division < BY_THREAD)
        return KEY_OTHER;
    while (!code && stack_get(tally->process, stack)->parent)
        stack = stack_get(tally->process, stack)->parent;
    return key_of(tally, code ? code : stack);
}

static bool is_in_helper(const struct process *process, uint32_t stack)
{
    enum function_kind kind = stack_function(process, stack)->kind;
    return stack_get(process, stack)->code && kind > FUNCTION_OWN && kind != FUNCTION_GAP;
}

static void add_own_times(struct tally *tally)
{
    const struct process *process = tally->process;
    struct breakdown *breakdown = &tally->breakdown;
    const struct table *table = choice_table(process, breakdown->query.time);
    uint32_t interpreted = texts_find(&process->texts, cpu_state_names[CPU_INTERPRETED]);
    breakdown->part_of_row = xcalloc(table ? table->row_count : 0, sizeof(uint32_t));
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        double time = choice_amount(process, breakdown->query.time, row);
        uint32_t key = time > 0 ? key_of_row(tally, row) : 0;
        breakdown->whole += time;
        if (!key)
            continue;
        uint32_t index = part_for(tally, key);
        struct part *part = &breakdown->parts.items[index];
        breakdown->part_of_row[i] = index + 1;
        part->own += time;
        part->total = part->own > part->total ? part->own : part->total;
        part->in_helpers += is_in_helper(process, row_stack(row, STACKS_STACK)) ? time : 0;
        part->interpreted +=
            interpreted && row_label_id(row, STACKS_STATE) == interpreted ? time : 0;
    }
}

struct breakdown breakdown_of(const struct process *process, struct breakdown_query query)
{
    size_t keys = KEY_TEXTS + 1 +
                  larger(process->texts.by_id.count,
                         larger(process->store.functions.count, process->store.sites.count));
    struct tally tally = {process, .breakdown.query = query,
                          .part_of_key = xcalloc(keys, sizeof(uint32_t))};
    RESERVE(tally.breakdown.parts, 1);
    RESERVE(tally.walks, 1);
    if (query.division != BY_THREAD) {
        double *totals = stack_totals(process, query.time);
        if (query.division == BY_FUNCTION || query.division == BY_ITSELF)
            scan(&tally, totals);
        else
            visit(&tally, totals, 0);
        free(totals);
    }
    add_own_times(&tally);
    free(tally.part_of_key);
    free(tally.walks.items);
    return tally.breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    free(breakdown->parts.items);
    free(breakdown->part_of_row);
    *breakdown = (struct breakdown){0};
}

uint32_t part_text(const struct part *part)
{
    return part->key > KEY_TEXTS ? part->key - KEY_TEXTS : 0;
}

const char *part_name(const struct process *process, enum division division,
                      const struct part *part)
{
    static const char *const missing[] = {[BY_PACKAGE] = "(no package)",
                                          [BY_CLASS] = "(no class)",
                                          [BY_FILE] = "(no file)",
                                          [BY_THREAD] = "(no name)"};
    if (division == BY_FUNCTION || division > BY_THREAD)
        return stack_function(process, part->stack)->name;
    const char *text = texts_get(&process->texts, part_text(part));
    if (!text)
        return part->key == KEY_OWN ? "(own code)" : missing[division];
    return division == BY_FILE ? paths_shorten(&process->files, text) : text;
}
