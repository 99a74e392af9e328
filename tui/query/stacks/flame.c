#include "tui/query/stacks/flame.h"

#include <stdlib.h>

/* A box is made of entries, each a stack with its time. The entries that follow them, which are
 * their callees or when inverted their callers, are sorted by key into the box's children. */
struct entry {
    uint32_t stack, next; /* the next entry of the same box, or 0 */
    double time;
};

struct growth {
    const struct process *process;
    const struct flame_query *query;
    double *totals;
    struct flame flame;
    VECTOR(struct entry) entries; /* of the boxes on the way to the one that is growing */
    uint32_t *child_of_key;       /* among that one's children, plus one */
    double least;
};

struct child {
    struct flame_box box;
    uint32_t first_entry;
    double heaviest;
};

typedef VECTOR(struct child) child_list;

/* A key is a function's number doubled, or a package's doubled and one more. */
static uint32_t key_of(const struct growth *growth, uint32_t stack)
{
    uint32_t number = stack_get(growth->process, stack)->function;
    const struct function *function =
        growth->query->folds_libraries ? function_get(growth->process, number) : NULL;
    return function && function->kind == FUNCTION_LIBRARY && function->package_id
               ? 2 * function->package_id + 1
               : 2 * number;
}

static void add_entry(struct growth *growth, child_list *children, uint32_t stack, double time)
{
    uint32_t key = key_of(growth, stack), *number = &growth->child_of_key[key];
    if (!*number) {
        PUSH(*children) = (struct child){.box = {.key = key, .is_package = key & 1}};
        *number = (uint32_t)children->count;
    }
    struct child *child = &children->items[*number - 1];
    PUSH(growth->entries) = (struct entry){stack, child->first_entry, time};
    child->first_entry = (uint32_t)growth->entries.count - 1;
    child->box.time += time;
    if (time > child->heaviest) {
        child->heaviest = time;
        child->box.stack = stack;
    }
}

static void add_callees(struct growth *growth, child_list *children, uint32_t key, uint32_t stack)
{
    for (stack = stack_get(growth->process, stack)->first_child; stack;
         stack = stack_get(growth->process, stack)->next_sibling) {
        if (growth->totals[stack] == 0)
            continue;
        if (key & 1 && key_of(growth, stack) == key)
            add_callees(growth, children, key, stack);
        else
            add_entry(growth, children, stack, growth->totals[stack]);
    }
}

static void add_caller(struct growth *growth, child_list *children, uint32_t key,
                       struct entry entry)
{
    do
        entry.stack = stack_get(growth->process, entry.stack)->parent;
    while (entry.stack && key & 1 && key_of(growth, entry.stack) == key);
    if (entry.stack)
        add_entry(growth, children, entry.stack, entry.time);
}

static void add_innermost(struct growth *growth, child_list *children)
{
    const struct table *table = choice_table(growth->process, growth->query->time);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        double time = choice_amount(growth->process, growth->query->time, row);
        if (time > 0 && row_stack(row, STACKS_STACK))
            add_entry(growth, children, row_stack(row, STACKS_STACK), time);
    }
}

static child_list children_of(struct growth *growth, uint32_t key, uint32_t first_entry)
{
    child_list children = {0};
    bool is_inverted = growth->query->is_inverted;
    if (!key && is_inverted)
        add_innermost(growth, &children);
    if (!key && !is_inverted)
        add_callees(growth, &children, key, 0);
    for (uint32_t at = first_entry; at; at = growth->entries.items[at].next) {
        if (is_inverted)
            add_caller(growth, &children, key, growth->entries.items[at]);
        else
            add_callees(growth, &children, key, growth->entries.items[at].stack);
    }
    for (size_t i = 0; i < children.count; i++)
        growth->child_of_key[children.items[i].box.key] = 0;
    return children;
}

static int widest_first(const void *left, const void *right)
{
    const struct flame_box *a = &((const struct child *)left)->box,
                           *b = &((const struct child *)right)->box;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : (a->key > b->key) - (a->key < b->key);
}

/* On the way to the box that is zoomed to, a box keeps only the child that leads there. */
static void keep_visible(struct growth *growth, child_list *children, uint32_t index)
{
    const struct flame_query *query = growth->query;
    const struct flame_box *box = &growth->flame.boxes.items[index];
    if (index == growth->flame.zoomed) {
        for (size_t i = 0; box->depth < query->zoom_depth && i < children->count; i++) {
            if (children->items[i].box.key == query->zoom[box->depth]) {
                children->items[0] = children->items[i];
                children->count = 1;
                growth->flame.zoomed = (uint32_t)growth->flame.boxes.count;
                return;
            }
        }
        growth->least = query->least_share * box->time;
    }
    size_t kept = 0;
    for (size_t i = 0; i < children->count; i++)
        if (children->items[i].box.time >= growth->least)
            children->items[kept++] = children->items[i];
    children->count = kept;
    if (kept > 1)
        qsort(children->items, kept, sizeof *children->items, widest_first);
}

static void grow(struct growth *growth, uint32_t index, uint32_t first_entry)
{
    size_t entry_count = growth->entries.count;
    child_list children = children_of(growth, growth->flame.boxes.items[index].key, first_entry);
    keep_visible(growth, &children, index);
    struct flame_box *box = &growth->flame.boxes.items[index];
    uint32_t first = box->first_child = (uint32_t)growth->flame.boxes.count, depth = box->depth + 1;
    double start = box->start;
    box->child_count = (uint32_t)children.count;
    for (size_t i = 0; i < children.count; i++) {
        struct flame_box child = children.items[i].box;
        child.parent = index;
        child.depth = depth;
        child.start = start;
        start += child.time;
        PUSH(growth->flame.boxes) = child;
    }
    for (uint32_t i = 0; i < children.count; i++)
        grow(growth, first + i, children.items[i].first_entry);
    growth->entries.count = entry_count;
    free(children.items);
}

static double matched_time(const struct growth *growth)
{
    const struct process *process = growth->process;
    bool *is_match = xcalloc(process->store.functions.count, sizeof *is_match),
         *is_within = xcalloc(process->store.stacks.count, sizeof *is_within);
    double time = 0;
    for (uint32_t i = 1; i < process->store.functions.count; i++)
        is_match[i] = function_matches(function_get(process, i), growth->query->sought);
    for (uint32_t i = 1; i < process->store.stacks.count; i++) {
        const struct stack *stack = stack_get(process, i);
        is_within[i] = is_within[stack->parent] || is_match[stack->function];
        time += is_within[i] && !is_within[stack->parent] ? growth->totals[i] : 0;
    }
    free(is_match);
    free(is_within);
    return time;
}

struct flame flame_of(const struct process *process, const struct flame_query *query)
{
    size_t keys = 2 * larger(process->store.functions.count, process->texts.by_id.count + 1);
    struct growth growth = {process, query, stack_totals(process, query->time),
                            .child_of_key = xcalloc(keys, sizeof(uint32_t))};
    PUSH(growth.entries) = (struct entry){0};
    PUSH(growth.flame.boxes) = (struct flame_box){.time = growth.totals[0]};
    grow(&growth, 0, 0);
    growth.flame.matched = query->sought ? matched_time(&growth) : 0;
    free(growth.totals);
    free(growth.entries.items);
    free(growth.child_of_key);
    return growth.flame;
}

const char *flame_box_name(const struct process *process, const struct flame_box *box)
{
    const struct function *function = stack_function(process, box->stack);
    return !box->stack ? "all" : box->is_package ? function->package : function->short_name;
}

void flame_free(struct flame *flame)
{
    free(flame->boxes.items);
    *flame = (struct flame){0};
}
