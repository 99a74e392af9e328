#include "trap_records.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/explain.h"
#include "agent/adapters/hotspot/vm/statics.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RECORDS = 2048, PROFILED_REASONS = 24, MOST_PROFILES = 20000 };

/* A log's fields come after a mutex whose size varies. */
static const struct named_object log_of_traps = {"_ZN6Events15_deopt_messagesE", "deopt", 512};

/* ---- The totals by reason ----------------------------------------------------------------- */

/* A reason has its total, and then a word for each action with a count in its top 24 bits. Frames
 * that the VM deoptimises from outside are counted as constraints without an action. */
static uint32_t read_total(const struct trap_records *records, size_t reason)
{
    const struct jvm *jvm = &records->traps->index->jvm;
    uint64_t row = records->totals + 4 * reason * (1 + jvm->at.action_limit);
    uint32_t total = target_u32(jvm->target, row);
    if (reason == jvm->at.reason_constraint)
        total -= target_u32(jvm->target, row + 4 * (1 + jvm->at.action_none)) >> 8;
    return total;
}

/* Reason 0 is none, and its place holds the sum. */
static void add_totals(struct trap_records *records, const char *value)
{
    const struct layout *at = &records->traps->index->jvm.at;
    for (size_t reason = 1; reason < at->reason_limit && reason < MOST_REASONS; reason++) {
        uint32_t total = read_total(records, reason);
        if (total > records->last_totals[reason] && at->reasons[reason][0]) {
            jittop_add(hotspot_trap_total(at->reasons[reason], value),
                       total - records->last_totals[reason]);
            records->last_totals[reason] = total;
        }
    }
}

/* ---- The log ------------------------------------------------------------------------------ */

static bool parse_trap(struct log_record *record, struct trap *trap)
{
    static const char request[] = "Uncommon trap: trap_request=", address[] = " fr.pc=";
    char *rest = record->text;
    record->text[sizeof record->text - 1] = '\0';
    if (strncmp(rest, request, strlen(request)) != 0)
        return false;
    trap->request = (int32_t)strtoull(rest + strlen(request), &rest, 16);
    if (strncmp(rest, address, strlen(address)) != 0)
        return false;
    trap->return_address = strtoull(rest + strlen(address), NULL, 16);
    return true;
}

/* The log is read twice, and a record counts if it held still. The newest may have its time but
 * not yet its text, so it waits for the next reading. */
static void read_log(struct trap_records *records, bool counts)
{
    const struct jvm *jvm = &records->traps->index->jvm;
    struct log_fields log;
    if (!target_read(jvm->target, records->log, &log, sizeof log) || log.length > MOST_RECORDS)
        return;
    size_t size = log.length * sizeof(struct log_record);
    struct log_record *first = allocate(2 * (size_t)log.length + 1, sizeof *first),
                      *second = first + log.length;
    target_read_fresh(jvm->target, log.records, first, size);
    target_read_fresh(jvm->target, log.records, second, size);

    double newest = records->last_logged, since = records->last_logged;
    for (size_t i = 0; i < log.length && i < log.count; i++)
        newest = first[i].seconds > newest ? first[i].seconds : newest;
    for (size_t i = 0; i < log.length && i < log.count; i++) {
        struct trap trap = {.time = records->log_read_at};
        uint64_t text = log.records + i * sizeof *first + offsetof(struct log_record, text);
        if (!(first[i].seconds > since && first[i].seconds < newest) ||
            first[i].text_address != text || second[i].seconds != first[i].seconds ||
            memcmp(first[i].text, second[i].text, sizeof first->text) != 0)
            continue;
        if (first[i].seconds > records->last_logged)
            records->last_logged = first[i].seconds;
        if (counts && parse_trap(&first[i], &trap))
            hotspot_traps_count(records->traps, trap);
    }
    records->log_read_at = jvm->now;
    free(first);
}

void hotspot_records_read_log(struct trap_records *records)
{
    read_log(records, true);
}

/* ---- The methods' profiles ---------------------------------------------------------------- */

/* The interpreter counts each exception that it throws under these reasons, as if it were a trap.
 */
