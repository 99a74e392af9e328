#include "statistics.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* RUBY_EVENT_LINE, CALL, RETURN, C_CALL, C_RETURN, B_CALL and B_RETURN, and line and branch
 * coverage. Tracing class bodies, as Zeitwerk does, spares the code that is hot. */
static const uint32_t RUINOUS_EVENTS = 0x30379;
static const uint32_t ALL_EVENTS = 0x3ffff;

/* Ruby takes no limit under 1 MB, so a failure well below that has another cause. */
static const int64_t LEAST_EXHAUSTED_BYTES = 768 << 10;

struct statistic {
    const char *group, *key; /* Both point into `texts`, and the group may be empty. */
    bool is_derived, is_known;
    int64_t value;
    uint64_t step;   /* the growth in the last sample */
    uint64_t growth; /* the growth that is not yet published */
    struct cells cells;
    struct statistic *next;
    char texts[];
};

static int compare_keys(const void *left, const void *right)
{
    const struct statistic *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->group, b->group);
}

static struct statistic *find(const struct statistics *statistics, const char *group,
                              const char *key)
{
    struct statistic wanted = {.group = group, .key = key};
    struct statistic **found = tfind(&wanted, &statistics->tree, compare_keys);
    return found ? *found : NULL;
}

/* Gives NULL without memory. The next sample tries again, and then has the whole count. */
static struct statistic *add(struct statistics *statistics, const char *group, const char *key)
{
    struct statistic *statistic = calloc(1, sizeof *statistic + strlen(group) + strlen(key) + 2);
    if (!statistic)
        return NULL;
    char *second = stpcpy(statistic->texts, group) + 1;
    stpcpy(second, key);
    statistic->group = statistic->texts;
    statistic->key = second;
    if (!tsearch(statistic, &statistics->tree, compare_keys)) {
        free(statistic);
        return NULL;
    }
    statistic->next = statistics->first;
    return statistics->first = statistic;
}

static struct statistic *set(struct statistics *statistics, const char *group, const char *key,
                             int64_t value)
{
    struct statistic *statistic = find(statistics, group, key);
    if (!statistic && !(statistic = add(statistics, group, key)))
        return NULL;
    statistic->step = value > statistic->value ? (uint64_t)value - (uint64_t)statistic->value : 0;
    statistic->value = value;
    return statistic;
}

void ruby_statistics_begin(struct statistics *statistics, bool has_groups)
{
    for (struct statistic *each = statistics->first; each; each = each->next) {
        each->step = 0;
        if (each->group[0] && has_groups)
            each->value = 0; /* Whatever is still among the top few gets its count back. */
    }
}

void ruby_statistics_set(struct statistics *statistics, const char *group, const char *key,
                         int64_t value)
{
    set(statistics, group ? group : "", key, value);
}

bool ruby_statistics_has(const struct statistics *statistics, const char *key)
{
    return find(statistics, "", key) != NULL;
}

int64_t ruby_statistics_value(const struct statistics *statistics, const char *key)
{
    const struct statistic *statistic = find(statistics, "", key);
    return statistic ? statistic->value : 0;
}

static bool fits(const struct statistic *statistic, const char *pattern)
{
    return pattern && pattern[0] == statistic->key[0] && !statistic->group[0] &&
           fnmatch(pattern, statistic->key, 0) == 0;
}

/* Adds a term to `total`, and returns false if this Ruby lacks it. */
static bool add_term(const struct statistics *statistics, const char *pattern, uint64_t *total)
{
    if (!strchr(pattern, '*')) {
        *total += (uint64_t)ruby_statistics_value(statistics, pattern);
        return ruby_statistics_has(statistics, pattern);
    }
    bool is_found = false;
    for (const struct statistic *each = statistics->first; each; each = each->next) {
        if (fits(each, pattern)) {
            *total += (uint64_t)each->value;
            is_found = true;
        }
    }
    return is_found;
}

static void derive(struct statistics *statistics, const struct derived_key *key)
{
    struct statistic *statistic = find(statistics, "", key->name);
    uint64_t plus = 0, minus = 0;
    if ((statistic && !statistic->is_derived) || !add_term(statistics, key->plus[0], &plus) ||
        (key->minus && !add_term(statistics, key->minus, &minus)))
        return;
    for (size_t i = 1; i < MOST_TERMS && key->plus[i]; i++) {
        if (!add_term(statistics, key->plus[i], &plus) && !strchr(key->plus[i], '*'))
            return;
    }

    if (!(statistic = set(statistics, "", key->name, (int64_t)(plus - minus))))
        return;
    statistic->is_derived = true;
    const struct statistic *floor = key->at_least ? find(statistics, "", key->at_least) : NULL;
    if (floor && statistic->step < floor->step)
        statistic->step = floor->step;
}

