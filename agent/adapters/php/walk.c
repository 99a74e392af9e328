#include "agent/adapters/php/walk.h"

#include "agent/adapters/php/objects/values.h"
#include "agent/adapters/php/php.h"
#include "agent/adapters/php/x86_64.h"

#include <fnmatch.h>

enum { LARGEST_COPY = 64 * 1024, LONGEST_PATTERN = 200, MOST_GENERATORS = 16 };

/* The addresses of a stack's frames, innermost first. */
struct chain {
    uint64_t frames[MOST_FRAMES];
    size_t count;
    bool is_whole;
};

/* Gives the bytes at an address from a capture or from a sample, or NULL. */
typedef const void *source(void *data, uint64_t address, size_t size);

static uint64_t word_from(source *read, void *data, uint64_t address)
{
    uint64_t word = 0;
    const void *bytes = read(data, address, sizeof word);
    return bytes ? *(const uint64_t *)memcpy(&word, bytes, sizeof word) : 0;
}

/* One frame without a function stands for all the generators that wait in a "yield from". It lies
 * within the outermost of them, and each leads to the one that it waits for. */
static bool add_generators(source *read, void *data, uint64_t placeholder, struct chain *chain)
{
    uint64_t generator = word_from(read, data, placeholder + FRAME_THIS), waiting[MOST_GENERATORS];
    uint64_t link = placeholder - LINK_TO_PLACEHOLDER - generator;
    size_t count = 0;
    for (uint64_t inner; link < PAGE && (inner = word_from(read, data, generator + link));
         generator = inner) {
        if (count == MOST_GENERATORS || chain->count + count == MOST_FRAMES)
            return false;
        waiting[count++] = word_from(read, data, generator + GENERATOR_FRAME);
    }
    bool is_whole = count > 0 || link >= PAGE;
    while (count > 0 && (is_whole = read(data, waiting[--count], FRAME_SIZE)))
        chain->frames[chain->count++] = waiting[count];
    return is_whole;
}

static void follow_chain(source *read, void *data, uint64_t frame, struct chain *chain)
{
    chain->count = 0;
    for (size_t step = 0;
         frame && step < MOST_FRAMES && chain->count < MOST_FRAMES && read(data, frame, FRAME_SIZE);
         step++) {
        if (word_from(read, data, frame + FRAME_FUNCTION))
            chain->frames[chain->count++] = frame;
        else if (!add_generators(read, data, frame, chain))
            break;
        frame = word_from(read, data, frame + FRAME_CALLER);
    }
    chain->is_whole = !frame;
}

static const void *from_capture(void *capture, uint64_t address, size_t size)
{
    return capture_read(capture, address, size);
}

static const void *from_sample(void *sample, uint64_t address, size_t size)
{
    return sample_bytes(sample, address, size);
}

/* Most frames lie on the present page of the stack. Those of a generator or an earlier page take a
 * read each, and so does a closure, which may be freed at any moment. */
void php_capture(const void *state, const struct sample *sample, struct capture *capture)
{
    const struct php *php = state;
    const struct executor *executor = capture_read(capture, php->layout.executor, sizeof *executor);
    struct chain chain;
    (void)sample;
    if (!executor || !executor->frame)
        return;
    uint64_t size = smaller(executor->stack_top - executor->stack_page, LARGEST_COPY);
    capture_read(capture, executor->stack_top - size, size);
    follow_chain(from_capture, capture, executor->frame, &chain);
    for (size_t i = 0; i < chain.count; i++)
        if (capture_u64(capture, chain.frames[i] + FRAME_FLAGS) & FRAME_IS_CLOSURE)
            capture_read(capture, capture_u64(capture, chain.frames[i] + FRAME_FUNCTION),
                         FUNCTION_HEAD);
}

static bool is_interpreter(void *data, uint64_t address)
{
    return span_has(((const struct php *)data)->layout.interpreter, address);
}

/* The rarer instructions have handlers outside the interpreter's own function. No export is one. */
static bool is_in_handler(const struct php *php, const struct native_stack *native)
{
    const struct native_function *call = &native->calls[native->count ? native->count - 1 : 0];
    return native->count && call->module == php->layout.module &&
           (!call->symbol || fnmatch("*_SPEC*", call->symbol, 0) == 0);
}

/* Where the innermost function of the program is running, as far as the registers tell. */
struct position {
    bool is_interpreted;
    uint64_t code; /* an address in the JIT's buffer, or 0 */
    uint64_t frame, instruction;
};

