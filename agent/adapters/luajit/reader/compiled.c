#include "compiled.h"

#include "agent/adapters/common/declare.h"
#include "interpreter.h"

enum { LONGEST_TRACE = 1 << 16 };

struct search {
    const struct states *states;
    uint64_t traces, address;
    uint8_t store[7]; /* mov dword [r14 + offset], without the value */
    struct trace found;
};

static uint64_t traces_of(const struct states *states, uint64_t global)
{
    return target_u64(states->target,
                      global + states->layout.compiler + offsetof(struct compiler, traces));
}

static bool read_trace(struct target *target, uint64_t traces, uint32_t number, struct trace *trace)
{
    return number <= UINT16_MAX &&
           target_read(target, target_u64(target, traces + number * sizeof(uint64_t)), trace,
                       sizeof *trace) &&
           trace->tag == TRACE_TAG && trace->number == number;
}

static bool is_in_trace(struct search *search, uint32_t number)
{
    return read_trace(search->states->target, search->traces, number, &search->found) &&
           search->address - search->found.machine_code < search->found.bytes;
}

/* Every trace begins by storing its number in the global state, after at most a few moves. So only
 * the nearest store on each side of the address can be that of its trace. */
static bool find_trace(struct search *search)
{
    enum { STORE_BYTES = sizeof search->store + sizeof(uint32_t), MOVES = 512 };
    uint8_t code[PAGE + STORE_BYTES];
    uint64_t last = search->address + MOVES;
    for (uint64_t page = last - last % PAGE; last - page < LONGEST_TRACE; page -= PAGE) {
        target_read(search->states->target, page, code, PAGE);
        target_read(search->states->target, page + PAGE, code + PAGE, STORE_BYTES);
        size_t end = last - page < PAGE ? last - page : PAGE;
        for (const uint8_t *at; (at = memrchr(code, search->store[0], end));) {
            uint32_t number;
            end = (size_t)(at - code);
            if (memcmp(at, search->store, sizeof search->store) != 0)
                continue;
            memcpy(&number, at + sizeof search->store, sizeof number);
            if (is_in_trace(search, number))
                return true;
            if (page + end <= search->address)
                return false;
        }
    }
    return false;
}

/* ---- Within a trace ------------------------------------------------------------------------
 * Snapshots cut a trace into stretches, and each knows where the interpreter would go on. */

struct checkpoint {
    struct position position;
    unsigned depth, reference;
};

static struct snapshot snapshot_of(struct target *target, const struct trace *trace, unsigned index)
{
    struct snapshot snapshot;
    target_read(target, trace->snapshots + index * sizeof snapshot, &snapshot, sizeof snapshot);
    return snapshot;
}

static struct checkpoint checkpoint_of(const struct functions *functions, const struct trace *trace,
                                       unsigned index)
{
    struct target *target = functions->states->target;
    if (index >= trace->snapshot_count)
        return (struct checkpoint){.depth = UINT8_MAX + 1, .reference = trace->instructions_end};
    struct snapshot snapshot = snapshot_of(target, trace, index);
    uint64_t entry = (uint64_t)snapshot.first_entry + snapshot.entries;
    uint64_t packed = target_u64(target, trace->entries + entry * sizeof(uint32_t));
    return (struct checkpoint){luajit_position_of(functions, packed >> 8), packed & UINT8_MAX,
                               snapshot.reference};
}

static unsigned stretch_at(struct target *target, const struct trace *trace, uint64_t address)
{
    unsigned low = 0, high = trace->snapshot_count;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (snapshot_of(target, trace, middle).code_offset <= address - trace->machine_code)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The snapshot of a lone test leads to the branch that the trace does not take, so the next one
 * stands in for it. A stretch that enters or leaves an inlined function counts for the caller. */
static struct position position_between(struct checkpoint from, struct checkpoint to,
                                        struct position start)
{
    bool is_test = to.reference - from.reference <= 1;
    if (!to.position.function)
        return start.function == from.position.function ? start : from.position;
    if (!from.position.function || to.depth < from.depth)
        return to.position;
    if (from.position.function == to.position.function)
        return is_test ? to.position : from.position;
    return from.depth < to.depth ? from.position : start;
}

/* These are the instructions of the compiler's own language that call a helper. */
static const struct {
    uint8_t first, last;
    const char *opcode;
} helper_calls[] = {
    {45, 46, NULL},    /* MOD, POW */
    {52, 52, NULL},    /* FPMATH */
    {59, 59, "TSETV"}, /* NEWREF */
    {73, 73, NULL},    /* ALEN */
    {79, 80, NULL},    /* SNEW, XSNEW */
    {81, 82, "TNEW"},  /* TNEW, TDUP */
    {83, 84, NULL},    /* CNEW, CNEWI */
    {86, 86, "CAT"},   /* BUFPUT */
    {94, 99, NULL},    /* STRTO, and the calls */
};

static const char *opcode_between(struct target *target, const struct trace *trace, unsigned from,
                                  unsigned to)
{
    enum { LONGEST_STRETCH = 256, IR_BYTES = 8, IR_OPCODE = 5 };
    uint8_t code[LONGEST_STRETCH][IR_BYTES];
    const char *opcode = NULL;
    if (to - from > LONGEST_STRETCH ||
        !target_read(target, trace->instructions + from * sizeof *code, code,
                     (to - from) * sizeof *code))
        return NULL;
    for (size_t i = 0; i < to - from; i++) {
        for (size_t j = 0; j < LENGTH(helper_calls); j++) {
            if (code[i][IR_OPCODE] < helper_calls[j].first ||
                code[i][IR_OPCODE] > helper_calls[j].last)
                continue;
            if (!helper_calls[j].opcode || (opcode && opcode != helper_calls[j].opcode))
                return NULL;
            opcode = helper_calls[j].opcode;
        }
    }
    return opcode;
}

bool luajit_compiled_at(const struct functions *functions, uint64_t global, uint64_t address,
                        struct compiled_code *code)
{
    const struct states *states = functions->states;
    struct target *target = states->target;
    struct search search = {states, .address = address, .store = {0x41, 0xc7, 0x86}};
    uint32_t offset = (uint32_t)offsetof(struct global_state, activity) - states->layout.dispatch;
    memcpy(search.store + 3, &offset, sizeof offset);
    search.traces = traces_of(states, global);
    if (!find_trace(&search))
        return false;

    const struct trace *trace = &search.found;
    unsigned stretch = stretch_at(target, trace, address);
    struct checkpoint from = checkpoint_of(functions, trace, stretch),
                      to = checkpoint_of(functions, trace, stretch + 1);
    struct position start = luajit_position_of(functions, trace->start);
    struct position position = position_between(from, to, start);
    *code = (struct compiled_code){luajit_kind_of(trace), position.function ? position : start,
                                   opcode_between(target, trace, from.reference, to.reference)};
    return true;
}

struct position luajit_exit_position(const struct functions *functions, uint64_t global,
                                     uint32_t number, uint32_t exit)
{
    struct trace trace;
    if (!read_trace(functions->states->target, traces_of(functions->states, global), number,
                    &trace))
        return (struct position){0};
    return checkpoint_of(functions, &trace, exit).position;
}
