#include "statistics.h"

#include <search.h>
#include <stdlib.h>

enum motion { GROWING, LEVEL, RANKED };
enum { MOST_CELLS = 3, LONGEST_NAME = 1024 };

struct statistic {
    ID group; /* the key of the inner Hash that holds this one, or 0 */
    ID key;
    enum motion motion;
    bool is_known;
    int64_t value;
    uint64_t growth;
    uint64_t *cells[MOST_CELLS];
    size_t cell_count;
    struct statistic *next;
};

struct walk {
    struct statistics *statistics;
    const struct jit *jit;
    VALUE opcodes;
    ID group;
};

static void attach(struct statistic *statistic, enum motion motion, uint64_t *cell)
{
    statistic->motion = motion;
    statistic->cells[statistic->cell_count++] = cell;
}

static void attach_exit(struct statistic *statistic, const char *opcode, const char *reason)
{
    jittop_exit_site site = {.opcode = opcode, .reason = reason};
    attach(statistic, GROWING, jittop_exit_counter(&site));
}

static void attach_shown(struct statistic *statistic, const struct key_pattern *fit,
                         const char *name)
{
    switch (fit->as) {
    case AS_COUNTER:
    case AS_NANOSECONDS:
        attach(statistic, GROWING, jittop_counter(name));
        break;
    case AS_GAUGE:
    case AS_BYTES:
        attach(statistic, LEVEL, jittop_gauge(name));
        break;
    case AS_PEAK:
        attach(statistic, LEVEL, jittop_peak(name));
        break;
    case AS_CODE:
        attach(statistic, LEVEL, jittop_code_gauge(name));
        break;
    case AS_TIMER:
        attach(statistic, GROWING, jittop_timer(name, NULL));
        break;
    case AS_TALLY:
        attach(statistic, GROWING, jittop_tally(fit->place, name));
        break;
    case AS_OPCODE_EXIT:
        attach_exit(statistic, name, fit->place);
        break;
    case AS_REASON_EXIT:
        attach_exit(statistic, NULL, name);
        attach(statistic, GROWING, jittop_tally(fit->place, name));
        break;
    }
}

/* Most of the hundreds of opcodes and reasons never occur, so each gets its row when it does. */
static void find_cells(struct statistic *statistic, const struct walk *walk)
{
    const char *key = rb_id2name(statistic->key);
    if (statistic->group) {
        attach(statistic, RANKED, jittop_ranking(rb_id2name(statistic->group), key));
        return;
    }

    char name[LONGEST_NAME];
    const struct key_pattern *fit = jit_classify(walk->jit, walk->opcodes, key, name, sizeof name);
    bool is_operand = jit_divides(walk->jit, key);
    if (fit->as >= AS_TALLY && !statistic->value && !is_operand)
        return;
    attach_shown(statistic, fit, name);
    if (fit->as != AS_COUNTER && is_operand)
        attach(statistic, GROWING, jittop_counter(key));
    if (fit->as == AS_BYTES || fit->as == AS_NANOSECONDS) {
        jittop_describe("counters", name, fit->as == AS_BYTES ? JITTOP_BYTES : JITTOP_NANOSECONDS,
                        NULL);
    }
}

static int compare_keys(const void *left, const void *right)
{
    const struct statistic *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

/* NULL without memory. The next sample tries again, and then has the whole count. */
static struct statistic *statistic_for(const struct walk *walk, ID key)
{
    struct statistics *statistics = walk->statistics;
    struct statistic wanted = {.group = walk->group, .key = key, .next = statistics->first};
    struct statistic **found = tfind(&wanted, &statistics->tree, compare_keys);
    if (found)
        return *found;

    struct statistic *statistic = malloc(sizeof *statistic);
    if (!statistic)
        return NULL;
    *statistic = wanted;
    if (!tsearch(statistic, &statistics->tree, compare_keys)) {
        free(statistic);
        return NULL;
    }
    statistics->first = statistic;
    return statistic;
}

static void absorb_number(const struct walk *walk, ID key, int64_t number)
{
    struct statistic *statistic = statistic_for(walk, key);
    if (!statistic)
        return;
    if (number > statistic->value)
        statistic->growth += (uint64_t)(number - statistic->value);
    statistic->value = number;
    if (!statistic->cell_count && (number || !statistic->is_known))
        find_cells(statistic, walk);
    statistic->is_known = true;
}

/* Floats are left out: they are ratios over the whole run, and viewers work out better ones. */
static int absorb_pair(VALUE key, VALUE value, VALUE data)
{
    const struct walk *walk = (const struct walk *)data;
    if (!ruby_is(key, rb_cSymbol))
        return RUBY_CONTINUE;

    if (ruby_is(value, rb_cInteger)) {
        absorb_number(walk, rb_sym2id(key), rb_num2ll(value));
    } else if (ruby_is(value, rb_cHash) && !walk->group) {
        struct walk inner = *walk;
        inner.group = rb_sym2id(key);
        rb_hash_foreach(value, absorb_pair, (VALUE)&inner);
    }
    return RUBY_CONTINUE;
}

void statistics_absorb(struct statistics *statistics, const struct jit *jit, VALUE opcodes,
                       VALUE stats)
{
    /* Whatever is still among the top few gets its count back. */
    for (struct statistic *statistic = statistics->first; statistic; statistic = statistic->next) {
        if (statistic->motion == RANKED)
            statistic->value = 0;
    }
    struct walk walk = {.statistics = statistics, .jit = jit, .opcodes = opcodes};
    rb_hash_foreach(stats, absorb_pair, (VALUE)&walk);
}

void statistics_discard(struct statistics *statistics)
{
    for (struct statistic *statistic = statistics->first; statistic; statistic = statistic->next)
        statistic->growth = 0;
}

void statistics_publish(struct statistics *statistics)
{
    for (struct statistic *statistic = statistics->first; statistic; statistic = statistic->next) {
        for (size_t i = 0; i < statistic->cell_count; i++) {
            if (statistic->motion == GROWING)
                jittop_add(statistic->cells[i], statistic->growth);
            else
                jittop_set(statistic->cells[i], statistic->value);
        }
        statistic->growth = 0;
    }
}
