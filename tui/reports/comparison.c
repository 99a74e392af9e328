#include "tui/reports/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Gives equal numbers to equal things of both recordings. */
struct matcher {
    struct texts texts;
    struct map paths; /* from a node and a label's text to the next node */
    struct map changes;
    const char *filter;
};

bool label_is_stable(const struct table *table, size_t label)
{
    return table->labels[label].type != LABEL_ADDRESS &&
           !(table->index == TABLE_EXITS && label == EXIT_ID);
}

static uint32_t step(struct matcher *matcher, uint32_t node, const char *text)
{
    uint32_t id = text ? texts_intern(&matcher->texts, text) : 0,
             next = map_get(&matcher->paths, node, id);
    if (next == NONE)
        map_put(&matcher->paths, node, id, next = (uint32_t)matcher->paths.count);
    return next;
}

static void add_row(struct comparison *comparison, struct matcher *matcher, struct change change,
                    enum side side)
{
    uint32_t node = change.section;
    bool is_wanted = !matcher->filter;
    for (size_t i = 0; i < change.table->label_count; i++) {
        const char *label = row_label(change.process, change.row, i);
        if (label_is_stable(change.table, i))
            node = step(matcher, node, label);
        is_wanted = is_wanted || (label && strcasestr(label, matcher->filter));
    }
    wide value = cell_shown(&change.process->cells.items[change.row->cell]);
    if (!is_wanted || value == 0)
        return;
    uint32_t index = map_get(&matcher->changes, node, 0);
    if (index == NONE) {
        map_put(&matcher->changes, node, 0, index = (uint32_t)comparison->changes.count);
        PUSH(comparison->changes) = change;
    }
    struct change *kept = &comparison->changes.items[index];
    /* High-water marks of several processes do not add up. */
    if (change.row->kind != KIND_PEAK || !kept->exists[side])
        kept->values[side] += value;
    else if (value > kept->values[side])
        kept->values[side] = value;
    kept->exists[side] = true;
}

static void add_process(struct comparison *comparison, struct matcher *matcher,
                        const struct process *process, enum side side)
{
    for (size_t i = 0; i < process->tables.count; i++) {
        const struct table *table = process->tables.items[i];
        uint32_t section = step(matcher, NONE, table->name);
        for (size_t index = 0; index < table->row_count; index++) {
            const struct row *row = &table->rows.items[index];
            if (row->width && row_exists(process, table, row))
                add_row(comparison, matcher,
                        (struct change){
                            .process = process, .table = table, .row = row, .section = section},
                        side);
        }
    }
}

/* An empty table is a total of zero, unless the host has said why it could not count. */
static struct gate measure_gate(const struct comparison *comparison, enum builtin index)
{
    struct gate gate = {.table = index};
    for (enum side side = 0; side < SIDES; side++) {
        const struct session *session = comparison->sessions[side];
        for (size_t i = 0; i < session->processes.count; i++) {
            const struct process *process = session->processes.items[i];
            const struct table *table = process->tables.items[index];
            struct sum sum = table_sum(process, table, 0);
            gate.totals[side] += sum.value;
            gate.is_known[side] |=
                sum.is_known || (process->sample_count > 0 && !process_note(process, table->name));
        }
    }
    return gate;
}

static wide magnitude(const struct change *change)
{
    wide difference = change->values[AFTER] - change->values[BEFORE];
    return difference < 0 ? -difference : difference;
}

static int by_section_and_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (magnitude(a) < magnitude(b)) - (magnitude(a) > magnitude(b));
}

bool comparison_mixes_modes(const struct comparison *comparison)
{
    for (size_t i = 0; i < COUNT_OF(comparison->gates); i++)
        if (comparison->gates[i].is_known[BEFORE] != comparison->gates[i].is_known[AFTER])
            return true;
    return false;
}

static bool has_rows(const struct session *session, const char *name)
{
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct table *table = process_table(session->processes.items[i], name);
        if (table && !table_is_empty(session->processes.items[i], table))
            return true;
    }
    return false;
}

/* Against a recording that did not collect a table, all of its rows would seem to come or go. */
static bool is_comparable(const struct comparison *comparison, const struct change *change)
{
    return !comparison_mixes_modes(comparison) ||
           has_rows(comparison->sessions[change->exists[BEFORE] ? AFTER : BEFORE],
                    change->table->name);
}

void comparison_build(struct comparison *comparison, const char *filter)
{
    struct matcher matcher = {.filter = filter};
    step(&matcher, NONE, builtin_shapes[TABLE_CODE].name); /* so that these two come first */
    step(&matcher, NONE, builtin_shapes[TABLE_EXITS].name);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < comparison->sessions[side]->processes.count; i++)
            add_process(comparison, &matcher, comparison->sessions[side]->processes.items[i], side);
    texts_free(&matcher.texts);
    map_free(&matcher.paths);
    map_free(&matcher.changes);
    comparison->gates[0] = measure_gate(comparison, TABLE_CODE);
    comparison->gates[1] = measure_gate(comparison, TABLE_EXITS);

    size_t kept = 0;
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (magnitude(&comparison->changes.items[i]) > 0 &&
            is_comparable(comparison, &comparison->changes.items[i]))
            comparison->changes.items[kept++] = comparison->changes.items[i];
    comparison->changes.count = kept;
    if (kept > 1)
        qsort(comparison->changes.items, kept, sizeof(struct change), by_section_and_size);
}

const char *change_verb(const struct change *change)
{
    if (!change->exists[BEFORE] || !change->exists[AFTER])
        return change->exists[AFTER] ? "came" : "went";
    return change->values[AFTER] > change->values[BEFORE] ? "grew" : "shrank";
}

double relative_change(const wide values[SIDES])
{
    return values[AFTER] == values[BEFORE]
               ? 0
               : (double)(values[AFTER] - values[BEFORE]) / fabs((double)values[BEFORE]);
}

/* Without a division, so that growth of exactly the limit is not over it by a rounding. */
bool gate_is_exceeded(const struct gate *gate, double percent)
{
    const wide *totals = gate->totals;
    return gate->is_known[BEFORE] && gate->is_known[AFTER] &&
           100 * (double)(totals[AFTER] - totals[BEFORE]) > percent * fabs((double)totals[BEFORE]);
}

const struct finding *session_finding(const struct session *session, const char *id)
{
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct findings *findings = &session->processes.items[i]->findings;
        for (size_t j = 0; j < findings->episodes.count; j++)
            if (strcmp(findings->rules.items[findings->episodes.items[j].rule].id, id) == 0)
                return &findings->episodes.items[j];
    }
    return NULL;
}
