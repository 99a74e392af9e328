#include "traces.h"

#include "bytecode.h"

static bool is_lost(const struct states *states)
{
    return states->sample && states->has_lost_traces;
}

static bool read_part(const struct states *states, uint64_t address, void *bytes, size_t size)
{
    return (states->sample && sample_read(states->sample, address, bytes, size)) ||
           (!is_lost(states) && target_read(states->target, address, bytes, size));
}

static uint64_t read_word(const struct states *states, uint64_t address)
{
    uint64_t word;
    read_part(states, address, &word, sizeof word);
    return word;
}

/* ---- Finding a trace ---------------------------------------------------------------------- */

bool luajit_trace_at(const struct states *states, uint64_t address, struct trace *trace)
{
    return read_part(states, address, trace, sizeof *trace) && trace->tag == TRACE_TAG &&
           trace->snapshot_count;
}

bool luajit_trace_numbered(const struct states *states, uint64_t global, uint32_t number,
                           struct trace *trace)
{
    uint64_t traces =
        read_word(states, global + states->layout.compiler + offsetof(struct compiler, traces));
    return number && number <= UINT16_MAX &&
           luajit_trace_at(states, read_word(states, traces + number * sizeof(uint64_t)), trace) &&
           trace->number == number;
}

/* Every trace begins by storing its number in the global state, after at most a few moves. So only
 * the nearest store on each side of the address can be that of its trace. */
bool luajit_trace_around(const struct states *states, uint64_t global, uint64_t address,
                         struct trace *trace)
{
    enum { LONGEST_TRACE = 1 << 16, MOVES = 512, PREFIX_BYTES = sizeof STORE_ACTIVITY - 1 };
    uint32_t offset = (uint32_t)offsetof(struct global_state, activity) - states->layout.dispatch;
    uint8_t store[PREFIX_BYTES + sizeof offset] = STORE_ACTIVITY, code[PAGE + 2 * sizeof store];
    memcpy(store + PREFIX_BYTES, &offset, sizeof offset);
    uint64_t last = address + MOVES;
    for (uint64_t page = last - last % PAGE; !is_lost(states) && last - page < LONGEST_TRACE;
         page -= PAGE) {
        target_read(states->target, page, code, PAGE);
        target_read(states->target, page + PAGE, code + PAGE, sizeof code - PAGE);
        size_t end = smaller(last - page, PAGE);
        for (const uint8_t *at; (at = memrchr(code, store[0], end));) {
            uint32_t number;
            end = (size_t)(at - code);
            if (memcmp(at, store, sizeof store) != 0)
                continue;
            memcpy(&number, at + sizeof store, sizeof number);
            if (luajit_trace_numbered(states, global, number, trace) && trace_has(trace, address))
                return true;
            if (page + end <= address)
                return false;
        }
    }
    return false;
}

/* ---- Snapshots ---------------------------------------------------------------------------- */

static struct snapshot snapshot_of(const struct states *states, const struct trace *trace,
                                   unsigned index)
{
    struct snapshot snapshot = {.reference = (uint16_t)trace->instructions_end,
                                .code_offset = (uint16_t)trace->bytes};
    if (index < trace->snapshot_count)
        read_part(states, trace->snapshots + index * sizeof snapshot, &snapshot, sizeof snapshot);
    return snapshot;
}

