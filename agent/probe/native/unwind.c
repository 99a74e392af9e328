#include "agent/probe/native/unwind.h"

#include "agent/probe/arch/code.h"
#include "agent/probe/kit/store.h"
#include "agent/probe/native/demangle.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { LONGEST_NAME = 256, MOST_PUSHED_ARGUMENTS = 8, DEEPEST_CALLEE = 4 };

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
    unsigned depth;             /* of the callee whose code is being read */
    struct cache *instructions; /* only those in modules */
    struct cache *names;        /* by the address at which a symbol starts */
    struct cache *recipes;      /* that were read from the code */
    struct cache *frame_sizes;  /* by the address of a function */
};

enum cpu_state state_of_name(const struct state_pattern *patterns, const char *name)
{
    for (; name && patterns && patterns->pattern; patterns++)
        if (fnmatch(patterns->pattern, name, 0) == 0)
            return patterns->state;
    return CPU_RUNTIME;
}

static bool fill_name(void *data, uint64_t start, void *value)
{
    const struct unwinder *unwinder = data;
    struct symbol symbol;
    char text[LONGEST_NAME];
    if (!module_symbol_at(target_module_at(unwinder->target, start), start, &symbol))
        return true;
    demangle(symbol.name, text, sizeof text);
    *(struct function_name *)value =
        (struct function_name){store_text(target_store(unwinder->target), text), symbol.size,
                               state_of_name(unwinder->symbol_states, text)};
    return true;
}

static bool fill_instruction(void *data, uint64_t address, void *value)
{
    const struct unwinder *unwinder = data;
    struct module *module = target_module_at(unwinder->target, address);
    uint64_t start = module_symbol_before(module, address);
    const struct function_name *name = cache_get(unwinder->names, start);
    struct instruction *instruction = value;
    *instruction =
        (struct instruction){{address, module, NULL, CPU_RUNTIME}, recipe_at(module, address)};
    if (name && address - start < name->size) {
        instruction->function.symbol = name->symbol;
        instruction->function.state = name->state;
    }
    return true;
}

/* Generated code changes, so a recipe holds while its first bytes do. */
static uint64_t stamp_code(void *data, uint64_t address)
{
    struct target *target = ((const struct unwinder *)data)->target;
    if (target_module_at(target, address))
        return 1;
    return hash_number(target_u64(target, address),
                       target_u64(target, address + sizeof(uint64_t))) |
           1;
}

static bool never_returns(void *data, uint64_t function)
{
    struct unwinder *unwinder = data;
    const struct recipe *recipe =
        unwinder->depth < DEEPEST_CALLEE ? cache_get(unwinder->recipes, function) : NULL;
    return recipe && recipe->is_root;
}

static bool fill_recipe(void *data, uint64_t address, void *value)
{
    struct unwinder *unwinder = data;
    unwinder->depth++;
    *(struct recipe *)value =
        code_recipe(unwinder->target, address, &(struct callees){never_returns, unwinder});
    unwinder->depth--;
    return true;
}

static bool fill_frame_size(void *data, uint64_t function, void *value)
{
    return code_frame_size(((const struct unwinder *)data)->target, function, value);
}

struct unwinder *unwinder_open(struct target *target, const struct state_pattern *symbol_states)
{
    static const struct cache_type instruction = {sizeof(struct instruction), NULL,
                                                  fill_instruction},
                                   name = {sizeof(struct function_name), NULL, fill_name},
                                   recipe = {sizeof(struct recipe), stamp_code, fill_recipe},
                                   frame_size = {sizeof(uint64_t), NULL, fill_frame_size};
    struct store *store = target_store(target);
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    *unwinder = (struct unwinder){.target = target,
                                  .symbol_states = symbol_states,
                                  .instructions = cache_open(store, &instruction, unwinder),
                                  .names = cache_open(store, &name, unwinder),
                                  .recipes = cache_open(store, &recipe, unwinder),
                                  .frame_sizes = cache_open(store, &frame_size, unwinder)};
    return unwinder;
}

void unwinder_close(struct unwinder *unwinder)
{
    free(unwinder);
}

