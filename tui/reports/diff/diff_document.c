#include "tui/reports/diff/diff_document.h"

#include "tui/model/sums/sum.h"
#include "tui/reports/documents/listing.h"
#include "tui/reports/documents/summary.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LINES = 25, LINES_BESIDE_CHECK = 5 };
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
    document->format->table(document, titles[0], &grid, limit);
    free(lines.items);
}

/* Beside a verdict, a format without room shows only the top of the headline tables. */
static void write_changes(const struct document *document, const struct comparison *comparison,
                          bool is_brief)
{
    const struct change *changes = comparison->changes.items;
    if (comparison->changes.count == 0)
        document_say(document, TONE_PLAIN, "No row differs.");
    for (size_t first = 0, end = 0; first < comparison->changes.count; first = end) {
        while (end < comparison->changes.count && changes[end].section == changes[first].section)
            end++;
        if (!is_brief || table_has(changes[first].table, TRAIT_HEADLINE))
            write_section(document, &changes[first], end - first,
                          is_brief ? LINES_BESIDE_CHECK : MOST_LINES);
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
        document_callout(document, regression->process,
                         (struct callout){regression->message, NULL, regression->advice,
                                          .place = regression->place});
    }
    fputc('\n', document->out);
    for (size_t i = 0; i < check->remarks.count; i++)
        document_say(document, TONE_NOTE, "%s", check->remarks.items[i]);
}

static void write_side(const struct document *document, const struct session *session,
                       enum side side)
{
    process_vector members = session_sampled(session);
    struct process_sum sum = {0};
    if (members.count == 0)
        return;
    const struct process *process =
        members.count > 1 ? process_sum_update(&sum, &members) : members.items[0];
    if (!document->format->listing) {
        summary_write_time(document, process, side == BEFORE ? "before: " : "after: ");
    } else {
        document->format->heading(document, side == BEFORE ? "Before" : "After");
        summary_write_time(document, process, "");
        summary_write_findings(document, process, SIZE_MAX);
        if (side == AFTER) /* the source at hand is taken to be the newer */
            write_listings(document, process);
    }
    process_sum_free(&sum);
    free(members.items);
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

void diff_write_document(const struct document *document, const struct comparison *comparison,
                         const struct check *check)
{
    document->format->begin(document, title_of(check));
    if (check)
        write_check(document, check);
    for (enum side side = 0; side < SIDES; side++)
        write_side(document, comparison->sessions[side], side);
    if (document->format->listing)
        document->format->heading(document, "Changes");
    for (size_t i = 0; i < comparison->gates.count; i++)
        write_gate(document, &comparison->gates.items[i]);
    for (size_t i = 0; i < comparison->findings.count; i++) {
        const struct finding_change *change = &comparison->findings.items[i];
        document_say(document, TONE_PLAIN, "finding %s: %s [%s]", change->verb,
                     change->finding->worst_message, change->id);
    }
    write_changes(document, comparison,
                  check && !document->format->listing && !document->report->filter);
    document_end(document);
}
