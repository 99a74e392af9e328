#include "tui/reports/diff/diff_document.h"

#include "tui/model/sums/sum.h"
#include "tui/reports/diff/shift_parts.h"
#include "tui/reports/documents/answer.h"
#include "tui/reports/documents/sheet.h"
#include "tui/reports/documents/summary.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LINES = 25, MOST_SHIFTED = 10, LINES_BESIDE_CHECK = 5, LINES_OF_DETAIL = 3 };
enum diff_field { DIFF_ROW, DIFF_BEFORE, DIFF_AFTER, DIFF_CHANGE, DIFF_PERCENT, DIFF_VERB };

/* A line of a grid is about one value of a row. */
struct diff_line {
    const struct change *change;
    size_t value;
};

static const char *signed_cell(char room[CELL_ROOM], struct quantity quantity, bool is_positive)
{
    snprintf(room, CELL_ROOM, "%s%s", is_positive && quantity.form != QUANTITY_ABSENT ? "+" : "",
             format_quantity(quantity, false).text);
    return room;
}

/* It names only the labels that the row was matched by. */
static const char *row_cell_text(const struct diff_line *line, char room[CELL_ROOM])
{
    const struct change *change = line->change;
    const struct table *table = change->table;
    uint32_t labels[COLUMN_LIMIT];
    struct row matched = {.labels = row_key(table, change->row, change->labels, labels),
                          .label_count = change->row->label_count};
    /* A function that is named by its place needs no file beside it. */
    const char *function =
                   row_label(change->process, &matched, (size_t)table_label(table, "function")),
               *file = row_label(change->process, &matched, (size_t)table->file_label);
    if (function && file && strstr(function, path_next_ending(file, NULL)) &&
        !row_label_id(&matched, (size_t)table->line_label))
        labels[table->file_label] = 0;
    char *phrase = row_phrase(change->process, table, &matched);
    const char *tier = table->description->what ? row_label(change->process, &matched,
                                                            (size_t)table_label(table, "tier"))
                                                : NULL;
    bool names_value =
        line->value > 0 || (table_has(table, TRAIT_OWN_COLUMNS) && change->value_count > 1);
    snprintf(room, CELL_ROOM, "%s%s%s%s%s", phrase, tier ? " in " : "", tier ? tier : "",
             names_value ? ": " : "", names_value ? table->shape.values[line->value].name : "");
    free(phrase);
    return room;
}

static const char *cell_text(const struct grid *grid, size_t index, int field, char room[CELL_ROOM])
{
    const struct diff_line *line = (const struct diff_line *)grid->data + index;
    const struct change *change = line->change;
    const wide *values = change->values[line->value];
    enum unit unit = line->value ? table_unit(change->process, change->table, line->value)
                                 : row_unit(change->process, change->table, change->row);
    wide difference = values[AFTER] - values[BEFORE];
    switch (field) {
    case DIFF_ROW:
        return row_cell_text(line, room);
    case DIFF_CHANGE:
        return signed_cell(room, quantity_whole(difference, unit), difference > 0);
    case DIFF_PERCENT:
        return signed_cell(room, quantity_real(relative_change(values), UNIT_PERCENT),
                           difference > 0);
    case DIFF_VERB:
        return change_verb(change, line->value);
    default:
        return cell_of_quantity(room, quantity_whole(values[field - DIFF_BEFORE], unit), false);
    }
}

static void write_section(const struct document *document, const struct change *changes,
                          size_t count, size_t limit)
{
    VECTOR(struct diff_line) lines = {0};
    for (const struct change *change = changes; change < changes + count; change++)
        for (size_t value = 0; value < change->value_count; value++)
            if (change->values[value][BEFORE] != change->values[value][AFTER])
                PUSH(lines) = (struct diff_line){change, value};
    struct grid grid = {.line_count = lines.count, .text = cell_text, .data = lines.items};
    const char *titles[] = {
        changes->table->description->title, "before", "after", "change", "by", ""};
    for (int field = 0; field < (int)COUNT_OF(titles); field++)
        grid_add(&grid, titles[field],
                 field == DIFF_ROW || field == DIFF_VERB ? LOOK_TEXT : LOOK_NUMBER, field, 0);
    document_table(document, titles[0], &grid, limit, NULL);
    free(lines.items);
}

/* Beside a verdict, a format without room shows only the top of the headline tables. Without one,
 * it still keeps a VM's own tables short, lest they push the answer off the screen. */
static void write_changes(const struct document *document, const struct comparison *comparison,
                          size_t limit)
{
    const struct change *changes = comparison->changes.items;
    if (comparison->changes.count == 0)
        document_say(document, TONE_PLAIN, "No row differs.");
    for (size_t first = 0, end = 0; first < comparison->changes.count; first = end) {
        while (end < comparison->changes.count && changes[end].section == changes[first].section)
            end++;
        /* Stacks tell of the same time, and follow a function that has moved. */
        if (changes[first].table->index == TABLE_CPU && comparison->shift.spots.count > 0)
            continue;
        bool is_detail = !document_is_page(document) && !document->report->filter &&
                         !table_has(changes[first].table, TRAIT_HEADLINE | TRAIT_ESSENTIAL);
        if (limit > LINES_BESIDE_CHECK || table_has(changes[first].table, TRAIT_HEADLINE))
            write_section(document, &changes[first], end - first,
                          is_detail ? LINES_OF_DETAIL : limit);
    }
}

