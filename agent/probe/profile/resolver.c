#include "agent/probe/profile/resolver.h"

#include "agent/registry/registry.h"

#include <stdlib.h>

struct resolver *resolver_open(struct target *target, const struct vm_reader *reader,
                               const struct watch_status *status)
{
    struct resolver *resolver = xcalloc(1, sizeof *resolver);
    target_update_mappings(target);
    resolver->target = target;
    resolver->reader = reader;
    resolver->unwinder = unwinder_open(target, reader->symbol_states);
    resolver->profile = profile_open();
    resolver->causes = causes_open();
    resolver->listings = listings_open(target, reader, &resolver->profile.tree);
    if (reader->jit_options)
        declare_text("jit_options", "patterns", reader->jit_options);
    resolver->state = reader->open(target, status);
    return resolver;
}

void resolver_close(struct resolver *resolver)
{
    if (!resolver)
        return;
    if (resolver->reader->close)
        resolver->reader->close(resolver->state);
    unwinder_close(resolver->unwinder);
    profile_close(&resolver->profile);
    listings_close(&resolver->listings);
    causes_close(&resolver->causes);
    store_reset(target_store(resolver->target));
    free(resolver);
}

/* The kernel's copy of a stack ends at a page that the thread has never touched, as within a large
 * buffer. Reading that page maps the shared page of zeroes there, so later copies get past it. */
static void bridge_untouched_pages(struct target *target, const struct sample *sample)
{
    enum { MOST_PAGES = 8 };
    uint64_t end = sample->registers[SP] + sample->stack_size;
    const struct mapping *mapping = target_mapping_at(target, sample->registers[SP]);
    if (!mapping || end % PAGE)
        return;
    for (size_t i = 0; i < MOST_PAGES && span_has(mapping->span, end + i * PAGE); i++)
        target_u8(target, end + i * PAGE);
}

struct stack *resolver_walk(struct resolver *resolver, struct sample *sample)
{
    struct stack *stack = &resolver->stack;
    enum cpu_state state = state_of_name(resolver->reader->thread_states, sample->thread);
    sample->unwinder = resolver->unwinder;
    stack_clear(stack);
    if (state != CPU_RUNTIME) {
        stack->state = state;
        stack->is_whole = true;
        if (!resolver->reader->walks_every_thread)
            return stack;
    }
    const struct mapping *mapping = target_mapping_at(resolver->target, sample->registers[PC]);
    if (!mapping || !(mapping->is_executable ||
                      (resolver->reader->toggles_protection && mapping_is_anonymous(mapping))))
        target_doubt_mappings(resolver->target);
    resolver->reader->walk(resolver->state, sample, stack);
    if (!stack->is_whole)
        bridge_untouched_pages(resolver->target, sample);
    return stack;
}

struct cpu_cells resolver_resolve(struct resolver *resolver, struct sample *sample,
                                  const char *thread)
{
    struct stack *stack = resolver_walk(resolver, sample);
    const char *cause =
        causes_classify(&resolver->causes, resolver->reader, resolver->state, sample, stack);
    if (sample->is_in_kernel)
        stack->state = CPU_KERNEL;
    struct cpu_cells cells = profile_cpu_cells(&resolver->profile, stack, thread, cause);
    cells.instruction = listings_cell(&resolver->listings, resolver->state, sample, stack);
    return cells;
}
