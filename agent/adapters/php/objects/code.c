#include "agent/adapters/php/objects/code.h"

#include "agent/adapters/php/x86_64.h"
#include "agent/probe/arch/code.h"
#include "proto/protocol.h"

#include <stdlib.h>

enum {
    LARGEST_CODE = 256 * 1024,
    MOST_SEARCHED_INSTRUCTIONS = 4096,
    LONGEST_LINE = 64,
    LONGEST_BRANCH = 256
};

/* The bytes of code that prepare a call, that test its result, and that a short jump skips. */
enum { LONGEST_ARGUMENTS = 64, LONGEST_TEST = 4, SHORT_JUMP_REACH = 128 };

/* A guard that leads to a side trace no longer tells its exit. But guards and exits are in one
 * order. */
static void name_linked_exits(const struct jit *jit, const struct trace *trace, struct mark *marks,
                              size_t count)
{
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t earlier = 0; marks[i].exit && !marks[i].instruction && earlier < i; earlier++)
            if (marks[earlier].exit == marks[i].exit)
                marks[i].instruction = marks[earlier].instruction;
        if (marks[i].exit && !marks[i].instruction) {
            next = trace_next_linked_exit(jit, trace, next);
            marks[i].instruction = trace_exit_instruction(jit, trace, next++);
        }
    }
}

static bool is_side_trace_of(const struct jit *jit, const struct trace *parent, uint64_t address)
{
    const struct trace *trace = php_jit_trace_at(jit, address);
    return trace && trace->parent == parent->id && trace->code.start == address;
}

/* Tells the latest marks of the call or the far jump that follows them. */
static void note_transfer(struct mark *marks, size_t count, uint64_t at,
                          const struct instruction_facts *facts)
{
    for (size_t i = count; facts->is_call && i-- > 0 && !marks[i].exit && !marks[i].call.start &&
                           !marks[i].end && at - marks[i].address <= LONGEST_ARGUMENTS;)
        marks[i].call = (struct span){at, at + facts->size};
    bool is_far =
        facts->ends_path && facts->destination - (at - SHORT_JUMP_REACH) > 2 * SHORT_JUMP_REACH;
    for (size_t i = count; is_far && i-- > 0 && !marks[i].end;)
        marks[i].end = at + facts->size;
}

/* Code without a trace has no known end. It reaches at least to `span.end`, and as far as its own
 * jumps lead. */
static bool read_marks(const struct jit *jit, const struct trace *trace, uint64_t first,
                       struct code *code)
{
    struct target *target = jit->layout->target;
    VECTOR(struct mark) marks = {0};
    if (first)
        PUSH(marks) = (struct mark){.address = code->span.start, .instruction = first};
    struct instruction_facts facts = {0};
    struct span call = {0};
    uint64_t at = code->span.start,
             limit = smaller(at + LARGEST_CODE, trace ? code->span.end : jit->next_free);
    for (;
         at < limit && (at < code->span.end || !facts.ends_path) && code_facts(target, at, &facts);
         at += facts.size) {
        uint32_t exit;
        struct span tested = at - call.end <= LONGEST_TEST ? call : (struct span){0};
        if (facts.constant > jit->layout->opcache.memory.start &&
            facts.constant < jit->buffer.start)
            PUSH(marks) = (struct mark){.address = at, .instruction = facts.constant};
        else if (trace && facts.destination && !span_has(code->span, facts.destination) &&
                 read_exit_stub(target, facts.destination, &exit))
            PUSH(marks) = (struct mark){at, trace_exit_instruction(jit, trace, exit),
                                        facts.destination, tested, 0};
        else if (trace && is_side_trace_of(jit, trace, facts.destination))
            PUSH(marks) = (struct mark){at, 0, facts.destination, tested, 0};
        else if (!trace && !facts.is_call && facts.destination >= code->span.end &&
                 facts.destination < limit)
            code->span.end = facts.destination + 1;
        if (facts.is_call)
            call = (struct span){at, at + facts.size};
        note_transfer(marks.items, marks.count, at, &facts);
    }
    if (trace)
        name_linked_exits(jit, trace, marks.items,
                          smaller(marks.count, MOST_SEARCHED_INSTRUCTIONS));
    else
        code->span.end = at;
    code->marks = store_allocate(target_store(target), marks.count, sizeof *marks.items);
    if (code->marks && marks.count)
        memcpy(code->marks, marks.items, (code->mark_count = marks.count) * sizeof *marks.items);
    free(marks.items);
    return code->marks != NULL;
}

static uint64_t stamp_trace(void *data, uint64_t address)
{
    const struct trace *trace = php_jit_trace_at(((const struct codes *)data)->jit, address);
    return trace ? hash_number(hash_number(trace->code.end, trace->first_instruction), trace->exits)
                 : 0;
}

/* A side trace starts where the guard that jumps to it leaves. */
static uint64_t first_instruction(struct codes *codes, const struct trace *trace)
{
    if (!trace->parent || trace->parent >= trace->id)
        return trace->first_instruction;
    struct target *target = codes->jit->layout->target;
    const struct code *parent =
        cache_peek(codes->traces, codes->jit->traces.items[trace->parent - 1].code.start);
    struct instruction_facts guard;
    for (size_t i = 0; parent && i < parent->mark_count; i++)
        if (parent->marks[i].exit && code_facts(target, parent->marks[i].address, &guard) &&
            guard.destination == trace->code.start)
            return parent->marks[i].instruction;
    return 0;
}

static bool fill_trace(void *data, uint64_t address, void *value)
{
    struct codes *codes = data;
    const struct trace *trace = php_jit_trace_at(codes->jit, address);
    ((struct code *)value)->span = trace->code;
    return read_marks(codes->jit, trace, first_instruction(codes, trace), value);
}

