/* These structures mirror the beginnings of LuaJIT's, as built for 64-bit references ("GC64", the
 * default on x86-64 and the only mode on ARM64). What moves between versions is searched for. */
#include "layout.h"

#include <string.h>

enum {
    THREAD_TAG = 6,
    LINKS_TO_INTERPRETER = 6,
    COLLECTOR_ATOMIC = 2,
    COLLECTOR_FINALIZING = 5,
    IR_BIAS = 0x8000,
    STRING_HEADER_BYTES = 24,
    /* The compiler's state follows the global state closely, in one block of well over 4 KB. */
    SEARCH_BYTES = 2048,
};

/* The header of every collected object. The fields that follow it start in what would be padding,
 * so it cannot be a struct. */
#define OBJECT_HEADER                                                                              \
    uint64_t next;                                                                                 \
    uint8_t marks, tag

struct thread {
    OBJECT_HEADER;
    const struct global_state *global;
};

struct global_state {
    const void *allocator, *allocator_data;
    uint64_t heap_bytes, threshold;
    uint8_t white, collector_phase;
};

struct closure {
    OBJECT_HEADER;
    uint8_t builtin; /* 0 for a Lua function */
    uint64_t environment, gray;
    const instruction *bytecode;
};

/* Its bytecode follows it directly. */
struct prototype {
    OBJECT_HEADER;
    uint32_t bytecode_count;
    uint64_t unread[6];
    const char *chunk;
    int32_t first_line, line_count;
    const void *line_offsets;
    uint64_t upvalue_names, variable_names;
};

struct snapshot {
    uint32_t first_entry;
    uint16_t reference, code_offset;
    uint8_t slots, top_slot, entries, taken;
};

struct trace {
    OBJECT_HEADER;
    uint16_t snapshot_count;
    uint32_t instructions_end;
    uint64_t unread[3];
    uint32_t constants_start, entry_count;
    const struct snapshot *snapshots;
    const uint32_t *entries;
    const struct prototype *start_prototype;
    const instruction *start;
    instruction start_bytecode;
    uint32_t bytes;
    uintptr_t machine_code;
    uint32_t loop_offset;
    uint16_t children, stack_adjustment, number, link, root, next_root, next_side;
    uint8_t sink_tags, top_slot, link_type;
};

static const struct prototype *prototype_before(const instruction *bytecode)
{
    return (const struct prototype *)bytecode - 1;
}

static int line_at(const struct prototype *function, unsigned position)
{
    const void *offsets = function->line_offsets;
    if (!offsets || position >= function->bytecode_count)
        return 0;
    if (position == 0)
        return function->first_line;
    if (function->line_count <= UINT8_MAX)
        return function->first_line + ((const uint8_t *)offsets)[position - 1];
    if (function->line_count <= UINT16_MAX)
        return function->first_line + ((const uint16_t *)offsets)[position - 1];
    return function->first_line + ((const int32_t *)offsets)[position - 1];
}

static place place_at(const struct prototype *function, unsigned position)
{
    return (place){.chunk = function->chunk + STRING_HEADER_BYTES,
                   .first_line = function->first_line,
                   .line = line_at(function, position),
                   .position = position};
}

place layout_place_in(const void *closure, unsigned position)
{
    const struct closure *function = closure;
    if (function->builtin)
        return (place){0};
    return place_at(prototype_before(function->bytecode), position);
}

place layout_place_of(const instruction *target, unsigned first_header)
{
    enum { LUA_HEADERS = 6 }; /* FUNCF to JFUNCV; later ones begin C functions */
    const instruction *header = target;
    while (opcode_of(*header) < first_header)
        header--;
    if (opcode_of(*header) >= first_header + LUA_HEADERS)
        return (place){0};
    return place_at(prototype_before(header), (unsigned)(target - header));
}

trace_summary layout_summary(const layout *known)
{
    return (trace_summary){.bytes = known->newest->bytes,
                           .exit_count = known->newest->snapshot_count,
                           .falls_back = known->newest->link_type == LINKS_TO_INTERPRETER};
}

const instruction *layout_exit_target(const layout *known, unsigned exit)
{
    const struct snapshot *snapshot = &known->newest->snapshots[exit];
    uint64_t packed; /* follows the snapshot's entries; its low byte is a stack slot */
    memcpy(&packed, &known->newest->entries[snapshot->first_entry + snapshot->entries],
           sizeof packed);
    return (const instruction *)(uintptr_t)(packed >> 8);
}

bool layout_collector_is_waiting(const layout *known)
{
    uint8_t phase = known->global->collector_phase;
    return phase == COLLECTOR_ATOMIC || phase == COLLECTOR_FINALIZING;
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
    const struct prototype *function = trace->start_prototype;
    return !closure->builtin && closure->bytecode == (const instruction *)(function + 1) &&
           trace->start == closure->bytecode + expected->start.position &&
           *trace->start == expected->start_bytecode &&
           function->chunk + STRING_HEADER_BYTES == expected->start.chunk &&
           function->first_line == expected->start.first_line &&
           line_at(function, expected->start.position) == expected->start.line;
}

static bool snapshots_agree(const layout *candidate, const evidence *expected)
{
    const struct trace *trace = candidate->newest;
    const struct snapshot *last = &trace->snapshots[trace->snapshot_count - 1];
    if (last->slots != expected->last_snapshot_slots ||
        last->entries != expected->last_snapshot_entries)
        return false;
    /* The first exit of a trace leads back into the function in which it starts. */
    uintptr_t offset =
        (uintptr_t)layout_exit_target(candidate, 0) - (uintptr_t)(trace->start_prototype + 1);
    return offset < trace->start_prototype->bytecode_count * sizeof(instruction);
}

bool layout_find(layout *found, const lua_State *state, const evidence *expected)
{
    const struct thread *thread = (const struct thread *)state;
    if (sizeof(void *) != 8 || thread->tag != THREAD_TAG ||
        (uintptr_t)thread->global % sizeof(void *) != 0 ||
        thread->global->heap_bytes != expected->heap_bytes)
        return false;

    /* The compiler assembles each trace inside its own state, where a copy stays behind. */
    for (size_t offset = 0; offset < SEARCH_BYTES; offset += sizeof(void *)) {
        layout candidate = {thread->global, (const void *)((const char *)thread->global + offset)};
        if (is_the_trace(candidate.newest, expected) && start_agrees(candidate.newest, expected) &&
            snapshots_agree(&candidate, expected)) {
            *found = candidate;
            return true;
        }
    }
    return false;
}
