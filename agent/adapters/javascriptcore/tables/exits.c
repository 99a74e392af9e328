#include "exits.h"

#include "../explain.h"
#include "../objects/exits.h"
#include "../objects/functions.h"
#include "../objects/heaps.h"
#include "agent/probe/kit/clock.h"

#include "agent/adapters/common/clock.h"
#include <stdio.h>
#include <stdlib.h>

/* A reading rests this many times as long as it took. The first also reads the names, so the gap
 * has a limit, in nanoseconds. */
enum { REST = 1000, SHORTEST_GAP = 200000000 };
#define LONGEST_GAP UINT64_C(5000000000)
enum { READINGS_TO_A_SWEEP = 16 };

/* Later sites are counted by their opcode and kind alone. */
enum { MOST_SITES = 10000 };

struct counted_block {
    uint64_t identity;
    uint32_t exits_taken;
    VECTOR(uint32_t) counts; /* by the id of the exit */
};

struct jsc_exit_counts jsc_exit_counts_open(void)
{
    return (struct jsc_exit_counts){.blocks = ADDRESS_MAP(struct counted_block)};
}

/* The VM's set may be changing as it is read, so only the block itself can tell that it is gone. */
static bool is_still_there(void *vm, uint64_t address, void *value)
{
    struct counted_block *counted = value;
    struct jsc_block block;
    if (vm && jsc_block_read(&((const struct jsc_vm *)vm)->memory, address, &block) &&
        jsc_block_identity(&block) == counted->identity)
        return true;
    free(counted->counts.items);
    return false;
}

void jsc_exit_counts_close(struct jsc_exit_counts *counts)
{
    address_map_filter(&counts->blocks, is_still_there, NULL);
    address_map_clear(&counts->blocks);
}

static void write_origin(const struct jsc_site *site, char *text, size_t size)
{
    for (size_t i = 0, length = 0; i < site->depth && length < size; i++)
        length += (size_t)snprintf(text + length, size - length, "%s%s bc#%u", i ? " <- " : "",
                                   site->levels[i].known->function->name, site->levels[i].bytecode);
}

static uint64_t *exit_cell(struct jsc_vm *vm, const struct jsc_code *code, size_t id,
                           const struct jsc_exit *exit, bool has_room)
{
    const struct jsc_site *site =
        jsc_site_at(vm, (struct jsc_site_key){code, exit->origin, JSC_AT_ORIGIN});
    jittop_exit_site labels = {.reason = exit->kind, .opcode = site ? site->levels->opcode : NULL};
    char origin[TEXT_LIMIT + 1];
    if (site && has_room) {
        const struct jsc_level *outermost = &site->levels[site->depth - 1];
        write_origin(site, origin, sizeof origin);
        labels.origin = origin;
        labels.function = outermost->known->function->name;
        labels.tier = jsc_tier_name(code->type);
        labels.bytecode = outermost->bytecode;
        labels.id = id;
        labels.flags = JITTOP_HAS_BYTECODE | JITTOP_HAS_ID;
        labels.file = site->levels->known->function->file;
        labels.line = site->levels->line;
        if (exit->kind)
            labels.flags |= strcmp(exit->kind, "UncountableInvalidation") ? JITTOP_NO_WATCHPOINT
                                                                          : JITTOP_WATCHPOINT;
    }
    return jittop_exit_counter(&labels);
}

static void count_exits(struct jsc_exit_counts *counts, struct jsc_vm *vm,
                        const struct jsc_code *code, struct counted_block *counted)
{
    struct jsc_exit exit;
    size_t count = jsc_exit_count(vm, code);
    EXTEND(counted->counts, count);
    for (size_t id = 0; id < counted->counts.count; id++) {
        uint32_t *before = &counted->counts.items[id];
        if (!jsc_exit_read(vm, code, id, &exit) || exit.count <= *before)
            continue;
        counts->sites += *before == 0;
        jittop_add(exit_cell(vm, code, id, &exit, counts->sites <= MOST_SITES),
                   exit.count - *before);
        *before = exit.count;
    }
}

static void read_block(struct jsc_exit_counts *counts, struct jsc_vm *vm, uint64_t address)
{
    struct jsc_block block;
    if (!jsc_block_read(&vm->memory, address, &block) || !block.exits_taken ||
        block.baseline == address)
        return;
    struct counted_block *counted = address_map_add(&counts->blocks, address);
    if (counted->identity != jsc_block_identity(&block)) {
        free(counted->counts.items);
        *counted = (struct counted_block){.identity = jsc_block_identity(&block)};
    }
    const struct jsc_code *code =
        counted->exits_taken != block.exits_taken ? cache_get(vm->codes, address) : NULL;
    if (code) {
        counted->exits_taken = block.exits_taken;
        count_exits(counts, vm, code, counted);
    }
}

void jsc_exit_counts_poll(struct jsc_exit_counts *counts, struct jsc_vm *vm, bool is_sampling,
                          uint64_t walks)
{
    bool has_run = !counts->readings || !is_sampling || walks != counts->walks_when_read;
    if (!has_run || probe_now() < counts->next_reading)
        return;
    if (!counts->readings++) {
        jittop_lower_bound("exits");
        jittop_note("exits", JSC_HOW_TO_COUNT_EXITS);
    }
    uint64_t began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    jsc_addresses blocks = jsc_all_blocks(vm);
    for (size_t i = 0; i < blocks.count; i++)
        read_block(counts, vm, blocks.items[i]);
    if (counts->readings % READINGS_TO_A_SWEEP == 0)
        address_map_filter(&counts->blocks, is_still_there, vm);
    counts->walks_when_read = walks;
    uint64_t rest = REST * (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began);
    counts->next_reading = probe_now() + smaller(larger(rest, SHORTEST_GAP), LONGEST_GAP);
    free(blocks.items);
}
