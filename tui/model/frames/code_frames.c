#include "tui/model/frames/code_frames.h"

enum { MOST_ITEMS = 4000000 };

static uint32_t function_in(const struct decoding *in, uint64_t number)
{
    return number > 0 && number <= in->source->functions.count
               ? in->source->functions.items[number - 1]
               : 0;
}

static uint32_t stack_in(const struct decoding *in, uint64_t number)
{
    return number > 0 && number <= in->source->stacks.count ? in->source->stacks.items[number - 1]
                                                            : 0;
}

static int32_t index_at(const msgpack_object *list, size_t position)
{
    const msgpack_object *item = item_at(list, position);
    return item->type == MSGPACK_OBJECT_POSITIVE_INTEGER && item->via.u64 <= INT32_MAX
               ? (int32_t)item->via.u64
               : NO_BYTECODE;
}

static const char *text_or_empty(struct process *process, const msgpack_object *list,
                                 size_t position)
{
    const char *text = text_at(process, list, position);
    return text ? text : "";
}

/* An id that is known already stands for the same code, whose lists are then passed over. */
const char *decode_listing(const struct decoding *in, const msgpack_object *frame)
{
    struct process *process = in->process;
    struct compiled_code code = {.id = intern(process, get(frame, "id")),
                                 .function = function_in(in, get_uint(frame, "function")),
                                 .tier = intern_field(process, frame, "tier"),
                                 .version = intern_field(process, frame, "version"),
                                 .is_cut = get_flag(frame, "cut")};
    if (!code.id || !code.function)
        return "a listing lacks its id or its function";
    bool is_wanted =
        !code_store_find(&process->code, code.id) && process->code.item_count++ < MOST_ITEMS;
    in->source->open_listing = is_wanted ? code_store_add(&process->code, code)->id : 0;
    return NULL;
}

static struct instruction instruction_of(const struct decoding *in, const msgpack_object *parts)
{
    return (struct instruction){.address = number_at(parts, 0),
                                .bytes = text_or_empty(in->process, parts, 1),
                                .text = text_or_empty(in->process, parts, 2),
                                .stack = stack_in(in, number_at(parts, 3)),
                                .bytecode = index_at(parts, 4),
                                .destination = number_at(parts, 5),
                                .destination_name = text_at(in->process, parts, 6),
                                .title = text_at(in->process, parts, 7)};
}

static struct bytecode bytecode_of(const struct decoding *in, const msgpack_object *parts)
{
    return (struct bytecode){.function = function_in(in, number_at(parts, 0)),
                             .index = index_at(parts, 1),
                             .line = (uint32_t)number_at(parts, 2),
                             .text = text_or_empty(in->process, parts, 3)};
}

static struct code_exit exit_of(const struct decoding *in, const msgpack_object *parts)
{
    return (struct code_exit){.address = number_at(parts, 0),
                              .opcode = text_at(in->process, parts, 1),
                              .reason = text_at(in->process, parts, 2),
                              .function = function_in(in, number_at(parts, 3)),
                              .bytecode = index_at(parts, 4),
                              .line = (uint32_t)number_at(parts, 5),
                              .has_count = number_at(parts, 6)};
}

const char *decode_listed(const struct decoding *in, const msgpack_object *frame)
{
    struct code_store *store = &in->process->code;
    uint32_t id = intern(in->process, get(frame, "id"));
    struct compiled_code *code = id == in->source->open_listing ? code_store_find(store, id) : NULL;
    msgpack_object_array instructions = get_array(frame, "instructions"),
                         bytecodes = get_array(frame, "bytecodes"),
                         exits = get_array(frame, "exits");
    if (!code)
        return NULL;
    store->item_count += (size_t)instructions.size + bytecodes.size + exits.size;
    if (store->item_count > MOST_ITEMS) {
        code->is_cut = true;
        return NULL;
    }
    for (size_t i = 0; i < instructions.size; i++)
        PUSH(code->instructions) = instruction_of(in, &instructions.ptr[i]);
    for (size_t i = 0; i < bytecodes.size; i++)
        PUSH(code->bytecodes) = bytecode_of(in, &bytecodes.ptr[i]);
    for (size_t i = 0; i < exits.size; i++)
        PUSH(code->exits) = exit_of(in, &exits.ptr[i]);
    return NULL;
}
