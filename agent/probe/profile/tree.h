/* Numbers stacks as pairs of a parent and a frame, and tells the viewer of each new one.
 *
 * It keeps only hashes and numbers, so it does not depend on the store. Once its budget is spent, a
 * stack that is new and cold is folded into the deepest of its callers that is known or hot. */
#ifndef PROBE_TREE_H
#define PROBE_TREE_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/profile/budget.h"

struct stack_tree {
    struct budget budget;
    struct address_map functions, frames, stacks; /* numbers by hash */
};

struct stack_tree stack_tree_within(size_t bytes);
void stack_tree_close(struct stack_tree *tree);

/* Gives 0 for a whole stack without frames. */
uint32_t stack_tree_number(struct stack_tree *tree, const struct stack *stack);

/* Numbers a chain of frames, innermost first, whatever the budget says. */
uint32_t stack_tree_chain(struct stack_tree *tree, const struct stack_frame *frames, size_t count);
uint32_t stack_tree_function(struct stack_tree *tree, const struct function *function);

#endif