static struct position find_position(struct php *php, const struct sample *sample,
                                     struct stack *stack)
{
    bool is_found = stack_unwind_to_vm(stack, sample, is_interpreter, php);
    const struct native_frame *native = &stack->native.frame;
    uint64_t address = frame_address(native);
    struct position position = {.is_interpreted = is_found && is_interpreter(php, address),
                                .code =
                                    is_found && span_has(php->jit.buffer, address) ? address : 0};
    if (position.is_interpreted || position.code) {
        position.frame = native->registers[FRAME_REGISTER];
        position.instruction = native->registers[INSTRUCTION_REGISTER];
    }
    if (position.is_interpreted && (!stack->native.count || (stack->native.count == 1 &&
                                                             is_in_handler(php, &stack->native)))) {
        stack->state = CPU_INTERPRETED;
        stack->symbol = NULL;
    } else if (is_found && !stack->native.count) {
        stack->state = position.code ? CPU_COMPILED : CPU_RUNTIME; /* or a compiled pattern */
    }
    return position;
}

static uint32_t line_of(const struct php *php, const struct php_function *function,
                        uint64_t instruction)
{
    return function_has(function, instruction) ? php_instruction_at(&php->layout, instruction).line
                                               : 0;
}

/* A frame's own note of its instruction is brought up to date only before a call that may throw. */
static struct stack_frame innermost_frame(struct php *php, struct stack *stack,
                                          struct position position,
                                          const struct php_function *function, uint64_t noted)
{
    struct stack_frame frame = {.function = function->function};
    bool is_in_builtin = stack->count > 0;
    uint64_t instruction = is_in_builtin || !position.frame ? noted : position.instruction;
    if (position.is_interpreted) {
        frame.tier = TIER_INTERPRETER;
    } else if (position.code) {
        const struct trace *trace = php_jit_trace_at(&php->jit, position.code);
        const struct code *code = php_code_at(&php->codes, position.code, function);
        frame.tier = trace  ? (trace->parent ? TIER_SIDE_TRACE : TIER_ROOT_TRACE)
                     : code ? TIER_FUNCTION
                            : NULL;
        stack->code_address = code ? position.code : 0;
        uint64_t marked = code && !is_in_builtin
                              ? code_instruction(&php->codes, code, position.code, function)
                              : 0;
        /* Compiled code leaves some instructions to their handlers, which keep the register. */
        if (marked || !(is_in_builtin || is_in_handler(php, &stack->native)))
            instruction = marked;
    }
    frame.line = line_of(php, function, instruction);
    php->innermost.function = php->innermost.compiled = function;
    php->innermost.instruction = frame.line ? instruction : 0;
    php->innermost.is_interpreted = position.is_interpreted;
    if (frame.line && stack->state == CPU_INTERPRETED)
        stack->opcode = php_layout_opcode_name(
            &php->layout, php_instruction_at(&php->layout, instruction).opcode);
    return frame;
}

/* A function of regular expressions is named with its pattern, if that is written in the source. */
static const struct function *with_pattern(struct target *target, const struct function *builtin,
                                           struct value argument)
{
    struct store *store = target_store(target);
    bool has_pattern =
        strncmp(builtin->name, "preg_", strlen("preg_")) == 0 && argument.type == TYPE_STRING;
    const char *pattern = has_pattern ? php_string_text(target, argument.pointer) : NULL;
    if (!pattern || strlen(pattern) > LONGEST_PATTERN)
        return builtin;
    return store_function(
        store, (struct function){.name = store_format(store, "%s %s", builtin->name, pattern),
                                 .is_builtin = true});
}

/* From PHP 8.4 on, an instruction calls some builtins by their number, and gives them no frame. */
static const struct function *frameless_callee(struct php *php, const struct sample *sample,
                                               uint64_t address)
{
    enum { FIRST_FRAMELESS_CALL = 204, LAST_FRAMELESS_CALL = 207, OPERAND_IS_CONSTANT = 1 };
    struct target *target = php->layout.target;
    struct instruction call = php_instruction_at(&php->layout, address);
    struct value argument = {0};
    if (!php->layout.frameless_functions || call.opcode < FIRST_FRAMELESS_CALL ||
        call.opcode > LAST_FRAMELESS_CALL)
        return NULL;
    uint64_t callee = target_u64(target, target_u64(target, php->layout.frameless_functions) +
                                             call.extended * sizeof callee);
    const struct php_function *builtin = php_function_at(&php->functions, sample, callee);
    if (call.types[0] == OPERAND_IS_CONSTANT)
        target_read(target, address + (uint64_t)(int64_t)call.operands[0], &argument,
                    sizeof argument);
    return builtin && builtin->function ? with_pattern(target, builtin->function, argument) : NULL;
}

