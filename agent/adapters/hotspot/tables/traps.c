#include "traps.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/objects/bytecode.h"
#include "declarations.h"

#include <inttypes.h>
#include <stdio.h>

enum { ORIGIN_SIZE = 1024, TRAPS_IN_A_STORM = 10 };

/* The cells of one trap in one nmethod. In a storm they are needed 100,000 times a second. */
struct trap_site {
    uint64_t *exits, *by_line, *total; /* The last may be NULL. */
    uint64_t count;
    struct storm *storm; /* or NULL */
};

void hotspot_traps_open(struct trap_table *table, struct code_index *index)
{
    static const struct cache_type type = {.size = sizeof(struct storm)};
    *table =
        (struct trap_table){.index = index, .storms = cache_open(index->jvm.store, &type, NULL)};
}

static void write_origin(char origin[ORIGIN_SIZE], const struct methods *methods,
                         const struct step *step)
{
    size_t used = 0;
    for (size_t i = 0; i < step->depth && used < ORIGIN_SIZE; i++) {
        char line[LINE_LABEL_SIZE];
        struct java_frame scope = step->scopes[i];
        bool has_line = hotspot_line_label(line, hotspot_frame_of(methods, scope).line);
        used += (size_t)snprintf(origin + used, ORIGIN_SIZE - used, "%s%s%s%s bc#%" PRId32,
                                 i ? " <- " : "", scope.method->short_name, has_line ? ":" : "",
                                 line, scope.bci);
    }
}

static uint64_t *exit_cell(const struct code_index *index, const struct step *step, int32_t request)
{
    char origin[ORIGIN_SIZE];
    jittop_exit_site site = {.reason = hotspot_trap_reason(&index->jvm.at, request),
                             .action = hotspot_trap_action(&index->jvm.at, request),
                             .origin = "unresolved",
                             .function = step->owner ? step->owner->function->name : NULL,
                             .tier = hotspot_tier_name(&step->blob),
                             .id = step->blob.id};
    if (step->is_point) {
        write_origin(origin, &index->methods, step);
        site.origin = origin;
        site.opcode = hotspot_opcode(&index->stubs, step->scopes[0]);
        site.file = step->frames[0].function->file;
        site.line = step->frames[0].line;
        if (step->scopes[step->depth - 1].bci >= 0) {
            site.bytecode = (uint64_t)step->scopes[step->depth - 1].bci;
            site.flags = JITTOP_HAS_BYTECODE;
        }
    }
    return jittop_exit_counter(&site);
}

/* This table has the innermost own line among the inlined ones, or else the innermost. */
static uint64_t *line_cell(const struct layout *at, const struct step *step, int32_t request)
{
    const char *labels[] = {NULL, hotspot_trap_reason(at, request),
                            hotspot_trap_action(at, request), NULL, NULL};
    char line[LINE_LABEL_SIZE];
    if (step->is_point) {
        size_t own = 0;
        while (own < step->frame_count && !step->frames[own].function->is_own)
            own++;
        struct stack_frame frame = step->frames[own < step->frame_count ? own : 0];
        labels[0] = frame.function->name;
        labels[3] = frame.function->file;
        labels[4] = hotspot_line_label(line, frame.line);
    }
    return jittop_cell(TABLE_TRAPS, "count", labels, COUNT_OF(labels));
}

uint64_t *hotspot_trap_total(const char *reason, const char *value)
{
    return jittop_cell(TABLE_TRAP_TOTALS, value, &reason, 1);
}

static struct trap_site make_site(const struct trap_table *table, const struct step *step,
                                  int32_t request)
{
    const struct layout *at = &table->index->jvm.at;
    return (struct trap_site){
        .exits = exit_cell(table->index, step, request),
        .by_line = line_cell(at, step, request),
        .total = table->adds_to_totals
                     ? hotspot_trap_total(hotspot_trap_reason(at, request), "since_attaching")
                     : NULL,
        .storm = step->is_point ? cache_get(table->storms, step->scopes[0].method->address) : NULL};
}

void hotspot_traps_count(struct trap_table *table, struct trap trap)
{
    const struct jvm *jvm = &table->index->jvm;
    struct step unknown = {0}, *step = hotspot_step(table->index, trap.return_address, trap.time);
    step = step ? step : &unknown;
    struct trap_site passing, *site = step->trap;
    if (!site) {
        step->trap = step->is_point ? store_allocate(jvm->store, 1, sizeof *site) : NULL;
        site = step->trap ? step->trap : &passing;
        *site = make_site(table, step, trap.request);
    }
    jittop_add(site->exits, trap.count);
    jittop_add(site->by_line, trap.count);
    if (site->total)
        jittop_add(site->total, trap.count);
    site->count += trap.count;
    if (site->count >= TRAPS_IN_A_STORM && site->storm)
        *site->storm = (struct storm){hotspot_trap_reason(&jvm->at, trap.request), jvm->now};
}

const struct storm *hotspot_storm_in(const struct trap_table *table, const struct method *method)
{
    const struct storm *storm = cache_peek(table->storms, method->address);
    return storm && storm->seen_at &&
                   table->index->jvm.now - storm->seen_at < NANOSECONDS_PER_SECOND
               ? storm
               : NULL;
}