unsigned luajit_stretch_at(const struct states *states, const struct trace *trace, uint64_t code)
{
    unsigned low = 0, high = trace->snapshot_count;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (snapshot_of(states, trace, middle).code_offset <= code - trace->machine_code)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct checkpoint luajit_checkpoint(const struct functions *functions, const struct trace *trace,
                                    unsigned number, uint64_t time)
{
    const struct states *states = functions->states;
    struct checkpoint found = {.number = number, .snapshot = snapshot_of(states, trace, number)};
    if (number < trace->snapshot_count) {
        uint64_t entry = (uint64_t)found.snapshot.first_entry + found.snapshot.entries;
        uint64_t packed = read_word(states, trace->entries + entry * sizeof(uint32_t));
        found.site = luajit_site_at(functions, packed >> 8, time);
        found.depth = packed & UINT8_MAX;
    }
    return found;
}

static struct operation operation_of(const struct states *states, const struct trace *trace,
                                     unsigned reference)
{
    struct operation operation;
    read_part(states, trace->instructions + reference * sizeof operation, &operation,
              sizeof operation);
    return operation;
}

/* A constant of 64 bits follows the operation that stands for it. */
uint64_t luajit_constant_in(const struct states *states, const struct trace *trace,
                            const struct snapshot *snapshot, unsigned slot)
{
    struct snapshot_entry entries[UINT8_MAX];
    read_part(states, trace->entries + snapshot->first_entry * sizeof *entries, entries,
              snapshot->entries * sizeof *entries);
    for (size_t i = 0; i < snapshot->entries; i++) {
        if (entries[i].slot != slot)
            continue;
        unsigned opcode = operation_of(states, trace, entries[i].reference).opcode;
        uint64_t value =
            read_word(states, trace->instructions + (entries[i].reference + 1U) * sizeof value);
        if (opcode == IR_KGC)
            return value | (uint64_t)~CLOSURE_TAG << ADDRESS_BITS;
        return opcode == IR_KNUM ? value : UINT64_MAX;
    }
    return 0;
}

instruction luajit_original_at(const struct states *states, uint64_t global, uint64_t address)
{
    struct trace trace;
    instruction bytecode = target_u32(states->target, address);
    unsigned opcode = opcode_of(bytecode);
    bool is_patched = opcode == OP_JFORL || opcode == OP_JITERL || opcode == OP_JLOOP;
    return is_patched && luajit_trace_numbered(states, global, operand_d(bytecode), &trace)
               ? trace.start_bytecode
               : bytecode;
}

const char *luajit_opcode_at(const struct states *states, uint64_t global, const struct site *site)
{
    instruction bytecode = luajit_original_at(states, global, address_in(site->in, site->index));
    return luajit_opcode_name(states->layout.first_header, opcode_of(bytecode));
}

uint8_t luajit_times_taken(const struct compiler *compiler, const struct snapshot *exit)
{
    return exit->taken == EXIT_IS_DONE ? (uint8_t)luajit_parameter(compiler, HOTEXIT) : exit->taken;
}

unsigned luajit_parent_of(const struct states *states, const struct trace *side, unsigned *exit)
{
    struct operation first = operation_of(states, side, IR_BIAS);
    *exit = first.right;
    return first.left;
}

/* The side trace that an outer loop has also leads back, but starts after the inner loop's end. A
 * for loop is marked at its end, and any other by a jump to there. */
int luajit_detour_from(const struct functions *functions, uint64_t global, const struct trace *side,
                       const struct trace *root)
{
    enum { DEEPEST = 8 };
    const struct states *states = functions->states;
    if (side->link != side->root)
        return -1;
    struct trace first = *side;
    unsigned exit, parent;
    for (int i = 0; (parent = luajit_parent_of(states, &first, &exit)) != side->root; i++)
        if (i == DEEPEST || !luajit_trace_numbered(states, global, parent, &first))
            return -1;
    const struct site *mark = luajit_site_at(functions, root->start, UINT64_MAX);
    struct checkpoint branch = luajit_checkpoint(functions, root, exit, UINT64_MAX);
    if (!mark || !branch.site)
        return -1;
    unsigned end = opcode_of(root->start_bytecode) == OP_LOOP
                       ? luajit_jump_target(root->start_bytecode, mark->index)
                       : mark->index + 1 + (opcode_of(root->start_bytecode) == OP_ITERN);
    return branch.depth || branch.site->index < end ? branch.snapshot.code_offset : -1;
}

/* ---- Within a stretch --------------------------------------------------------------------- */

/* An object that never leaves the trace is not made. */
enum opcode luajit_allocation_in(const struct states *states, const struct trace *trace,
                                 unsigned stretch)
{
    enum { LONGEST_STRETCH = 256, FIRST_SUNK_REGISTER = 0xfd };
    unsigned from = snapshot_of(states, trace, stretch).reference,
             to = snapshot_of(states, trace, stretch + 1).reference;
    for (unsigned at = from; at < to && at < from + LONGEST_STRETCH; at++) {
        struct operation operation = operation_of(states, trace, at);
        if (operation.place >= FIRST_SUNK_REGISTER && operation.place < UINT8_MAX)
            continue;
        if (operation.opcode == IR_TNEW || operation.opcode == IR_TDUP)
            return OP_TNEW;
        if (operation.opcode == IR_CNEW || operation.opcode == IR_CNEWI)
            return OP_CALL;
        if (operation.opcode == IR_BUFSTR || operation.opcode == IR_XSNEW ||
            ((operation.opcode == IR_SNEW || operation.opcode == IR_TOSTR) &&
             operation.place != UINT8_MAX))
            return OP_CAT;
    }
    return 0;
}

/* A number may have to be converted before it is compared. */
bool luajit_begins_with_test(const struct states *states, const struct trace *trace,
                             unsigned stretch)
{
    unsigned first = snapshot_of(states, trace, stretch).reference;
    first += operation_of(states, trace, first).opcode == IR_CONV;
    return first < snapshot_of(states, trace, stretch + 1).reference &&
           operation_of(states, trace, first).opcode <= IR_NE;
}
