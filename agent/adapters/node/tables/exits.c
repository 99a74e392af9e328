#include "agent/adapters/node/tables/exits.h"

#include "agent/adapters/node/objects/exits.h"
#include "agent/adapters/node/tables/help.h"
#include "agent/adapters/node/tables/sites.h"

#include <stdlib.h>

#define NEW_DEOPTIMIZER "_ZN2v88internal11Deoptimizer3NewEmNS0_14DeoptimizeKindEmiPNS0_7IsolateE"

/* These are ids of optimised code, plus one. */
struct job {
    int64_t newest, newest_before_look;
    uint64_t look;
};

struct row {
    uint64_t *cell;
    const char *reason;
};

void v8_exit_tables_open(struct exit_tables *tables, struct units *units)
{
    static const struct cache_type known = {.size = sizeof(int64_t)},
                                   jobs = {.size = sizeof(struct job)},
                                   last = {.size = sizeof(const char *)},
                                   rows = {.size = sizeof(struct row)};
    struct engine *engine = units->engine;
    *tables = (struct exit_tables){.units = units,
                                   .reasons = v8_find_reasons(engine->module),
                                   .known = v8_engine_cache(engine, &known, NULL),
                                   .jobs = v8_engine_cache(engine, &jobs, NULL),
                                   .last = v8_engine_cache(engine, &last, NULL),
                                   .rows = v8_engine_cache(engine, &rows, NULL)};
    if (engine->has_layout && engine->heap.layout.release >= V8_OF_NODE_20 && tables->reasons.size)
        tables->breakpoint = module_symbol(engine->module, NEW_DEOPTIMIZER);
}

/* Code is a recompilation if an earlier look found older code for the same job. */
void v8_count_code(void *data, const struct code *code)
{
    struct exit_tables *tables = data;
    struct engine *engine = tables->units->engine;
    struct position caller;
    int64_t id = (int64_t)code->id + 1,
            *known = is_optimized(code->tier) ? cache_get(tables->known, code->start) : NULL;
    if (!known || *known == id)
        return;
    *known = id;
    const struct js_function *function =
        v8_catalog_function(&engine->catalog, v8_function_at(&engine->heap, code, -1, &caller));
    uint64_t key = hash_number((uintptr_t)function, v8_code_job(&engine->heap, code));
    struct job *job = function ? cache_get(tables->jobs, key) : NULL;
    if (!job)
        return;
    if (job->look != tables->look)
        *job = (struct job){job->newest, job->newest, tables->look};
    if (id > job->newest)
        job->newest = id;
    if (job->newest_before_look == 0 || id <= job->newest_before_look)
        return;
    const char **reason = cache_peek(tables->last, (uintptr_t)function);
    jittop_add(v8_function_counter(REOPTIMIZED_TABLE, function, &engine->maps,
                                   reason && *reason ? *reason : REASON_UNSEEN),
               1);
}

static void describe(struct exit_tables *tables, const struct code_unit *unit, uint64_t address,
                     struct site *site, const char **opcode)
{
    struct engine *engine = tables->units->engine;
    const struct heap *heap = &engine->heap;
    struct code code;
    if (!v8_read_code(heap, unit->code.start, &code))
        return;
    struct exits exits = v8_read_exits(heap, &code);
    size_t index = (address - exits.first) / EXIT_SIZE;
    struct exit exit = index < exits.all.count && address == exits.first + index * EXIT_SIZE
                           ? exits.all.items[index]
                           : (struct exit){0};
    free(exits.all.items);
    if (!exit.is_known)
        return; /* Other code has taken its place. */
    site->tier = code.tier;
    site->function = unit->function;
    v8_write_reason(engine->target, tables->reasons, exit, site->reason);
    v8_site_locate(site, &engine->catalog, &code, exit.position);
    struct resumption_point point = v8_exit_resumption(heap, &code, index, exit.position);
    *opcode =
        v8_opcode_at(&engine->bytecodes, heap, v8_bytecode_of(heap, point.function), point.offset);
    site->resumption.offset = *opcode && !point.is_inlined ? point.offset : -1;
}

/* The code has been thrown away by now, but it stays in memory until the next full collection. */
void v8_count_exit(struct exit_tables *tables, const struct sample *hit)
{
    struct engine *engine = tables->units->engine;
    uint64_t address = hit->registers[EXIT_ADDRESS_REGISTER] - EXIT_SIZE;
    bool is_lazy = (uint8_t)hit->registers[EXIT_KIND_REGISTER] != 0;
    const struct mapping *mapping = target_mapping_at(engine->target, address);
    const struct code_unit *unit =
        mapping && mapping->is_generated
            ? v8_machine_unit(tables->units, address, mapping->span.start,
                              (struct visit){.time = UINT64_MAX})
            : NULL;
    unit = unit && is_optimized(unit->code.tier) ? unit : NULL;
    struct row *row = cache_get(tables->rows, unit ? hash_number(unit->stamp, address) : is_lazy),
               unkept = {0};
    row = row ? row : &unkept;
    if (!row->cell) {
        struct site site = {
            .event = is_lazy ? LAZY_EXIT : EAGER_EXIT, .tier = TIERS, .resumption = {-1, -1}};
        const char *opcode = NULL;
        if (unit)
            describe(tables, unit, address, &site, &opcode);
        row->cell = v8_exit_counter(&site, &engine->maps, opcode);
        row->reason = *site.reason && !is_lazy ? store_text(engine->store, site.reason) : NULL;
    }
    jittop_add(row->cell, hit->weight);
    if (!unit)
        return;
    tables->look++;
    v8_count_code(tables, &unit->code);
    const char **last = row->reason ? cache_get(tables->last, (uintptr_t)unit->function) : NULL;
    if (last)
        *last = row->reason;
}