static struct instruction instruction_at(struct unwinder *unwinder, uint64_t address)
{
    if (unwinder->modules_revision != target_modules_revision(unwinder->target)) {
        unwinder->modules_revision = target_modules_revision(unwinder->target);
        cache_clear(unwinder->instructions);
        cache_clear(unwinder->names);
        cache_clear(unwinder->recipes);
        cache_clear(unwinder->frame_sizes);
    }
    const struct instruction *known = cache_peek(unwinder->instructions, address);
    const struct mapping *mapping = known ? NULL : target_mapping_at(unwinder->target, address);
    if (mapping && mapping->module) {
        /* A VM may have mapped a part of its text a second time. */
        uint64_t original =
            span_has(mapping->module->span, address)
                ? address
                : module_address_of_offset(mapping->module,
                                           address - mapping->span.start + mapping->offset);
        if (target_module_at(unwinder->target, original))
            known = cache_get(unwinder->instructions, original);
    }
    struct instruction instruction =
        known ? *known : (struct instruction){.function.state = CPU_RUNTIME};
    instruction.function.address = address;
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

/* What a step that is not by unwind data must lead to. */
enum proof { PROOF_NONE, PROOF_OF_CODE, PROOF_OF_CALL };

static bool follow(const struct sample *sample, const struct recipe *recipe, enum proof proof,
                   struct native_frame *frame)
{
    struct target *target = sample->unwinder->target;
    struct native_frame caller = {.is_caller = true};
    recipe_follow(recipe, sample, frame->registers, caller.registers);
    if (caller.registers[SP] <= frame->registers[SP] || !caller.registers[PC] ||
        !sample_bytes(sample, caller.registers[SP] - 1, 1))
        return false;
    const struct mapping *mapping =
        proof ? target_mapping_at(target, frame_address(&caller)) : NULL;
    if ((proof && !(mapping && mapping->is_executable)) ||
        (proof == PROOF_OF_CALL && !code_follows_call(target, caller.registers[PC])))
        return false;
    *frame = caller;
    return true;
}

/* The kernel does not tell a waiting thread's frame pointer. The function's prologue says how far
 * above SP that is, but for the arguments that it has pushed. */
static bool follow_without_frame_pointer(const struct sample *sample,
                                         const struct instruction *instruction,
                                         struct native_frame *frame)
{
    struct span function;
    const uint64_t *size =
        module_function_at(instruction->function.module, frame_address(frame), &function)
            ? cache_get(sample->unwinder->frame_sizes, function.start)
            : NULL;
    struct native_frame trial = *frame;
    for (size_t pushed = 0; size && pushed <= MOST_PUSHED_ARGUMENTS; pushed += 2) {
        trial.registers[FP] = frame->registers[SP] + *size + pushed * sizeof(uint64_t);
        if (follow(sample, &instruction->recipe, PROOF_OF_CALL, &trial)) {
            *frame = trial;
            return true;
        }
    }
    return false;
}

enum outcome { STEP_TAKEN, STEP_FAILED, STEP_FROM_ROOT };

static enum outcome step_by_code(const struct sample *sample, enum proof proof,
                                 struct native_frame *frame)
{
    const struct recipe *read =
        cache_get_at(sample->unwinder->recipes, frame->registers[PC], sample->time);
    struct recipe usual = recipe_for_frame_pointer();
    if ((read && read->is_known && follow(sample, read, PROOF_OF_CALL, frame)) ||
        follow(sample, &usual, proof, frame))
        return STEP_TAKEN;
    return read && read->is_root ? STEP_FROM_ROOT : STEP_FAILED;
}

static enum outcome step(const struct sample *sample, const struct instruction *instruction,
                         struct native_frame *frame)
{
    const struct recipe *recipe = &instruction->recipe;
    if (recipe->is_root)
        return STEP_FROM_ROOT;
    if (!recipe->is_known && instruction->function.module)
        return step_by_code(sample, PROOF_OF_CODE, frame);
    struct recipe usual = recipe_for_frame_pointer();
    bool is_taken = !recipe->is_known ? follow(sample, &usual, PROOF_OF_CODE, frame)
                    : recipe->stack_pointer.base == FP && !frame->registers[FP]
                        ? follow_without_frame_pointer(sample, instruction, frame)
                        : follow(sample, recipe, PROOF_NONE, frame);
    return is_taken ? STEP_TAKEN : STEP_FAILED;
}

bool unwind_step(const struct sample *sample, struct native_frame *frame)
{
    struct instruction instruction = instruction_at(sample->unwinder, frame_address(frame));
    return step(sample, &instruction, frame) == STEP_TAKEN;
}

bool unwind_step_by_code(const struct sample *sample, struct native_frame *frame)
{
    if (instruction_at(sample->unwinder, frame_address(frame)).recipe.is_known)
        return unwind_step(sample, frame);
    return step_by_code(sample, PROOF_OF_CALL, frame) == STEP_TAKEN;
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
        enum outcome outcome = step(sample, &instruction, &stack->frame);
        stack->is_at_root = outcome == STEP_FROM_ROOT;
        if (outcome != STEP_TAKEN)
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
