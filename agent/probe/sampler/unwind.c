#include "agent/probe/sampler/unwind.h"

#include "agent/probe/sampler/demangle.h"
#include "agent/probe/sampler/recipe.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_INSTRUCTIONS = 12000, MOST_NAME_BYTES = 1 << 20, LONGEST_NAME = 256 };

struct instruction {
    struct native_function function;
    struct recipe recipe;
};

struct function_name {
    const char *symbol;
    uint64_t size;
    enum cpu_state state;
};

struct unwinder {
    struct target *target;
    const struct state_pattern *symbol_states;
    uint64_t modules_revision;
    struct address_map instructions; /* by address; it holds only those in modules */
    struct address_map functions;    /* by the address at which a symbol starts */
    struct texts names;
};

struct unwinder *unwinder_open(struct target *target, const struct state_pattern *symbol_states)
{
    struct unwinder *unwinder = allocate(1, sizeof *unwinder);
    *unwinder = (struct unwinder){.target = target,
                                  .symbol_states = symbol_states,
                                  .instructions = ADDRESS_MAP(struct instruction),
                                  .functions = ADDRESS_MAP(struct function_name)};
    return unwinder;
}

static void forget_addresses(struct unwinder *unwinder)
{
    address_map_clear(&unwinder->instructions);
    address_map_clear(&unwinder->functions);
    unwinder->modules_revision = target_modules_revision(unwinder->target);
}

void unwinder_close(struct unwinder *unwinder)
{
    forget_addresses(unwinder);
    texts_clear(&unwinder->names);
    free(unwinder);
}

void unwinder_begin_drain(struct unwinder *unwinder)
{
    if (unwinder->names.bytes < MOST_NAME_BYTES)
        return;
    forget_addresses(unwinder);
    texts_clear(&unwinder->names);
}

enum cpu_state state_of_name(const struct state_pattern *patterns, const char *name)
{
    for (; name && patterns && patterns->pattern; patterns++)
        if (fnmatch(patterns->pattern, name, 0) == 0)
            return patterns->state;
    return CPU_RUNTIME;
}

static struct function_name name_at(struct unwinder *unwinder, struct module *module,
                                    uint64_t address)
{
    struct symbol symbol;
    uint64_t start = module_symbol_before(module, address);
    struct function_name *name = address_map_add(&unwinder->functions, start);
    if (!name->symbol && module_symbol_at(module, start, &symbol)) {
        char text[LONGEST_NAME];
        demangle(symbol.name, text, sizeof text);
        name->symbol = texts_intern(&unwinder->names, text);
        name->size = symbol.size;
        name->state = state_of_name(unwinder->symbol_states, text);
    }
    return address - start < name->size ? *name : (struct function_name){.state = CPU_RUNTIME};
}

static struct instruction instruction_at(struct unwinder *unwinder, uint64_t address)
{
    if (unwinder->modules_revision != target_modules_revision(unwinder->target))
        forget_addresses(unwinder);
    const struct instruction *cached = address_map_find(&unwinder->instructions, address);
    if (cached)
        return *cached;
    const struct mapping *mapping = target_mapping_at(unwinder->target, address);
    if (!mapping || !mapping->module)
        return (struct instruction){.function = {.address = address, .state = CPU_RUNTIME}};

    struct module *module = mapping->module;
    bool is_in_copy = !span_has(module->span, address);
    uint64_t original =
        is_in_copy
            ? module_address_of_offset(module, address - mapping->span.start + mapping->offset)
            : address;
    struct function_name name = name_at(unwinder, module, original);
    struct instruction instruction = {{address, module, name.symbol, name.state},
                                      recipe_at(module, original)};
    if (unwinder->instructions.count >= MOST_INSTRUCTIONS)
        address_map_clear(&unwinder->instructions);
    if (!is_in_copy)
        *(struct instruction *)address_map_add(&unwinder->instructions, address) = instruction;
    return instruction;
}

struct native_function native_function_at(const struct sample *sample, uint64_t address)
{
    return instruction_at(sample->unwinder, address).function;
}

struct native_frame unwind_start(const struct sample *sample)
{
    struct native_frame frame = {0};
    memcpy(frame.registers, sample->registers, sizeof frame.registers);
    return frame;
}

static bool step(const struct sample *sample, const struct recipe *known,
                 struct native_frame *frame)
{
    struct recipe recipe = known->is_known ? *known : recipe_for_frame_pointer();
    struct native_frame caller = {.is_caller = true};
    recipe_follow(&recipe, sample, frame->registers, caller.registers);
    if (caller.registers[RSP] <= frame->registers[RSP] || !caller.registers[RIP] ||
        !sample_bytes(sample, caller.registers[SP] - 1, 1))
        return false;
    if (!known->is_known) {
        /* RBP may hold anything, so what it led to must at least be code. */
        const struct mapping *mapping =
            target_mapping_at(sample->unwinder->target, frame_address(&caller));
        if (!mapping || !mapping->is_executable)
            return false;
    }
    *frame = caller;
    return true;
}

bool unwind_step(const struct sample *sample, struct native_frame *frame)
{
    struct instruction instruction = instruction_at(sample->unwinder, frame_address(frame));
    return step(sample, &instruction.recipe, frame);
}

/* A frame shows that its address was code. A JIT that never has code both writable and executable
 * may have been writing there when the mappings were read, so their protection does not count. */
static bool is_generated(const struct sample *sample, uint64_t address)
{
    const struct mapping *mapping = target_mapping_at(sample->unwinder->target, address);
    return mapping && !mapping->module && mapping_is_anonymous(mapping);
}

static void summarise(struct native_stack *stack, bool has_vm_frame)
{
    stack->state = CPU_RUNTIME;
    stack->symbol = NULL;
    for (const struct native_function *call = stack->calls; call < stack->calls + stack->count;
         call++) {
        if (stack->state == CPU_RUNTIME)
            stack->state = call->state;
        if (call->symbol && (has_vm_frame || !stack->symbol))
            stack->symbol = call->symbol;
    }
}

bool unwind_from(const struct sample *sample, struct native_frame start,
                 bool (*is_vm)(void *data, uint64_t address), void *data,
                 struct native_stack *stack)
{
    bool is_found = false;
    stack->frame = start;
    stack->is_at_root = false;
    for (stack->count = 0; stack->count < MOST_NATIVE_CALLS;) {
        uint64_t address = frame_address(&stack->frame);
        is_found = (is_vm && is_vm(data, address)) || is_generated(sample, address);
        if (is_found)
            break;
        struct instruction instruction = instruction_at(sample->unwinder, address);
        stack->calls[stack->count++] = instruction.function;
        stack->is_at_root = instruction.recipe.is_root;
        if (!step(sample, &instruction.recipe, &stack->frame))
            break;
    }
    summarise(stack, is_found);
    /* Code that was unmapped before its sample was resolved could have been anything. */
    if (!is_found && !target_mapping_at(sample->unwinder->target, stack->calls[0].address))
        stack->state = CPU_UNKNOWN;
    return is_found;
}

bool unwind_to_vm(const struct sample *sample, bool (*is_vm)(void *data, uint64_t address),
                  void *data, struct native_stack *stack)
{
    return unwind_from(sample, unwind_start(sample), is_vm, data, stack);
}
