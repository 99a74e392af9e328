#include "tui/reports/diff/comparison.h"

#include "tui/base/tuples.h"
#include "tui/model/sums/own_part.h"
#include "tui/reports/diff/file_matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What is known of the tables of one name. */
struct section {
    label_set unknown_labels; /* to the agent of either side */
    bool has_rows[SIDES];
    bool is_lower_bound; /* on either side */
};

/* Gives equal numbers to equal things of both recordings. */
struct matcher {
    struct comparison *comparison;
    const char *filter;
    struct texts texts, table_names;
    VECTOR(struct section) sections; /* by the text of a table's name */
    struct file_matching files;
    struct tuples keys; /* a section and its labels; their numbers are those of the changes */
};

/* One process of one side. */
struct member {
    const struct process *process;
    enum side side;
    bool has_parent;
};

static uint32_t section_of(struct matcher *matcher, const struct table *table)
{
    uint32_t section = texts_intern(&matcher->table_names, table->shape.name);
    EXTEND(matcher->sections, section + 1U);
    return section;
}

/* Sampled rows are too fine to repeat from run to run, so they are compared as they are grouped. */
static label_set compared_labels(const struct table *table)
{
    const struct description *description = table->description;
    if (table_has(table, TRAIT_SAMPLED) && description->groupings[0])
        return description->groupings[0] | description->fallback;
    return ~description->unstable;
}

static uint32_t label_number(struct matcher *matcher, const struct change *change, size_t index)
{
    const char *label = row_label(change->process, change->row, index),
               *file = row_label(change->process, change->row, (size_t)change->table->file_label);
    if (!label || !(change->labels & LABEL(index)))
        return 0;
    if (label == file)
        return texts_intern(&matcher->texts, file_matching_get(&matcher->files, file));
    if (!file || !(change->labels & LABEL(change->table->file_label)))
        return texts_intern(&matcher->texts, label);
    char *plain = label_without_folders(label, file);
    uint32_t number = texts_intern(&matcher->texts, plain);
    free(plain);
    return number;
}

static struct change *change_for(struct matcher *matcher, struct change change)
{
    struct comparison *comparison = matcher->comparison;
    uint32_t key[1 + COLUMN_LIMIT] = {change.section};
    for (size_t i = 0; i < change.table->label_count; i++)
        key[1 + i] = label_number(matcher, &change, i);
    uint32_t number = tuples_intern(&matcher->keys, key);
    if (number == comparison->changes.count) {
        size_t size = change.table->value_count * sizeof *change.values;
        change.value_count = change.table->value_count;
        change.values = memset(arena_allocate(&comparison->arena, size), 0, size);
        PUSH(comparison->changes) = change;
    }
    return &comparison->changes.items[number];
}

static bool passes_filter(const struct matcher *matcher, const struct process *process,
                          const struct row *row)
{
    for (size_t i = 0; matcher->filter && i < row->label_count; i++)
        if (row->labels[i] && strcasestr(row_label(process, row, i), matcher->filter))
            return true;
    return !matcher->filter;
}

static wide value_of(const struct member *member, const struct table *table, const struct row *row,
                     size_t column)
{
    const struct cell *cell = row_cell(member->process, table, row, column);
    return cell ? cell_own_part(member->process, cell, member->has_parent, true) : 0;
}

static void add_row(struct matcher *matcher, const struct member *member, struct change seen)
{
    wide values[COLUMN_LIMIT];
    bool is_zero = true;
    for (size_t i = 0; i < seen.row->width; i++)
        is_zero &= (values[i] = value_of(member, seen.table, seen.row, i)) == 0;
    if (is_zero || !passes_filter(matcher, seen.process, seen.row))
        return;
    struct change *change = change_for(matcher, seen);
    for (size_t i = 0; i < smaller(seen.row->width, change->value_count); i++) {
        wide *kept = &change->values[i][member->side];
        /* High-water marks of several processes do not add up. */
        if (seen.process->cells.items[seen.row->cell + i].kind != KIND_PEAK ||
            !change->exists[member->side])
            *kept += values[i];
        else if (values[i] > *kept)
            *kept = values[i];
    }
    change->exists[member->side] = true;
    if (seen.table->value_count == change->value_count) {
        change->process = seen.process;
        change->table = seen.table;
        change->row = seen.row;
    }
}

