#include "layout.h"

#include <string.h>

#define AT(type, address) ((const type *)(uintptr_t)(address))

static const struct prototype *prototype_before(const instruction *bytecode)
{
    return (const struct prototype *)bytecode - 1;
}

static int line_at(const struct prototype *function, unsigned position)
{
    if (!function->line_offsets || position >= function->bytecode_count)
        return 0;
    if (position == 0)
        return function->first_line;
    switch (line_offset_bytes(function)) {
    case 1:
        return function->first_line + AT(uint8_t, function->line_offsets)[position - 1];
    case 2:
        return function->first_line + AT(uint16_t, function->line_offsets)[position - 1];
    default:
        return function->first_line + AT(int32_t, function->line_offsets)[position - 1];
    }
}

static const char *chunk_of(const struct prototype *function)
{
    return AT(char, function->chunk + sizeof(struct string));
}

static struct place place_at(const struct prototype *function, unsigned position)
{
    return (struct place){.chunk = chunk_of(function),
                          .chunk_id = AT(struct string, function->chunk)->id,
                          .first_line = function->first_line,
                          .line = line_at(function, position),
                          .position = position};
}

struct place layout_place_in(const void *closure, unsigned position)
{
    const struct closure *function = closure;
    if (function->builtin)
        return (struct place){0};
    return place_at(prototype_before(AT(instruction, function->bytecode)), position);
}

struct place layout_place_of(const instruction *target, unsigned first_header)
{
    const instruction *header = target;
    while (opcode_of(*header) < first_header)
        header--;
    if (opcode_of(*header) >= first_header + FUNCC)
        return (struct place){0};
    return place_at(prototype_before(header), (unsigned)(target - header));
}

instruction layout_bytecode_in(const void *closure, unsigned position)
{
    return AT(instruction, ((const struct closure *)closure)->bytecode)[position];
}

trace_summary layout_summary(const struct trace *trace)
{
    return (trace_summary){.bytes = trace->bytes,
                           .exit_count = trace->snapshot_count,
                           .falls_back = trace->link_type == LINKS_TO_INTERPRETER};
}

const instruction *layout_exit_target(const struct trace *trace, unsigned exit)
{
    const struct snapshot *snapshot = AT(struct snapshot, trace->snapshots) + exit;
    uint64_t packed;
    memcpy(&packed, AT(uint32_t, trace->entries) + snapshot->first_entry + snapshot->entries,
           sizeof packed);
    return AT(instruction, packed >> 8);
}

/* Follows no pointer, since `candidate` may be anything. */
static bool is_the_trace(const struct trace *candidate, const evidence *expected)
{
    return candidate->machine_code == expected->machine_code &&
           candidate->bytes == expected->summary.bytes &&
           candidate->snapshot_count == expected->summary.exit_count &&
           candidate->instructions_end == IR_BIAS + 1 + expected->instructions &&
           candidate->constants_start == IR_BIAS - expected->constants &&
           candidate->link == expected->link &&
           (candidate->link_type == LINKS_TO_INTERPRETER) == expected->summary.falls_back;
}

/* Each test vouches for the pointer that the next one follows. */
static bool start_agrees(const struct trace *trace, const evidence *expected)
{
    const struct closure *closure = expected->function;
    const struct prototype *function = AT(struct prototype, trace->start_prototype);
    return !closure->builtin && closure->bytecode == trace->start_prototype + sizeof *function &&
           trace->start == closure->bytecode + expected->start.position * sizeof(instruction) &&
           *AT(instruction, trace->start) == expected->start_bytecode &&
           chunk_of(function) == expected->start.chunk &&
           function->first_line == expected->start.first_line &&
           line_at(function, expected->start.position) == expected->start.line;
}

static bool snapshots_agree(const struct trace *trace, const evidence *expected)
{
    const struct snapshot *last = AT(struct snapshot, trace->snapshots) + trace->snapshot_count - 1;
    if (last->slots != expected->last_snapshot_slots ||
        last->entries != expected->last_snapshot_entries)
        return false;
    /* The first exit of a trace leads back into the function in which it starts. */
    const struct prototype *function = AT(struct prototype, trace->start_prototype);
    uintptr_t offset = (uintptr_t)layout_exit_target(trace, 0) - (uintptr_t)(function + 1);
    return offset < function->bytecode_count * sizeof(instruction);
}

bool layout_agrees(const struct compiler *compiler, const evidence *expected)
{
    const struct trace *newest = &compiler->newest;
    return is_the_trace(newest, expected) && start_agrees(newest, expected) &&
           snapshots_agree(newest, expected);
}

struct global_state *layout_find_global(lua_State *state, size_t heap_bytes)
{
    const struct thread *thread = (const struct thread *)state;
    if (sizeof(void *) != 8 || thread->tag != THREAD_TAG || thread->global % sizeof(void *) != 0)
        return NULL;
    struct global_state *global = (struct global_state *)(uintptr_t)thread->global;
    return global->heap_bytes == heap_bytes ? global : NULL;
}

const struct compiler *layout_find_compiler(const struct global_state *global)
{
    size_t offset = global ? luajit_find_compiler(global) : 0;
    return offset ? (const void *)((const char *)global + offset) : NULL;
}

/* The slot of the trace that is being recorded leads into the compiler. */
const struct trace *layout_trace(const struct compiler *compiler, unsigned number)
{
    uint64_t address = number < compiler->trace_slots ? AT(uint64_t, compiler->traces)[number] : 0;
    return AT(struct trace, address) == &compiler->newest ? NULL : AT(struct trace, address);
}

bool layout_root_is_full(const struct compiler *compiler)
{
    const struct trace *root = layout_trace(compiler, compiler->newest.root);
    return root && root->children > luajit_parameter(compiler, MAXSIDE);
}
