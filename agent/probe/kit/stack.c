#include "agent/probe/kit/stack.h"

void stack_clear(struct stack *stack)
{
    memset(stack, 0, offsetof(struct stack, native));
    stack->state = CPU_UNKNOWN;
    stack->native.count = 0;
    stack->native.symbol = NULL;
}

bool stack_unwind_to_vm(struct stack *stack, const struct sample *sample,
                        bool (*is_vm)(void *data, uint64_t address), void *data)
{
    bool is_found = unwind_to_vm(sample, is_vm, data, &stack->native);
    if (stack->native.count)
        stack->state = stack->native.state;
    stack->symbol = stack->native.symbol;
    stack->is_whole = stack->native.is_at_root;
    return is_found;
}

const struct stack_frame *stack_place(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (!stack->frames[i].function->is_builtin)
            return &stack->frames[i];
    return NULL;
}
