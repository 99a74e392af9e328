#include "trap_records.h"

#include "agent/adapters/hotspot/explain.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_RECORDS = 128,
    LOG_SIZE = 512, /* A log's fields are within this, behind a mutex whose size varies. */
    PROFILED_REASONS = 24,
    PROFILES_AT_ONCE = 20000,
    PROFILES_LATER = 1000,
    MOST_PROFILES = 1 << 17,
};

static uint64_t *total_cell(const struct layout *at, size_t reason, const char *value)
{
    const char *name = at->reasons[reason];
    return jittop_cell(TABLE_TRAP_TOTALS, value, &name, 1);
}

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
            jittop_add(total_cell(at, reason, value), total - records->last_totals[reason]);
            records->last_totals[reason] = total;
        }
    }
}

/* ---- The log ------------------------------------------------------------------------------ */

static uint64_t find_log(const struct jvm *jvm)
{
    uint64_t log =
        target_u64(jvm->target, module_symbol(jvm->library, "_ZN6Events15_deopt_messagesE"));
    for (uint64_t fields = log; log && fields - log < LOG_SIZE; fields += 8) {
        char handle[16];
        uint64_t address = target_u64(jvm->target, fields + offsetof(struct log_fields, handle));
        target_string(jvm->target, address, handle, sizeof handle);
        if (strcmp(handle, "deopt") == 0)
            return fields;
    }
    return 0;
}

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
    struct log_record *first = allocate(2 * MOST_RECORDS, sizeof *first),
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

struct trap_counts {
    uint8_t by_reason[PROFILED_REASONS];
};

static void count_exits(struct code_index *index, uint64_t address, size_t reason, unsigned count)
{
    const struct method *method = hotspot_method(&index->methods, address);
    if (method)
        jittop_add(jittop_exit_counter(&(jittop_exit_site){.reason = index->jvm.at.reasons[reason],
                                                           .origin = method->short_name,
                                                           .function = method->function,
                                                           .file = method->file,
                                                           .line = hotspot_method_heading(method)}),
                   count);
}

static void read_profile(struct trap_records *records, uint64_t method, bool counts_exits)
{
    struct code_index *index = records->traps->index;
    const struct layout *at = &index->jvm.at;
    uint64_t profile = target_u64(index->jvm.target, method + at->method_profile);
    struct trap_counts now, none = {0};
    if (!profile || target_u64(index->jvm.target, profile + at->profile_method) != method ||
        !target_read(index->jvm.target, profile + at->profile_traps, &now, sizeof now) ||
        memcmp(&now, &none, sizeof now) == 0 || records->profiles.count >= MOST_PROFILES)
        return;

    struct trap_counts *last = address_map_add(&records->profiles, method);
    const char *value = records->has_read_all_profiles ? "since_attaching" : "before_attaching";
    for (size_t reason = 1; reason < PROFILED_REASONS; reason++) {
        if (now.by_reason[reason] <= last->by_reason[reason] || !at->reasons[reason][0])
            continue;
        unsigned count = (unsigned)now.by_reason[reason] - last->by_reason[reason];
        jittop_add(total_cell(at, reason, value), count);
        if (counts_exits && records->has_read_all_profiles)
            count_exits(index, method, reason, count);
    }
    *last = now;
}

/* Goes on through the compiled methods from where it left off, up to the end of the last heap. */
static void read_profiles(struct trap_records *records, size_t budget, bool counts_exits)
{
    struct code_cache *cache = &records->traps->index->cache;
    for (; records->next_heap < cache->heap_count; records->next_heap++) {
        struct heap *heap = &cache->heaps[records->next_heap];
        for (; records->next_block < heap->blocks.count; records->next_block++) {
            const struct block *block = &heap->blocks.items[records->next_block];
            if (block->profile >= PROFILE_NATIVE)
                continue;
            if (budget-- == 0)
                return;
            read_profile(records, block->method, counts_exits);
        }
        records->next_block = 0;
    }
    records->next_heap = 0;
    records->has_read_all_profiles = true;
}

/* ---- Choosing among them ------------------------------------------------------------------ */

void hotspot_records_open(struct trap_records *records, struct trap_table *traps)
{
    const struct jvm *jvm = &traps->index->jvm;
    *records = (struct trap_records){.traps = traps, .profiles = ADDRESS_MAP(struct trap_counts)};
    if (!jvm->at.has[PART_TRAPS])
        return;
    records->totals = module_symbol(jvm->library, "_ZN14Deoptimization20_deoptimization_histE");
    records->log = find_log(jvm);
    read_log(records, false);
    if (records->totals) {
        add_totals(records, "before_attaching");
        jittop_complete(TABLE_TRAP_TOTALS, 0);
    } else {
        read_profiles(records, PROFILES_AT_ONCE, false);
        jittop_note(TABLE_TRAP_TOTALS, "These are lower bounds, from the profiles of the compiled "
                                       "methods, because libjvm.so is stripped.");
    }
}

void hotspot_records_close(struct trap_records *records)
{
    address_map_clear(&records->profiles);
}

static void note_exits(const struct trap_records *records, const struct watch_status *status)
{
    char text[1024] = "";
    if (status->breakpoint_refusal)
        snprintf(text, sizeof text, "Exits are a lower bound, from %s. To count every one: %s",
                 records->log ? "the JVM's log of its last five traps" : "the methods' profiles",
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
    bool counts_exits = status->breakpoint_refusal && !records->log;
    if (records->totals)
        add_totals(records, "since_attaching");
    else if (records->traps->index->jvm.at.has[PART_TRAPS])
        read_profiles(records, PROFILES_LATER, counts_exits);
    note_exits(records, status);
}
