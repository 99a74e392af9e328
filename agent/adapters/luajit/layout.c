#include "layout.h"

#include "agent/probe/kit/clock.h"

/* The main thread comes right before the global state. OpenResty's threads are the larger ones. */
enum { THREAD_BYTES = 96, LARGER_THREAD_BYTES = 112 };

/* The dispatch table starts between these offsets, and the block is at least this long. */
enum { EARLIEST_DISPATCH = 3840, LATEST_DISPATCH = 4224, BLOCK_BYTES = 5120 };

static bool is_main_thread(const struct thread *thread, uint64_t address)
{
    uint64_t distance = thread->global - address;
    return (distance == THREAD_BYTES || distance == LARGER_THREAD_BYTES) &&
           thread->tag == THREAD_TAG;
}

static bool is_state(struct target *target, uint64_t global)
{
    struct thread thread;
    uint64_t address = target_u64(target, global + offsetof(struct global_state, main_thread));
    return global - address <= LARGER_THREAD_BYTES &&
           target_read(target, address, &thread, sizeof thread) &&
           is_main_thread(&thread, address) && thread.global == global;
}

/* The header of C functions asks for LUA_MINSTACK slots, and tells how many opcodes there are. */
static void find_c_calls(const uint64_t *block, struct block_layout *layout)
{
    enum { FEWEST_OPCODES = 89 + FUNCC, MOST_OPCODES = 128, C_SLOTS = 20 };
    for (uint32_t at = sizeof(struct global_state); at < layout->compiler; at += sizeof *block) {
        struct c_calls calls;
        memcpy(&calls, block + at / sizeof *block, sizeof calls);
        unsigned opcode = opcode_of(calls.internal_header);
        if (calls.internal_header >> 8 == C_SLOTS && opcode >= FEWEST_OPCODES &&
            opcode < MOST_OPCODES && calls.external_header >> 8 == C_SLOTS) {
            layout->c_calls = at;
            layout->first_header = opcode - FUNCC;
            return;
        }
    }
}

/* The table follows an array of counters, and is the first run of addresses of machine code. */
static void find_dispatch(struct target *target, const uint64_t *block, struct block_layout *layout)
{
    enum { RUN = 64, LONGEST_INTERPRETER = 1 << 16 };
    for (uint32_t at = EARLIEST_DISPATCH; at <= LATEST_DISPATCH; at += sizeof *block) {
        const uint64_t *entries = block + at / sizeof *block;
        size_t run = 1;
        while (run < RUN && entries[run] - entries[0] < LONGEST_INTERPRETER)
            run++;
        if (run == RUN && entries[0] && target_module_at(target, entries[0])) {
            /* Each opcode has two entries, or one if it is a header. A header for each of the
             * built-in functions that are written in assembly ends the block. */
            layout->dispatch = at;
            layout->end = at + (2 * layout->first_header + HEADERS + ASSEMBLY_BUILTINS) * 8 +
                          ASSEMBLY_BUILTINS * (uint32_t)sizeof(instruction);
            return;
        }
    }
}

static bool learn_layout(struct states *states, uint64_t global)
{
    uint64_t block[BLOCK_BYTES / sizeof(uint64_t)];
    struct block_layout layout = {0};
    if (!target_read(states->target, global, block, sizeof block))
        return false;
    layout.thread_bytes =
        (uint32_t)(global - block[offsetof(struct global_state, main_thread) / sizeof *block]);
    layout.compiler = (uint32_t)luajit_find_compiler(block);
    find_c_calls(block, &layout);
    if (layout.c_calls && layout.thread_bytes <= LARGER_THREAD_BYTES &&
        layout.thread_bytes % 8 == 0)
        find_dispatch(states->target, block, &layout);
    if (layout.dispatch)
        states->layout = layout;
    return layout.dispatch;
}

bool luajit_has_state(const struct states *states, uint64_t global)
{
    for (size_t i = __atomic_load_n(&states->count, __ATOMIC_RELAXED); i-- > 0;)
        if (__atomic_load_n(&states->globals[i], __ATOMIC_RELAXED) == global)
            return true;
    return false;
}

uint64_t luajit_only_state(const struct states *states)
{
    return __atomic_load_n(&states->count, __ATOMIC_RELAXED) == 1
               ? __atomic_load_n(&states->globals[0], __ATOMIC_RELAXED)
               : 0;
}

static void set_state(struct states *states, size_t index, uint64_t global, size_t count)
{
    __atomic_store_n(&states->globals[index], global, __ATOMIC_RELAXED);
    __atomic_store_n(&states->count, count, __ATOMIC_RELAXED);
}

static bool admit(struct states *states, uint64_t global)
{
    if (luajit_has_state(states, global))
        return true;
    if (states->count == MOST_STATES || !is_state(states->target, global) ||
        !(states->layout.dispatch || learn_layout(states, global)))
        return false;
    set_state(states, states->count, global, states->count + 1);
    return true;
}

static bool search(void *data, uint64_t address, const void *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(struct thread) <= size; at += sizeof(uint64_t)) {
        const struct thread *thread = (const void *)((const char *)bytes + at);
        if (is_main_thread(thread, address + at))
            admit(data, thread->global);
    }
    return true;
}

void luajit_states_update(struct states *states, size_t limit)
{
    for (size_t i = states->count; i-- > 0;)
        if (!is_state(states->target, states->globals[i]))
            set_state(states, i, states->globals[states->count - 1], states->count - 1);

    uint64_t now = probe_now();
    if (states->count || now < states->next_scan)
        return;
    states->scanned_to = target_scan(states->target, states->scanned_to, limit, search, states);

    /* A search that finds nothing may take only a small part of the time from then on. */
    enum { REST = 200 };
    states->scan_pause += (probe_now() - now) * REST;
    if (!states->scanned_to) {
        states->next_scan = states->count ? 0 : now + states->scan_pause;
        states->scan_pause = 0;
    }
}

uint64_t luajit_state_dispatching(struct states *states, uint64_t dispatch)
{
    for (uint32_t at = EARLIEST_DISPATCH; !states->layout.dispatch && at <= LATEST_DISPATCH;
         at += 8)
        admit(states, dispatch - at);
    uint64_t global = dispatch - states->layout.dispatch;
    return states->layout.dispatch && admit(states, global) ? global : 0;
}