static uint64_t stamp_function(void *data, uint64_t instructions)
{
    const struct codes *codes = data;
    return hash_number(codes->function->function->hash,
                       target_u64(codes->jit->layout->target, instructions));
}

/* The handlers of some of a compiled function's instructions are the ways into its code. */
static bool fill_function(void *data, uint64_t instructions, void *value)
{
    const struct codes *codes = data;
    const struct jit *jit = codes->jit;
    struct code *code = value;
    uint64_t end = smaller(codes->function->instructions.end,
                           instructions + MOST_SEARCHED_INSTRUCTIONS * sizeof(struct instruction));
    for (uint64_t at = instructions; at < end; at += sizeof(struct instruction)) {
        uint64_t entry = target_u64(jit->layout->target, at);
        if (span_has(jit->buffer, entry))
            code->span = (struct span){code->span.start ? smaller(code->span.start, entry) : entry,
                                       larger(code->span.end, entry + 1)};
    }
    return code->span.start && read_marks(jit, NULL, 0, code);
}

void php_codes_open(struct codes *codes, const struct jit *jit)
{
    static const struct cache_type trace = {sizeof(struct code), stamp_trace, fill_trace},
                                   function = {sizeof(struct code), stamp_function, fill_function};
    struct store *store = target_store(jit->layout->target);
    *codes = (struct codes){jit, cache_open(store, &trace, codes),
                            cache_open(store, &function, codes), NULL};
}

const struct code *php_code_at(struct codes *codes, uint64_t address,
                               const struct php_function *function)
{
    const struct trace *trace = php_jit_trace_at(codes->jit, address);
    if (trace)
        return cache_get(codes->traces, trace->code.start);
    codes->function = function;
    const struct code *code = function && codes->jit->mode == JIT_FUNCTIONS
                                  ? cache_get(codes->functions, function->instructions.start)
                                  : NULL;
    return code && span_has(code->span, address) ? code : NULL;
}

/* Says whether there is a way from one instruction to another that keeps to the first one's line.
 * If `to` is 0, the way leads out of the function. */
static bool stays_on_line(const struct layout *layout, uint64_t from, uint64_t to)
{
    uint64_t pending[LONGEST_LINE + 1] = {from};
    uint32_t line = php_instruction_at(layout, from).line;
    for (size_t count = 1, step = 0; count && step < LONGEST_LINE; step++) {
        uint64_t at = pending[--count], destination = jump_destination(layout, at);
        struct instruction instruction = php_instruction_at(layout, at);
        if (step && at == to)
            return true;
        if (instruction.line != line)
            continue;
        if (instruction.opcode == OPCODE_RETURN && !to)
            return true;
        if (destination)
            pending[count++] = destination;
        if (instruction.opcode != OPCODE_JMP && instruction.opcode != OPCODE_RETURN)
            pending[count++] = at + sizeof instruction;
    }
    return false;
}

/* The guard of a branch leaves at the way that the trace does not take. If a mark may be such a
 * guard, this gives the branch's other way, and otherwise 0. */
static uint64_t other_way(const struct layout *layout, const struct php_function *function,
                          const struct mark *mark)
{
    uint64_t next = mark->instruction;
    for (size_t step = 0;
         mark->exit && next > function->instructions.start && step < LONGEST_BRANCH;
         step++, next -= sizeof(struct instruction)) {
        uint64_t at = next - sizeof(struct instruction), destination = jump_destination(layout, at);
        if (destination && (!step || destination == mark->instruction) &&
            php_instruction_at(layout, at).opcode != OPCODE_JMP)
            return step ? next : destination;
    }
    return 0;
}

static uint64_t instruction_after(const struct layout *layout, const struct code *code,
                                  const struct php_function *function, const struct mark *mark,
                                  uint64_t next)
{
    uint64_t own = mark->instruction, other = other_way(layout, function, mark);
    bool is_own =
        (own == next && own != code->marks[0].instruction) || stays_on_line(layout, own, next);
    if (!other || (other != next && !stays_on_line(layout, other, next)))
        return is_own ? own : 0;
    return !is_own || php_instruction_at(layout, own).line == php_instruction_at(layout, other).line
               ? other
               : 0;
}

uint64_t code_instruction(const struct codes *codes, const struct code *code, uint64_t address,
                          const struct php_function *function)
{
    const struct layout *layout = codes->jit->layout;
    const struct mark *before = NULL, *after = NULL;
    size_t later = 0;
    for (size_t end = code->mark_count; later < end;) {
        size_t middle = later + (end - later) / 2;
        if (code->marks[middle].address <= address)
            later = middle + 1;
        else
            end = middle;
    }
    for (size_t i = later; !before && i-- > 0;)
        before = function_has(function, code->marks[i].instruction) ? &code->marks[i] : NULL;
    for (size_t i = later; !after && i < code->mark_count; i++)
        after = function_has(function, code->marks[i].instruction) ? &code->marks[i] : NULL;
    if (before && address < before->call.end)
        return before->instruction;
    if (after && span_has(after->call, address) && !other_way(layout, function, after))
        return after->instruction;
    if (!before)
        return after && stays_on_line(layout, function->instructions.start, after->instruction)
                   ? after->instruction
                   : 0;
    if (before->end && address >= before->end)
        return 0; /* This is a rare path, which lies out of line. */
    /* Past its last mark, a loop's trace goes back to its first, and a callee returns. */
    after = after ? after : code->marks;
    return instruction_after(layout, code, function, before,
                             function_has(function, after->instruction) ? after->instruction : 0);
}