static void write_gate(const struct document *document, const struct gate *gate)
{
    char room[CELL_ROOM];
    const struct shape *shape = gate->shape;
    double change = relative_change(gate->totals);
    if (!gate->is_known[BEFORE] || !gate->is_known[AFTER])
        document_say(document, TONE_PLAIN,
                     "%s: not compared, since the %s recording did not collect them", shape->name,
                     gate->is_known[BEFORE] ? "second" : "first");
    else if (gate->is_lower_bound[BEFORE] || gate->is_lower_bound[AFTER])
        document_say(document, TONE_PLAIN, "%s: not compared, since %s only a lower bound",
                     shape->name,
                     !gate->is_lower_bound[AFTER]    ? "the first recording has"
                     : !gate->is_lower_bound[BEFORE] ? "the second recording has"
                                                     : "both recordings have");
    else
        document_say(
            document, TONE_PLAIN, "%s: %s -> %s (%s)", shape->name,
            format_quantity(quantity_whole(gate->totals[BEFORE], shape->values[0].unit), false)
                .text,
            format_quantity(quantity_whole(gate->totals[AFTER], shape->values[0].unit), false).text,
            isinf(change) ? "new"
                          : signed_cell(room, quantity_real(change, UNIT_PERCENT), change > 0));
}

static void write_check(const struct document *document, const struct check *check)
{
    for (size_t i = 0; i < check->regressions.count; i++) {
        const struct regression *regression = &check->regressions.items[i];
        struct callout callout = {CALLOUT_TROUBLE, regression->message,
                                  .advice = regression->advice};
        /* Two symptoms of one line quote it once. */
        if (i == 0 || regression->advice || regression->place.file != regression[-1].place.file ||
            regression->place.line != regression[-1].place.line) {
            callout.place = regression->place;
            callout.grounds = regression->grounds;
        }
        document_callout(document, regression->process, callout);
    }
    fputc('\n', document->out);
    for (size_t i = 0; i < check->remarks.count; i++)
        document_say(document, TONE_NOTE, "%s", check->remarks.items[i]);
}

static const struct process *process_of(struct process_sum *sum, const struct session *session)
{
    process_vector members = session_sampled(session);
    const struct process *process = members.count > 1 ? process_sum_update(sum, &members)
                                    : members.count   ? members.items[0]
                                                      : NULL;
    free(members.items);
    return process;
}

/* The source at hand is taken to be the newer, so the first side neither quotes it nor leads to it.
 */
static void write_side(const struct document *document, const struct process *process,
                       enum side side)
{
    struct report report = *document->report;
    struct document part = *document;
    if (!process)
        return;
    if (!document_is_page(document)) {
        summary_write_time(document, process, side == BEFORE ? "before: " : "after: ");
        return;
    }
    if (side == BEFORE) {
        report.source.read = NULL;
        part.report = &report;
        part.process = NULL;
    }
    document_section(&part, side == BEFORE ? "Before" : "After");
    write_answer(&part, process, SIZE_MAX);
    summary_write_time(&part, process, "");
}

static const char *title_of(const struct check *check)
{
    if (!check)
        return "What changed from the first recording to the second";
    if (check->refusal)
        return "The check cannot judge these recordings";
    return check->regressions.count > 0 ? "The check failed: the second side is worse"
                                        : "The check passed";
}

static void write_totals(const struct document *document, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->gates.count; i++)
        write_gate(document, &comparison->gates.items[i]);
    for (size_t i = 0; i < comparison->findings.count; i++) {
        const struct finding_change *change = &comparison->findings.items[i];
        document_say(document, TONE_PLAIN, "finding %s: %s [%s]", change->verb,
                     change->finding->ended ? change->finding->worst_message
                                            : change->finding->message,
                     change->id);
    }
}

static void write_page(const struct document *document, const struct comparison *comparison,
                       const struct process *const sides[SIDES])
{
    if (comparison->shift.spots.count > 0)
        document_section(document, "Time gained and lost");
    write_shifted_spots(document, &comparison->shift, PAGE_ROWS);
    write_shifted_functions(document, &comparison->shift, PAGE_ROWS);
    write_shifted_flames(document, &comparison->shift);
    for (enum side side = 0; side < SIDES; side++)
        write_side(document, sides[side], side);
    document_section(document, "Changes");
    write_totals(document, comparison);
    write_changes(document, comparison, PAGE_ROWS);
    document->format->source(document);
}

static void write_text(const struct document *document, const struct comparison *comparison,
                       const struct process *const sides[SIDES], size_t limit)
{
    for (enum side side = 0; side < SIDES; side++)
        write_side(document, sides[side], side);
    write_totals(document, comparison);
    write_shifted_spots(document, &comparison->shift, smaller(limit, MOST_SHIFTED));
    if (limit > LINES_BESIDE_CHECK)
        write_shifted_functions(document, &comparison->shift, MOST_SHIFTED);
    write_changes(document, comparison, limit);
}

void diff_write_document(struct document *document, const struct comparison *comparison,
                         const struct check *check)
{
    struct process_sum sums[SIDES] = {0};
    const struct process *const sides[SIDES] = {
        process_of(&sums[BEFORE], comparison->sessions[BEFORE]),
        process_of(&sums[AFTER], comparison->sessions[AFTER])};
    document->format->begin(document, title_of(check));
    document->process = sides[AFTER];
    if (check)
        write_check(document, check);
    if (document_is_page(document))
        write_page(document, comparison, sides);
    else
        write_text(document, comparison, sides,
                   document->report->filter ? MOST_LINES
                   : check                  ? LINES_BESIDE_CHECK
                                            : MOST_SHIFTED);
    document_end(document);
    process_sum_free(&sums[BEFORE]);
    process_sum_free(&sums[AFTER]);
}
