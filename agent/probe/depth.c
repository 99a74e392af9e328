#include "agent/probe/depth.h"

/* It takes a few cut stacks, and more than one among 50. */
enum { NEED_OF_A_CUT = 50, ENOUGH_NEED = 4 * NEED_OF_A_CUT };

/* Gives where the stack ends if the sample holds only a part and a copier could fetch the rest. */
static uint64_t end_within_reach(const struct sampler *sampler, struct target *target,
                                 const struct sample *sample)
{
    uint64_t copy_end = sample->registers[SP] + sample->stack_size;
    const struct mapping *mapping = target_mapping_at(target, sample->registers[SP]);
    bool is_within_reach = sample->stack_size == sampler->orders.stack_size && mapping &&
                           mapping->span.end > copy_end &&
                           mapping->span.end - copy_end <= DEEPEST_STACK;
    return is_within_reach ? mapping->span.end : 0;
}

/* A walk that gets as far with less of the stack has ended for another reason. */
static bool has_run_out(struct resolver *resolver, struct sample sample)
{
    size_t count = resolver->stack.count;
    uint64_t reached = resolver->stack.native.frame.registers[SP];
    sample.stack_size -= sample.stack_size / 8;
    const struct stack *stack = resolver_walk(resolver, &sample);
    return stack->count != count || stack->native.frame.registers[SP] != reached;
}

void depth_follow(struct depth *depth, struct sampler *sampler, struct resolver *resolver,
                  const struct sample *sample)
{
    uint64_t end =
        resolver->stack.is_whole ? 0 : end_within_reach(sampler, resolver->target, sample);
    if (!end || end == sampler->orders.stack_ends[sample->tid % STACK_ENDS])
        depth->need -= depth->need > 0;
    else if (depth->need < ENOUGH_NEED)
        depth->need += NEED_OF_A_CUT;
    else if (has_run_out(resolver, *sample))
        sampler_follow_deep_stack(sampler, sample->tid, end);
    else
        depth->need = 0;
}
