#include "traps.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/explain.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_SITES = 1 << 14, ORIGIN_SIZE = 1024 };

/* The cells of one trap in one nmethod. In a storm they are needed 100,000 times a second. */
struct site {
    uint64_t *exits, *by_line, *total; /* The last may be NULL. */
    uint32_t id;                       /* of the nmethod, or 0 while the place is not known */
    int32_t request;
    uint64_t checked_at;
};

struct cause {
    const char *reason, *action;
};

void hotspot_traps_open(struct trap_table *table, struct code_index *index)
{
    *table = (struct trap_table){.index = index, .sites = ADDRESS_MAP(struct site)};
}

void hotspot_traps_close(struct trap_table *table)
{
    address_map_clear(&table->sites);
}

static uint64_t bits_of(uint64_t word, uint64_t shift, uint64_t width)
{
    return word >> shift % 32 & ((UINT64_C(1) << width % 32) - 1);
}

/* A request that is not negative is the index of a class that is not loaded yet. */
static struct cause cause_of(const struct layout *at, int32_t request)
{
    if (!at->has[PART_TRAPS])
        return (struct cause){0};
    uint64_t reason = at->reason_unloaded, action = at->action_reinterpret;
    if (request < 0) {
        reason = bits_of(~(uint32_t)request, at->reason_shift, at->reason_bits);
        action = bits_of(~(uint32_t)request, at->action_shift, at->action_bits);
    }
    return (struct cause){
        reason < MOST_REASONS && at->reasons[reason][0] ? at->reasons[reason] : NULL,
        action < MOST_ACTIONS && at->actions[action][0] ? at->actions[action] : NULL};
}

/* Returns the depth of the inline stack, or 0 unless all of its methods have names. */
static size_t read_stack(struct code_index *index, const struct blob *blob, uint64_t address,
                         struct java_frame stack[MOST_SCOPES])
{
    struct scope scopes[MOST_SCOPES];
    size_t depth = hotspot_blob_scopes(&index->jvm, blob, address, true, scopes);
    for (size_t i = 0; i < depth; i++) {
        stack[i] = (struct java_frame){.method = hotspot_method(&index->methods, scopes[i].method),
                                       .bci = scopes[i].bci};
        if (!stack[i].method)
            return 0;
    }
    return depth;
}

static uint32_t line_of(struct java_frame frame)
{
    return hotspot_method_line(frame.method, frame.bci);
}

static void write_origin(char origin[ORIGIN_SIZE], const struct java_frame *stack, size_t depth)
{
    size_t used = 0;
    for (size_t i = 0; i < depth && used < ORIGIN_SIZE; i++) {
        char line[LINE_LABEL_SIZE];
        bool has_line = hotspot_line_label(line, line_of(stack[i]));
        used += (size_t)snprintf(origin + used, ORIGIN_SIZE - used, "%s%s%s%s bc#%" PRId32,
                                 i ? " <- " : "", stack[i].method->short_name, has_line ? ":" : "",
                                 line, stack[i].bci);
    }
}

static const char *opcode_at(const struct code_index *index, struct java_frame frame)
{
    uint64_t address = frame.method->bytecode.start + (uint64_t)frame.bci;
    if (!span_has(frame.method->bytecode, address))
        return NULL;
    return index->stubs.opcodes[target_u8(index->jvm.target, address)];
}

static uint64_t *exit_cell(struct code_index *index, const struct blob *blob, struct cause cause,
                           const struct java_frame *stack, size_t depth)
{
    const struct method *owner = hotspot_method(&index->methods, blob->method);
    char origin[ORIGIN_SIZE];
    jittop_exit_site site = {.reason = cause.reason,
                             .action = cause.action,
                             .origin = "unresolved",
                             .function = owner ? owner->function : NULL,
                             .tier = hotspot_tier_name(blob),
                             .id = blob->id};
    if (depth) {
        write_origin(origin, stack, depth);
        site.origin = origin;
        site.opcode = opcode_at(index, stack[0]);
        site.file = stack[0].method->file;
        site.line = line_of(stack[0]);
        if (stack[depth - 1].bci >= 0) {
            site.bytecode = (uint64_t)stack[depth - 1].bci;
            site.flags = JITTOP_HAS_BYTECODE;
        }
    }
    return jittop_exit_counter(&site);
}

/* This table has the place that CPU time in the trap is charged to, so that rules can join them. */
static uint64_t *line_cell(struct cause cause, const struct java_frame *stack, size_t depth)
{
    const char *labels[] = {NULL, cause.reason, cause.action, NULL, NULL};
    char line[LINE_LABEL_SIZE];
    if (depth) {
        size_t own = 0;
        while (own < depth && stack[own].method->is_library)
            own++;
        struct java_frame frame = stack[own % depth];
        labels[0] = frame.method->function;
        labels[3] = frame.method->file;
        labels[4] = hotspot_line_label(line, line_of(frame));
    }
    return jittop_cell(TABLE_TRAPS, "count", labels, LENGTH(labels));
}

uint64_t *hotspot_trap_total(const char *reason, const char *value)
{
    return jittop_cell(TABLE_TRAP_TOTALS, value, &reason, 1);
}

static void check_site(struct trap_table *table, struct site *site, struct trap trap)
{
    struct code_index *index = table->index;
    struct blob blob;
    if (!hotspot_cache_find(&index->cache, trap.return_address, trap.time, &blob))
        blob = (struct blob){0};
    if (blob.id && blob.id == site->id && trap.request == site->request)
        return;
    struct java_frame stack[MOST_SCOPES];
    size_t depth = read_stack(index, &blob, trap.return_address, stack);
    struct cause cause = cause_of(&index->jvm.at, trap.request);
    *site = (struct site){.exits = exit_cell(index, &blob, cause, stack, depth),
                          .by_line = line_cell(cause, stack, depth),
                          .id = depth ? blob.id : 0,
                          .request = trap.request};
    if (table->adds_to_totals)
        site->total = hotspot_trap_total(cause.reason, "since_attaching");
}

void hotspot_traps_count(struct trap_table *table, struct trap trap)
{
    const struct jvm *jvm = &table->index->jvm;
    if (table->sites.count >= MOST_SITES)
        address_map_clear(&table->sites);
    struct site *site = address_map_add(&table->sites, trap.return_address);

    /* A JVM that has just ended cannot be read, and its last traps are at the sites it had. */
    bool is_checked = site->checked_at == jvm->now || (jvm->is_gone && site->id);
    if (!site->exits || !is_checked || site->request != trap.request)
        check_site(table, site, trap);
    site->checked_at = jvm->now;
    jittop_add(site->exits, 1);
    jittop_add(site->by_line, 1);
    if (site->total)
        jittop_add(site->total, 1);
}
