/* Adds stacks to a process, and reads them and the rows that refer to them. */
#ifndef TUI_STACKS_H
#define TUI_STACKS_H

#include "tui/model/process.h"

/* No stack is deeper: the probe's frames and marks, and then the viewer's own. */
enum { DEEPEST_STACK = MOST_FRAMES + 4 };

/* Each returns the number of what is described, which is added if it is new. Of a function only the
 * first five fields are read, and of a frame too. Texts are copied. */
uint32_t process_add_function(struct process *process, struct function function);
uint32_t process_add_frame(struct process *process, struct stack_frame frame);
uint32_t process_add_stack(struct process *process, uint32_t parent, uint32_t frame);

/* Adds a frame that is no code of the program, of a kind from FUNCTION_GAP on. */
uint32_t process_add_mark(struct process *process, uint32_t parent, enum function_kind kind,
                          const char *name);

static inline const struct stack *stack_get(const struct process *process, uint32_t stack)
{
    return &process->store.stacks.items[stack];
}

static inline const struct function *function_get(const struct process *process, uint32_t function)
{
    return &process->store.functions.items[function];
}

/* Whether a function's name, file or package holds a text, in either case. */
bool function_matches(const struct function *function, const char *text);

/* These give a stack's innermost frame, and that frame's function. */
static inline const struct stack_frame *stack_frame(const struct process *process, uint32_t stack)
{
    return &process->store.frames.items[stack_get(process, stack)->frame];
}

static inline const struct function *stack_function(const struct process *process, uint32_t stack)
{
    return function_get(process, stack_get(process, stack)->function);
}

/* The part of a stack that ends at its innermost own line, or without one at its innermost line. */
static inline uint32_t stack_blamed(const struct process *process, uint32_t stack)
{
    const struct stack *known = stack_get(process, stack);
    return known->own ? known->own : known->code;
}

/* The part of a stack that ends at what its blamed line spends its time in, or 0 for the line
 * itself. */
uint32_t stack_callee(const struct process *process, uint32_t stack);

/* The stack in one of a row's labels, or 0. */
static inline uint32_t row_stack(const struct row *row, size_t label)
{
    uint32_t id = row_label_id(row, label);
    return id & STACK_LABEL ? id & ~STACK_LABEL : 0;
}

/* Whether a row of jittop.waits is of threads that queue for the VM's global lock. As with a CPU,
 * they can lose it anywhere, so that is no fault of the line at which they stand. */
bool row_waits_for_turn(const struct process *process, const struct row *row);

/* The stack that answers for a row of a table with stacks, or 0. */
static inline uint32_t row_main_stack(const struct process *process, const struct table *table,
                                      const struct row *row)
{
    return table == process->profile[PROFILE_WAITS] && row_waits_for_turn(process, row)
               ? 0
               : row_stack(row, (size_t)__builtin_ctz(table->stack_labels));
}

/* A row's first value as it is shown, or 0 if the row does not exist. */
static inline double row_amount(const struct process *process, const struct table *table,
                                const struct row *row)
{
    const struct cell *cell = &process->cells.items[row->cell];
    int64_t amount = (int64_t)(cell->value - cell->origin);
    return amount > 0 && row_exists(process, table, row) ? (double)amount : 0;
}

/* The kind of a row of jittop.waits or jittop.dump. WAIT_KINDS stands for a thread that runs, and a
 * kind that is newer than this viewer counts as idle. */
enum wait_kind row_wait_kind(const struct process *process, const struct row *row);

#endif