static struct gate *gate_for(struct comparison *comparison, const struct table *table)
{
    for (size_t i = 0; table_has(table, TRAIT_GATED) && i < comparison->gates.count; i++)
        if (comparison->gates.items[i].shape == &builtin_shapes[table->index])
            return &comparison->gates.items[i];
    return NULL;
}

static void add_table(struct matcher *matcher, const struct member *member,
                      const struct table *table)
{
    const struct process *process = member->process;
    uint32_t section = section_of(matcher, table);
    label_set labels = compared_labels(table) & ~matcher->sections.items[section].unknown_labels;
    struct gate *gate = gate_for(matcher->comparison, table);
    for (const struct row *row = table->rows.items;
         table->row_count && row < table->rows.items + table->row_count; row++) {
        if (!row->width || !row_exists(process, table, row))
            continue;
        add_row(matcher, member, (struct change){process, table, row, labels, .section = section});
        if (gate)
            gate->totals[member->side] += value_of(member, table, row, 0);
    }
    /* An empty table is a total of zero, unless the host has said why it could not count. */
    if (gate)
        gate->is_known[member->side] |=
            table_sum(process, table, 0).is_known ||
            (process->transport.sources[SOURCE_AGENT].sample_count > 0 &&
             !process_note(process, table->shape.name));
}

static void survey_table(struct matcher *matcher, const struct member *member,
                         const struct table *table)
{
    uint32_t index = section_of(matcher, table);
    struct section *section = &matcher->sections.items[index];
    struct gate *gate = gate_for(matcher->comparison, table);
    section->is_lower_bound |= table->is_lower_bound;
    if (gate)
        gate->is_lower_bound[member->side] |= table->is_lower_bound;
    if (table_is_empty(member->process, table))
        return;
    section->unknown_labels |= table->unknown_labels;
    section->has_rows[member->side] = true;
}

static void visit_tables(struct matcher *matcher, enum side side,
                         void (*visit)(struct matcher *, const struct member *,
                                       const struct table *))
{
    const struct session *session = matcher->comparison->sessions[side];
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        struct member member = {process, side,
                                process->inherited.count > 0 && session_parent(session, process)};
        for (size_t j = 0; j < process->tables.count; j++)
            if (!table_has(process->tables.items[j], TRAIT_RAW))
                visit(matcher, &member, process->tables.items[j]);
    }
}

static wide magnitude(const struct change *change, size_t value)
{
    wide difference = change->values[value][AFTER] - change->values[value][BEFORE];
    return difference < 0 ? -difference : difference;
}

size_t change_first_value(const struct change *change)
{
    size_t value = 0;
    while (value < change->value_count && magnitude(change, value) == 0)
        value++;
    return value;
}

static int by_table_and_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->section != b->section) {
        int order = a->table->description->rank - b->table->description->rank;
        return order ? order : a->section < b->section ? -1 : 1;
    }
    for (size_t i = 0; i < smaller(a->value_count, b->value_count); i++)
        if (magnitude(a, i) != magnitude(b, i))
            return magnitude(a, i) < magnitude(b, i) ? 1 : -1;
    return 0;
}

bool comparison_mixes_modes(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->gates.count; i++)
        if (comparison->gates.items[i].is_known[BEFORE] !=
            comparison->gates.items[i].is_known[AFTER])
            return true;
    return false;
}

