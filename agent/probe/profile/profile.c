#include "agent/probe/profile/profile.h"

#include "agent/registry/registry.h"

#include <inttypes.h>
#include <jittop.h>
#include <stdio.h>

enum { STACK_BYTES = 14 << 20, FLAT_BYTES = 4 << 20, BYTES_FOR_A_ROW = 110, NUMBER_SIZE = 12 };

#define LABEL(index) (1U << (index))

/* The labels that a row gives up, step by step, while there is no room for it. */
enum { STEPS = 2 };
static const unsigned flat_steps[STEPS] = {LABEL(CPU_LINE) | LABEL(CPU_SYMBOL) | LABEL(CPU_OPCODE),
                                           LABEL(CPU_FUNCTION) | LABEL(CPU_FILE)};
static const unsigned profile_steps[PROFILE_TABLES][STEPS] = {
    [PROFILE_STACKS] = {LABEL(STACKS_SYMBOL), LABEL(STACKS_THREAD)},
    [PROFILE_WAITS] = {LABEL(WAITS_SYMBOL) | LABEL(WAITS_HOLDER), LABEL(WAITS_THREAD)},
    [PROFILE_DUMP] = {LABEL(WAITS_SYMBOL) | LABEL(WAITS_HOLDER), LABEL(WAITS_THREAD)},
    [PROFILE_STALLS] = {0, LABEL(STALLS_THREAD)}};

struct profile profile_open(void)
{
    return (struct profile){stack_tree_within(STACK_BYTES), budget_of(FLAT_BYTES),
                            ADDRESS_MAP(uint64_t *)};
}

void profile_close(struct profile *profile)
{
    stack_tree_close(&profile->tree);
    budget_close(&profile->flat);
    address_map_clear(&profile->cells);
}

static uint64_t key_of(const struct shape *shape, const struct profile_row *row)
{
    uint64_t key = (uintptr_t)shape;
    for (size_t i = 0; shape->labels[i].name; i++)
        key = hash_number(hash_text(key, row->texts[i]), row->numbers[i]);
    return key;
}

static uint64_t *add_row(struct budget *budget, const struct shape *shape, size_t value,
                         const struct profile_row *row)
{
    char numbers[COLUMN_LIMIT][NUMBER_SIZE];
    const char *labels[COLUMN_LIMIT];
    budget->spent += BYTES_FOR_A_ROW;
    for (size_t i = 0; shape->labels[i].name; i++) {
        labels[i] = row->texts[i] && *row->texts[i] ? row->texts[i] : NULL;
        if (row->numbers[i]) {
            snprintf(numbers[i], NUMBER_SIZE, "%" PRIu32, row->numbers[i]);
            labels[i] = numbers[i];
        }
        budget->spent += labels[i] ? strnlen(labels[i], TEXT_LIMIT) : 0;
    }
    return shaped_cell(shape, value, labels);
}

static uint64_t *cell_of(struct profile *profile, struct budget *budget, const struct shape *shape,
                         size_t value, struct profile_row *row, const unsigned steps[STEPS])
{
    for (size_t step = 0;; step++) {
        uint64_t key = key_of(shape, row), **cell = address_map_find(&profile->cells, key + value);
        if (cell)
            return *cell;
        if (step == STEPS || address_map_find(&profile->cells, key) ||
            (value == 0 && budget_admits(budget, key))) {
            cell = address_map_add(&profile->cells, key + value);
            return *cell = add_row(budget, shape, value, row);
        }
        for (size_t i = 0; i < COLUMN_LIMIT; i++)
            if (steps[step] & LABEL(i)) {
                row->texts[i] = NULL;
                row->numbers[i] = 0;
            }
    }
}

uint64_t *profile_cell(struct profile *profile, enum profile_table table, size_t value,
                       struct profile_row row)
{
    return cell_of(profile, &profile->tree.budget, &profile_shapes[table], value, &row,
                   profile_steps[table]);
}

static uint64_t *flat_cell(struct profile *profile, struct profile_row *row)
{
    budget_count_sample(&profile->flat);
    return cell_of(profile, &profile->flat, &builtin_shapes[TABLE_CPU], 0, row, flat_steps);
}

struct cpu_cells profile_cpu_cells(struct profile *profile, const struct stack *stack,
                                   const char *thread, const char *cause)
{
    const char *state = cpu_state_names[stack->state];
    struct profile_row flat = {.texts = {[CPU_STATE] = state,
                                         [CPU_TIER] = stack->tier,
                                         [CPU_SYMBOL] = stack->symbol,
                                         [CPU_OPCODE] = stack->opcode,
                                         [CPU_CAUSE] = cause}};
    const struct stack_frame *place = stack_place(stack);
    if (place) {
        flat.texts[CPU_TIER] = place->tier;
        flat.texts[CPU_FUNCTION] = place->function->name;
        flat.texts[CPU_FILE] = place->function->file;
        flat.numbers[CPU_LINE] = place->line;
    }
    /* A builtin may have been compiled by itself, as a regular expression is. */
    if (stack->count && stack->frames[0].tier && stack->state <= CPU_INTERPRETED)
        flat.texts[CPU_TIER] = stack->frames[0].tier;
    uint32_t number = stack_tree_number(&profile->tree, stack);
    struct profile_row row = {.numbers = {[STACKS_STACK] = number},
                              .texts = {[STACKS_STATE] = state,
                                        [STACKS_SYMBOL] = stack->symbol,
                                        [STACKS_THREAD] = thread,
                                        [STACKS_CAUSE] = cause}};
    return (struct cpu_cells){.flat = flat_cell(profile, &flat),
                              .stack = profile_cell(profile, PROFILE_STACKS, 0, row),
                              .stack_number = number};
}

struct cpu_cells profile_state_cells(struct profile *profile, enum cpu_state state,
                                     const char *thread)
{
    const char *name = cpu_state_names[state];
    struct profile_row flat = {.texts = {[CPU_STATE] = name}};
    struct profile_row row = {.texts = {[STACKS_STATE] = name, [STACKS_THREAD] = thread}};
    return (struct cpu_cells){.flat = flat_cell(profile, &flat),
                              .stack = profile_cell(profile, PROFILE_STACKS, 0, row)};
}

void profile_add_time(struct cpu_cells cells, uint64_t nanoseconds)
{
    jittop_add(cells.flat, nanoseconds);
    jittop_add(cells.stack, nanoseconds);
    if (cells.instruction)
        jittop_add(cells.instruction, nanoseconds);
}

bool profile_has_folded(const struct profile *profile)
{
    return profile->tree.budget.has_refused || profile->flat.has_refused;
}