int ruby_ruinous_events(uint32_t events)
{
    return events & ~ALL_EVENTS ? 0 : __builtin_popcount(events & RUINOUS_EVENTS);
}

/* These are levels, not counts, so that they outlast a reset and reach forked workers. */
static void add_lasting_faults(struct statistics *statistics, uint32_t traced_events)
{
    const char *exhausted_key = statistics->ruby.jit->exhausted_key;
    int64_t bytes = ruby_statistics_value(statistics, "total_mem_bytes");
    const struct statistic *failures = find(statistics, "", exhausted_key);
    if (failures) {
        if (!statistics->exhausted_bytes && failures->step && bytes >= LEAST_EXHAUSTED_BYTES &&
            !ruby_statistics_value(statistics, "iseq_too_long"))
            statistics->exhausted_bytes = bytes;
        set(statistics, "", "exhausted_mem_bytes", statistics->exhausted_bytes);
    }
    set(statistics, "", "traced_event_kinds", ruby_ruinous_events(traced_events));
}

/* Of several opcodes that can take an interrupt, the one that exits least has no other cause. */
static struct statistic *interrupted_opcode(const struct statistics *statistics,
                                            const struct interrupt *interrupt)
{
    struct statistic *rarest = NULL;
    for (struct statistic *each = statistics->first; each; each = each->next) {
        if (each->step && (!rarest || each->step < rarest->step) &&
            (fits(each, interrupt->opcodes[0]) || fits(each, interrupt->opcodes[1])))
            rarest = each;
    }
    return rarest;
}

/* A sample interrupts the program, and compiled code leaves it to the interpreter to see why. */
static void leave_out_own_exits(struct statistics *statistics, unsigned most)
{
    int64_t count = ruby_statistics_value(statistics, "jittop_exit_count");
    for (const struct interrupt *kind = statistics->ruby.jit->interrupts; kind->reason; kind++) {
        struct statistic *reason = find(statistics, "", kind->reason);
        for (unsigned i = 0; reason && reason->step && i < most; i++, reason->step--, count++) {
            struct statistic *opcode = interrupted_opcode(statistics, kind);
            if (opcode)
                opcode->step--;
        }
    }
    if (ruby_statistics_has(statistics, statistics->ruby.jit->stats_key))
        set(statistics, "", "jittop_exit_count", count);
}

void ruby_statistics_end(struct statistics *statistics, uint32_t traced_events, unsigned own_exits)
{
    for (const struct derived_key *key = statistics->ruby.jit->derived; key->name; key++)
        derive(statistics, key);
    add_lasting_faults(statistics, traced_events);
    leave_out_own_exits(statistics, own_exits);

    for (struct statistic *each = statistics->first; each; each = each->next) {
        each->growth += each->step;
        if (!each->cells.count && (each->step || !each->is_known))
            each->cells = ruby_cells_for(&statistics->ruby, each->group[0] ? each->group : NULL,
                                         each->key, each->step > 0);
        each->is_known = true;
    }
}

void ruby_statistics_discard(struct statistics *statistics)
{
    for (struct statistic *each = statistics->first; each; each = each->next)
        each->growth = 0;
}

void ruby_statistics_publish(struct statistics *statistics, uint64_t taken)
{
    if (!statistics->ruby.jit)
        return;
    for (struct statistic *each = statistics->first; each; each = each->next) {
        for (size_t i = 0; i < each->cells.count; i++) {
            if (each->cells.is_level)
                jittop_set(each->cells.items[i], each->value);
            else
                jittop_add(each->cells.items[i], each->growth);
        }
        each->growth = 0;
    }
    for (const struct coverage *each = statistics->ruby.jit->coverage; each->table; each++) {
        if (ruby_statistics_has(statistics, each->key))
            jittop_complete(each->table, taken);
    }
}

void ruby_statistics_free(struct statistics *statistics)
{
    tdestroy(statistics->tree, free);
}