/* What is read late may have been freed, so a function must agree with the frame's instruction. */
static const struct php_function *function_of(struct php *php, const struct sample *sample,
                                              uint64_t address, uint64_t instruction,
                                              bool is_caller)
{
    const struct php_function *function = php_function_at(&php->functions, sample, address);
    bool is_builtin = function && !function->instructions.start;
    return is_builtin || function_has(function, instruction) || (function && !is_caller)
               ? function
               : function_around(&php->functions, instruction);
}

/* Without the stack, the registers or the trace may still tell the innermost function. */
static void walk_without_stack(struct php *php, struct position position, struct stack *stack)
{
    const struct code *trace = position.code ? php_code_at(&php->codes, position.code, NULL) : NULL;
    const struct php_function *function =
        position.is_interpreted ? function_around(&php->functions, position.instruction) : NULL;
    for (size_t i = 0; trace && i < trace->mark_count && trace->marks[i].address <= position.code;
         i++) {
        const struct php_function *marked =
            function_around(&php->functions, trace->marks[i].instruction);
        function = marked ? marked : function;
    }
    if (function)
        stack_push(stack, innermost_frame(php, stack, position, function, 0));
}

/* Returns false if the frame cannot be told. */
static bool push_frame(struct php *php, const struct sample *sample, uint64_t frame,
                       struct position position, struct stack *stack)
{
    uint64_t instruction = sample_u64(sample, frame + FRAME_INSTRUCTION);
    const struct php_function *function = function_of(
        php, sample, sample_u64(sample, frame + FRAME_FUNCTION), instruction, stack->count > 0);
    if (!function || !function->function)
        return function != NULL;
    if (function->function->is_builtin) {
        struct value argument;
        sample_read(sample, frame + FRAME_SIZE, &argument, sizeof argument);
        return stack_push(
            stack, (struct stack_frame){
                       .function = with_pattern(php->layout.target, function->function, argument)});
    }
    if (!php->innermost.function) {
        struct stack_frame innermost = innermost_frame(php, stack, position, function, instruction);
        if (!stack->count && stack->state == CPU_RUNTIME && php->innermost.instruction)
            stack_push(stack, (struct stack_frame){.function = frameless_callee(
                                                       php, sample, php->innermost.instruction)});
        return stack_push(stack, innermost);
    }
    /* A call is a jump, so nothing tells which code a caller was running. */
    return stack_push(stack, (struct stack_frame){function->function,
                                                  jit_is_off(&php->jit) ? TIER_INTERPRETER : NULL,
                                                  line_of(php, function, instruction),
                                                  .is_inlined = false});
}

/* A trace runs through calls. If it began in a caller, the functions since then are inlined. */
static void mark_inlined(struct php *php, struct stack *stack)
{
    const struct trace *trace = php_jit_trace_at(&php->jit, stack->code_address);
    const struct code *code = trace ? php_code_at(&php->codes, stack->code_address, NULL) : NULL;
    const struct php_function *host =
        code && code->mark_count ? function_around(&php->functions, code->marks[0].instruction)
                                 : NULL;
    struct stack_frame *first = stack->frames, *end = first + stack->count;
    while (first < end && first->function->is_builtin)
        first++;
    struct stack_frame *last = first;
    while (host && last < end && last->function != host->function && !last->function->is_builtin)
        last++;
    if (!host || last == end || last->function != host->function) {
        if (host && !stack->is_whole)
            stack->code_address = 0; /* or the trace would be listed again, under a callee */
        return;
    }
    php->innermost.compiled = host;
    for (; first < last; first++) {
        first->is_inlined = true;
        first[1].tier = first->tier;
    }
}

void php_walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct php *php = state;
    struct position position = find_position(php, sample, stack);
    struct executor executor;
    struct chain chain;
    php->innermost.function = NULL;
    if (!php->layout.executor ||
        !sample_read(sample, php->layout.executor, &executor, sizeof executor)) {
        walk_without_stack(php, position, stack);
        mark_inlined(php, stack);
        return;
    }
    follow_chain(from_sample, (void *)sample, executor.frame, &chain);
    size_t count = 0;
    while (count < chain.count && push_frame(php, sample, chain.frames[count], position, stack))
        count++;
    stack->is_whole = chain.is_whole && count == chain.count;
    mark_inlined(php, stack);
}
