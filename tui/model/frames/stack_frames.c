#include "tui/model/frames/stack_frames.h"

#include "tui/model/names.h"
#include "tui/model/stacks.h"

#include <stdio.h>

static const char *const too_many = "it goes past the limit of 2,000,000";

const char *decode_functions(const struct decoding *in, const msgpack_object *frame)
{
    struct process *process = in->process;
    msgpack_object_array list = get_array(frame, "functions");
    for (size_t i = 0; i < list.size; i++) {
        const msgpack_object *parts = &list.ptr[i];
        uint64_t flags = number_at(parts, 4);
        struct function function = {.name = text_at(process, parts, 0),
                                    .file = text_at(process, parts, 1),
                                    .line = (uint32_t)number_at(parts, 2),
                                    .package = text_at(process, parts, 3),
                                    .kind = flags & FUNCTION_IS_BUILTIN ? FUNCTION_BUILTIN
                                            : flags & FUNCTION_IS_OWN   ? FUNCTION_OWN
                                                                        : FUNCTION_LIBRARY};
        if (!function.name)
            return "a function has no name";
        if (in->source->functions.count >= STACK_LIMIT)
            return too_many;
        PUSH(in->source->functions) = process_add_function(process, function);
    }
    return NULL;
}

const char *decode_frames(const struct decoding *in, const msgpack_object *frame)
{
    struct source *source = in->source;
    msgpack_object_array list = get_array(frame, "frames");
    for (size_t i = 0; i < list.size; i++) {
        const msgpack_object *parts = &list.ptr[i];
        uint64_t function = number_at(parts, 0);
        if (function == 0 || function > source->functions.count)
            return "a frame's function is not declared";
        if (source->frames.count >= STACK_LIMIT)
            return too_many;
        struct stack_frame known = {.function = source->functions.items[function - 1],
                                    .line = (uint32_t)number_at(parts, 1),
                                    .tier = text_at(in->process, parts, 2),
                                    .is_inlined = number_at(parts, 3),
                                    .is_near = number_at(parts, 4)};
        PUSH(source->frames) = process_add_frame(in->process, known);
    }
    return NULL;
}

const char *decode_stacks(const struct decoding *in, const msgpack_object *frame)
{
    struct process *process = in->process;
    struct source *source = in->source;
    const msgpack_object *pairs = get(frame, "stacks");
    size_t size = get_array(frame, "stacks").size;
    if (size % 2 != 0)
        return "its stacks are not pairs";
    for (size_t i = 0; i < size; i += 2) {
        uint64_t outer = number_at(pairs, i), innermost = number_at(pairs, i + 1);
        if (outer > source->stacks.count || innermost > source->frames.count)
            return "a stack's parent or frame is not declared";
        if (source->stacks.count >= STACK_LIMIT)
            return too_many;
        uint32_t parent = outer ? source->stacks.items[outer - 1] : 0;
        if (stack_get(process, parent)->depth >= MOST_FRAMES + 2)
            return "a stack has more than 1,024 frames";
        PUSH(source->stacks) =
            innermost == UNKNOWN_FRAME
                ? process_add_mark(process, parent, FUNCTION_GAP,
                                   parent ? "(other callees)" : "(unknown callers)")
                : process_add_stack(process, parent, source->frames.items[innermost - 1]);
    }
    return NULL;
}

uint32_t decode_stack_label(const struct decoding *in, const msgpack_object *label)
{
    uint64_t number = 0;
    for (size_t i = 0; label->type == MSGPACK_OBJECT_STR && i < label->via.str.size; i++) {
        unsigned digit = (unsigned)(label->via.str.ptr[i] - '0');
        number = 10 * number + digit;
        if (digit > 9 || number > in->source->stacks.count)
            return NONE;
    }
    return number ? STACK_LABEL | in->source->stacks.items[number - 1] : 0;
}

static uint32_t add_state(struct process *process, uint32_t stack, const char *state)
{
    char name[TEXT_ROOM + 2];
    snprintf(name, sizeof name, "(%s)", state);
    return process_add_mark(process, stack, FUNCTION_STATE, name);
}

/* A frame of the program tells by its tier whether it is compiled or interpreted, and a builtin has
 * a better name than the helper that it runs in. */
static uint32_t add_work(struct process *process, uint32_t stack, const uint32_t *labels)
{
    enum cpu_state state = state_named(texts_get(&process->texts, labels[STACKS_STATE]));
    const char *symbol = texts_get(&process->texts, labels[STACKS_SYMBOL]);
    enum function_kind kind = stack_function(process, stack)->kind;
    if (!stack || state > CPU_RUNTIME)
        stack = add_state(process, stack, state_titles[state]);
    else if (state != CPU_RUNTIME || kind == FUNCTION_BUILTIN)
        return stack;
    bool is_telling = state != CPU_GC || !stack_get(process, stack)->code;
    return symbol && is_telling ? process_add_mark(process, stack, FUNCTION_SYMBOL, symbol) : stack;
}

static uint32_t add_wait(struct process *process, uint32_t stack, const uint32_t *labels)
{
    const char *kind = texts_get(&process->texts, labels[WAITS_KIND]),
               *symbol = texts_get(&process->texts, labels[WAITS_SYMBOL]);
    stack = kind ? add_state(process, stack, kind) : stack;
    return symbol ? process_add_mark(process, stack, FUNCTION_SYMBOL, symbol) : stack;
}

void finish_stack_labels(struct process *process, const struct table *table, uint32_t *labels)
{
    uint32_t stack = labels[0] & ~STACK_LABEL;
    if (table == process->profile[PROFILE_STACKS])
        labels[STACKS_STACK] = STACK_LABEL | add_work(process, stack, labels);
    else if (table == process->profile[PROFILE_WAITS] || table == process->profile[PROFILE_DUMP])
        labels[WAITS_STACK] = STACK_LABEL | add_wait(process, stack, labels);
}