/* Against a recording that did not collect a table, all of its rows would seem to come or go. */
static bool is_comparable(const struct matcher *matcher, const struct change *change)
{
    if (matcher->sections.items[change->section].is_lower_bound)
        return false;
    const bool *has_rows = matcher->sections.items[change->section].has_rows;
    return (has_rows[BEFORE] && has_rows[AFTER]) || !(comparison_mixes_modes(matcher->comparison) ||
                                                      table_has(change->table, TRAIT_SAMPLED));
}

static void compare_findings(struct comparison *comparison, enum side side)
{
    const struct session *session = comparison->sessions[side];
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        for (size_t j = 0; j < process->findings.episodes.count; j++) {
            const struct finding *finding = &process->findings.episodes.items[j];
            const char *id = process->findings.rules.items[finding->rule].id;
            if (session_finding(session, id) == finding &&
                !session_finding(comparison->sessions[!side], id))
                PUSH(comparison->findings) =
                    (struct finding_change){process, finding, id, side == AFTER ? "came" : "went"};
        }
    }
}

void comparison_build(struct comparison *comparison, const char *filter)
{
    struct matcher matcher = {comparison, filter, .keys.length = 1 + COLUMN_LIMIT};
    for (size_t i = 0; i < BUILTINS; i++)
        if (builtin_descriptions[i].traits & TRAIT_GATED)
            PUSH(comparison->gates) = (struct gate){.shape = &builtin_shapes[i]};
    for (enum side side = 0; side < SIDES; side++)
        visit_tables(&matcher, side, survey_table);
    for (enum side side = 0; side < SIDES; side++) {
        file_matching_take(&matcher.files, comparison->sessions[side]);
        visit_tables(&matcher, side, add_table);
    }

    for (enum side side = 0; side < SIDES && !comparison_mixes_modes(comparison); side++)
        compare_findings(comparison, side);

    const struct weighted_run runs[] = {{comparison->sessions[BEFORE], BEFORE, 1},
                                        {comparison->sessions[AFTER], AFTER, 1}};
    comparison->shift = shift_of(runs, SIDES);

    size_t kept = 0;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change *change = &comparison->changes.items[i];
        if (change_first_value(change) < change->value_count && is_comparable(&matcher, change))
            comparison->changes.items[kept++] = *change;
    }
    comparison->changes.count = kept;
    if (kept > 1)
        qsort(comparison->changes.items, kept, sizeof(struct change), by_table_and_size);
    texts_free(&matcher.texts);
    texts_free(&matcher.table_names);
    free(matcher.sections.items);
    file_matching_free(&matcher.files);
    tuples_free(&matcher.keys);
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->changes.items);
    free(comparison->gates.items);
    free(comparison->findings.items);
    shift_free(&comparison->shift);
    arena_free(&comparison->arena);
}

const char *change_verb(const struct change *change, size_t value)
{
    if (!change->exists[BEFORE] || !change->exists[AFTER])
        return change->exists[AFTER] ? "came" : "went";
    return change->values[value][AFTER] > change->values[value][BEFORE] ? "grew" : "shrank";
}

double relative_change(const value_pair values)
{
    return values[AFTER] == values[BEFORE]
               ? 0
               : (double)(values[AFTER] - values[BEFORE]) / fabs((double)values[BEFORE]);
}

/* This avoids a division, whose rounding could put growth of exactly the limit over it. */
static bool seems_exceeded(const struct gate *gate, double percent)
{
    const wide *totals = gate->totals;
    return gate->is_known[BEFORE] && gate->is_known[AFTER] &&
           100 * (double)(totals[AFTER] - totals[BEFORE]) > percent * fabs((double)totals[BEFORE]);
}

bool gate_is_exceeded(const struct gate *gate, double percent)
{
    return !gate->is_lower_bound[BEFORE] && seems_exceeded(gate, percent);
}

bool gate_is_in_doubt(const struct gate *gate, double percent)
{
    return gate->is_lower_bound[BEFORE] != gate->is_lower_bound[AFTER] &&
           gate->is_lower_bound[BEFORE] == seems_exceeded(gate, percent);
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
