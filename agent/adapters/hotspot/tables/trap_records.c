#include "trap_records.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/objects/statics.h"
#include "declarations.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RECORDS = 2048, PROFILED_REASONS = 24, MOST_PROFILES = 20000 };

/* A log's fields come after a mutex whose size varies. */
static const struct named_object log_of_traps = {"_ZN6Events15_deopt_messagesE",
                                                 "Deoptimization events", 512};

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

/* The log spells some names at greater length than the constants do. */
static uint32_t index_of(const char (*names)[TRAP_NAME_SIZE], uint32_t count, char *name)
{
    char *longer = strstr(name, "_or_");
    for (uint32_t i = 0; i < 2 * count; i++) {
        if (i == count && longer)
            *longer = '\0';
        if (strcmp(names[i % count], name) == 0)
            return i % count;
    }
    return count;
}

static bool parse_trap(const struct layout *at, const char *text, struct trap *trap)
{
    char reason_name[64], action_name[64], address[32];
    if (sscanf(text, "Uncommon trap: reason=%63s action=%63s pc=%31s", reason_name, action_name,
               address) != 3)
        return false;
    uint32_t reason = index_of(at->reasons, MOST_REASONS, reason_name),
             action = index_of(at->actions, MOST_ACTIONS, action_name);
    trap->request = (int32_t) ~(reason << at->reason_shift % 32 | action << at->action_shift % 32);
    trap->return_address = strtoull(address, NULL, 16);
    return reason < MOST_REASONS && action < MOST_ACTIONS;
}

/* The records are read twice, and one that has not held still is given no time. */
static struct log_record *read_records(const struct jvm *jvm, struct log_fields log)
{
    struct log_record *records = xcalloc(2 * (size_t)log.length + 1, sizeof *records),
                      *again = records + log.length;
    target_read_fresh(jvm->target, log.records, records, log.length * sizeof *records);
    target_read_fresh(jvm->target, log.records, again, log.length * sizeof *records);
    for (size_t i = 0; i < log.length; i++) {
        if (i >= log.count || again[i].seconds != records[i].seconds ||
            memcmp(again[i].text, records[i].text, sizeof records->text) != 0)
            records[i].seconds = 0;
        records[i].text[sizeof records->text - 1] = '\0';
    }
    return records;
}

/* The newest record may have its time but not yet its text, so it waits for the next reading. */
static void read_log(struct trap_records *records, bool counts)
{
    const struct jvm *jvm = &records->traps->index->jvm;
    struct log_fields fields;
    if (!target_read(jvm->target, records->log, &fields, sizeof fields) ||
        fields.length > MOST_RECORDS)
        return;
    struct log_record *log = read_records(jvm, fields);
    double newest = records->last_logged, since = records->last_logged;
    for (size_t i = 0; i < fields.length; i++)
        newest = log[i].seconds > newest ? log[i].seconds : newest;
    bool is_settled = newest == records->newest_logged || !counts;
    for (size_t i = 0; i < fields.length; i++) {
        struct trap trap = {.time = records->log_read_at, .count = 1};
        if (!(log[i].seconds > since && (log[i].seconds < newest || is_settled)))
            continue;
        if (log[i].seconds > records->last_logged)
            records->last_logged = log[i].seconds;
        if (counts && parse_trap(&jvm->at, log[i].text, &trap))
            hotspot_traps_count(records->traps, trap);
    }
    records->newest_logged = newest;
    records->log_read_at = jvm->now;
    free(log);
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
    for (size_t i = 0; i < COUNT_OF(throwing); i++)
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
    uint64_t name = hotspot_find_object(jvm, &log_of_traps);
    bool has_second_name = span_has(jvm->library->span, target_u64(jvm->target, name + 8));
    records->log = name ? name + (has_second_name ? 16 : 8) : 0;
    read_log(records, false);
    return target_u32(jvm->target, records->log + offsetof(struct log_fields, length));
}

static void note_exits(const struct trap_records *records, const struct watch_status *status)
{
    char text[1024] = "";
    if (status->breakpoint_refusal)
        snprintf(text, sizeof text, "Exits are %s. jittop cannot count every one: %s.",
                 records->log ? "a lower bound, from the JVM's log of its last few traps"
                              : "not known, since this JVM keeps no log of them",
                 status->breakpoint_refusal);
    else if (status->lost_hits)
        snprintf(text, sizeof text,
                 "Exits are a lower bound: %" PRIu64 " came faster than jittop could read them.",
                 status->lost_hits);
    if (text[0]) {
        jittop_lower_bound("exits");
        jittop_lower_bound(TABLE_TRAPS);
    }
    if (!text[0] && status->are_hits_estimated)
        snprintf(text, sizeof text,
                 "Exits are an estimate: to count every one would slow the JVM.");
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