static bool counts_only_traps(const char *reason)
{
    static const char *const throwing[] = {"null_check", "range_check", "class_check",
                                           "array_check", "div0_check"};
    for (size_t i = 0; i < LENGTH(throwing); i++)
        if (strcmp(reason, throwing[i]) == 0)
            return false;
    return reason[0] != '\0';
}

static void add_profile(const struct jvm *jvm, uint64_t method)
{
    const struct layout *at = &jvm->at;
    uint64_t profile = target_u64(jvm->target, method + at->method_profile);
    uint8_t counts[PROFILED_REASONS];
    if (!profile || target_u64(jvm->target, profile + at->profile_method) != method)
        return;
    target_read(jvm->target, profile + at->profile_traps, counts, sizeof counts);
    for (size_t reason = 1; reason < PROFILED_REASONS; reason++)
        if (counts[reason] && counts_only_traps(at->reasons[reason]))
            jittop_add(hotspot_trap_total(at->reasons[reason], "before_attaching"), counts[reason]);
}

static void add_profiles(const struct code_cache *cache)
{
    struct address_map seen = ADDRESS_MAP(bool);
    for (const struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        for (size_t i = 0; i < heap->blocks.count && seen.count < MOST_PROFILES; i++) {
            const struct block *block = &heap->blocks.items[i];
            if (block->profile >= PROFILE_NATIVE || address_map_find(&seen, block->method))
                continue;
            address_map_add(&seen, block->method);
            add_profile(cache->jvm, block->method);
        }
    }
    address_map_clear(&seen);
}

/* ---- Choosing among them ------------------------------------------------------------------ */

void hotspot_records_open(struct trap_records *records, struct trap_table *traps)
{
    const struct jvm *jvm = &traps->index->jvm;
    *records = (struct trap_records){.traps = traps};
    if (!jvm->at.has[PART_TRAPS])
        return;
    records->totals = module_symbol(jvm->library, "_ZN14Deoptimization20_deoptimization_histE");
    if (records->totals) {
        add_totals(records, "before_attaching");
        jittop_complete(TABLE_TRAP_TOTALS, 0);
        return;
    }
    traps->adds_to_totals = true;
    add_profiles(&traps->index->cache);
    jittop_note(TABLE_TRAP_TOTALS,
                "libjvm.so is stripped, so the traps from before attaching are a lower bound from "
                "the methods' profiles, without those that throw. The others are the exits.");
}

uint32_t hotspot_records_open_log(struct trap_records *records)
{
    const struct jvm *jvm = &records->traps->index->jvm;
    uint64_t handle = hotspot_find_object(jvm, &log_of_traps);
    records->log = handle ? handle - offsetof(struct log_fields, handle) : 0;
    read_log(records, false);
    return target_u32(jvm->target, records->log + offsetof(struct log_fields, length));
}

static void note_exits(const struct trap_records *records, const struct watch_status *status)
{
    char text[1024] = "";
    if (status->breakpoint_refusal)
        snprintf(text, sizeof text, "Exits are %s. To count every one: %s.",
                 records->log ? "a lower bound, from the JVM's log of its last few traps"
                              : "not known, since this JVM keeps no log of them",
                 status->breakpoint_refusal);
    else if (status->lost_hits)
        snprintf(text, sizeof text,
                 "Exits are a lower bound: %" PRIu64 " came faster than jittop could read them.",
                 status->lost_hits);
    jittop_note("exits", text[0] ? text : NULL);
    jittop_note(TABLE_TRAPS, text[0] ? text : NULL);

    /* A JVM without C2 may never make the stub that traps go through. */
    const struct code_cache *cache = &records->traps->index->cache;
    if (status->is_breakpoint_set || (cache->heap_count && !cache->trap_entry)) {
        jittop_complete("exits", 0);
        jittop_complete(TABLE_TRAPS, 0);
    }
}

void hotspot_records_refresh(struct trap_records *records, const struct watch_status *status)
{
    if (records->totals)
        add_totals(records, "since_attaching");
    note_exits(records, status);
}
