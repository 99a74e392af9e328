/* jittop diff. */
#include "tui/commands/commands.h"

#include "tui/base/print.h"
#include "tui/model/names.h"
#include "tui/query/grid.h"
#include "tui/reports/comparison.h"
#include "tui/reports/json_parts.h"
#include "tui/sources/player.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 25 };
enum diff_field { DIFF_ROW, DIFF_BEFORE, DIFF_AFTER, DIFF_CHANGE, DIFF_PERCENT, DIFF_VERB };

typedef void finding_visitor(void *data, const char *id, const char *message, const char *verb);

/* Each rule that raised a finding in only one of the recordings. */
static void visit_findings(const struct comparison *comparison, finding_visitor *visit, void *data)
{
    for (enum side side = 0; side < SIDES && !comparison_mixes_modes(comparison); side++) {
        const struct session *session = comparison->sessions[side];
        for (size_t i = 0; i < session->processes.count; i++) {
            const struct findings *findings = &session->processes.items[i]->findings;
            for (size_t j = 0; j < findings->episodes.count; j++) {
                const struct finding *finding = &findings->episodes.items[j];
                const char *id = findings->rules.items[finding->rule].id;
                if (session_finding(session, id) == finding &&
                    !session_finding(comparison->sessions[!side], id))
                    visit(data, id, finding->worst_message, side == AFTER ? "came" : "went");
            }
        }
    }
}

static const char *signed_cell(char room[CELL_ROOM], struct quantity quantity, bool is_positive)
{
    snprintf(room, CELL_ROOM, "%s%s", is_positive && quantity.form != QUANTITY_ABSENT ? "+" : "",
             format_quantity(quantity, false).text);
    return room;
}

/* A line of text is about one value of a row. */
struct diff_line {
    const struct change *change;
    size_t value;
};

static const char *cell_text(const struct grid *grid, size_t index, int field, char room[CELL_ROOM])
{
    const struct diff_line *line = (const struct diff_line *)grid->data + index;
    const struct change *change = line->change;
    const wide *values = change->values[line->value];
    enum unit unit = line->value ? table_unit(change->process, change->table, line->value)
                                 : row_unit(change->process, change->table, change->row);
    wide difference = values[AFTER] - values[BEFORE];
    switch (field) {
    case DIFF_ROW: {
        uint32_t labels[COLUMN_LIMIT];
        struct row matched = {.labels = row_key(change->table, change->row, change->labels, labels),
                              .label_count = change->row->label_count};
        char *phrase = row_phrase(change->process, change->table, &matched);
        const char *tier =
            change->table->description->what
                ? row_label(change->process, &matched, (size_t)table_label(change->table, "tier"))
                : NULL;
        snprintf(room, CELL_ROOM, "%s%s%s%s%s", phrase, tier ? " in " : "", tier ? tier : "",
                 line->value ? ": " : "",
                 line->value ? change->table->shape.values[line->value].name : "");
        free(phrase);
        return room;
    }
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

static void print_finding(void *data, const char *id, const char *message, const char *verb)
{
    print_line(data, "finding %s: %s [%s]", verb, message, id);
}

static void print_text(const struct comparison *comparison)
{
    char room[CELL_ROOM];
    for (const struct gate *gate = comparison->gates.items;
         gate < comparison->gates.items + comparison->gates.count; gate++) {
        const struct shape *shape = gate->shape;
        double change = relative_change(gate->totals);
        if (!gate->is_known[BEFORE] || !gate->is_known[AFTER])
            printf("%s: not compared, since the %s recording did not collect them\n", shape->name,
                   gate->is_known[BEFORE] ? "second" : "first");
        else
            printf(
                "%s: %s -> %s (%s)\n", shape->name,
                format_quantity(quantity_whole(gate->totals[BEFORE], shape->values[0].unit), false)
                    .text,
                format_quantity(quantity_whole(gate->totals[AFTER], shape->values[0].unit), false)
                    .text,
                isinf(change) ? "new"
                              : signed_cell(room, quantity_real(change, UNIT_PERCENT), change > 0));
    }
    visit_findings(comparison, print_finding, stdout);
    if (comparison->changes.count == 0)
        puts("No row differs.");
    for (size_t first = 0, end = 0; first < comparison->changes.count; first = end) {
        struct change *changes = comparison->changes.items;
        while (end < comparison->changes.count && changes[end].section == changes[first].section)
            end++;
        VECTOR(struct diff_line) lines = {0};
        for (size_t i = first; i < end; i++)
            for (size_t value = 0; value < changes[i].value_count; value++)
                if (changes[i].values[value][BEFORE] != changes[i].values[value][AFTER])
                    PUSH(lines) = (struct diff_line){&changes[i], value};
        struct grid grid = {.line_count = lines.count, .text = cell_text, .data = lines.items};
        const char *titles[] = {
            changes[first].table->description->title, "before", "after", "change", "by", ""};
        for (int field = 0; field < (int)COUNT_OF(titles); field++)
            grid_add(&grid, titles[field],
                     field == DIFF_ROW || field == DIFF_VERB ? LOOK_TEXT : LOOK_NUMBER, field, 0);
        putchar('\n');
        grid_print(&grid, MOST_LINES, output_is_ascii(), stdout);
        free(lines.items);
    }
}

static void add_finding(void *array, const char *id, const char *message, const char *verb)
{
    json_object *object = must(json_object_new_object());
    json_put_text(object, "id", id);
    json_put_text(object, "message", message);
    json_put_text(object, "status", verb);
    json_object_array_add(array, object);
}

static json_object *with_values(json_object *object, const wide values[SIDES])
{
    json_put_whole(object, "before", values[BEFORE]);
    json_put_whole(object, "after", values[AFTER]);
    json_put_whole(object, "change", values[AFTER] - values[BEFORE]);
    json_put_real(object, "percent", 100 * relative_change(values));
    return object;
}

static void print_json(const struct comparison *comparison)
{
    json_object *head = must(json_object_new_object()), *totals = must(json_object_new_object()),
                *findings = must(json_object_new_array());
    for (const struct gate *gate = comparison->gates.items;
         gate < comparison->gates.items + comparison->gates.count; gate++)
        if (gate->is_known[BEFORE] && gate->is_known[AFTER])
            json_object_object_add(totals, gate->shape->name,
                                   with_values(must(json_object_new_object()), gate->totals));
    visit_findings(comparison, add_finding, findings);
    json_put_whole(head, "format", 1);
    json_object_object_add(head, "totals", totals);
    json_object_object_add(head, "findings", findings);
    json_emit(stdout, head, true);

    fputs(",\"changes\":[", stdout);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change *change = &comparison->changes.items[i];
        json_object *object = must(json_object_new_object());
        json_put_text(object, "table", change->table->shape.name);
        json_put_text(object, "status", change_verb(change, change_first_value(change)));
        with_values(object, change->values[0]);
        for (size_t label = 0; label < change->table->label_count; label++)
            if (change->labels & LABEL(label))
                json_put_label(object, &change->table->shape.labels[label],
                               row_label(change->process, change->row, label));
        fputs(i ? "," : "", stdout);
        json_emit(stdout, object, false);
    }
    puts("]}");
}

static bool ended_abruptly(const struct process *process)
{
    return process->vm && !process_is_complete(process) && !process->is_cut &&
           !process->was_replaced;
}

static bool was_reset(const struct process *process)
{
    return process->reset_time != 0;
}

/* Why a process's totals may be less than what it did. */
static const struct {
    bool (*applies)(const struct process *process);
    const char *words;
} omissions[] = {
    {ended_abruptly, "ended without a last sample, so its last counts are missing"},
    {was_reset, "reset its counters, so only what came later is compared"},
};

/* Returns whether the second recording has a kind of omission that the first has not. Where both
 * have it, as when workers always end by _exit, they can still be judged. */
static bool tell_omissions(const struct player players[SIDES])
{
    bool omits_more = false;
    for (size_t i = 0; i < COUNT_OF(omissions); i++) {
        size_t counts[SIDES] = {0};
        for (enum side side = 0; side < SIDES; side++) {
            const struct session *session = &players[side].session;
            for (size_t j = 0; j < session->processes.count; j++)
                if (omissions[i].applies(session->processes.items[j]) && counts[side]++ == 0)
                    complain("in %s, process %s %s", players[side].name,
                             format_digits(session->processes.items[j]->pid).text,
                             omissions[i].words);
        }
        omits_more |= counts[BEFORE] == 0 && counts[AFTER] > 0;
    }
    return omits_more;
}

/* A gate that passes must mean something, so it does not pass on less than two whole runs. */
static int check_gates(const struct comparison *comparison, double percent, bool are_whole)
{
    int status = STATUS_OK;
    for (const struct gate *gate = comparison->gates.items;
         gate < comparison->gates.items + comparison->gates.count; gate++) {
        const char *name = gate->shape->name;
        if (gate_is_exceeded(gate, percent)) {
            complain("%s grew from %s to %s, which is over the %g%% allowed", name,
                     format_digits(gate->totals[BEFORE]).text,
                     format_digits(gate->totals[AFTER]).text, percent);
            status = STATUS_EXCEEDED;
        } else if (gate->is_known[BEFORE] != gate->is_known[AFTER] && status == STATUS_OK) {
            complain("only one of the recordings has %s, so --fail-over cannot judge; record both "
                     "in the same mode",
                     name);
            status = STATUS_FAILED;
        }
    }
    if (status == STATUS_OK && !are_whole) {
        complain(
            "--fail-over cannot judge a recording that lacks part of its run; record it again");
        status = STATUS_FAILED;
    }
    return status;
}

static bool load(struct player *player, const char *path, bool *is_whole)
{
    if (!player_load(player, path, is_whole))
        return false;
    for (size_t i = 0; i < player->session.processes.count; i++)
        if (player->session.processes.items[i]->sample_count > 0)
            return true;
    return complain("%s holds no sample, so there is nothing to compare; did an agent appear?",
                    player->name);
}

int command_diff(const struct options *options)
{
    struct player players[SIDES] = {0};
    bool are_whole = true;
    int status = STATUS_FAILED;
    if (load(&players[BEFORE], options->operands[0], &are_whole) &&
        load(&players[AFTER], options->operands[1], &are_whole)) {
        struct comparison comparison = {
            .sessions = {&players[BEFORE].session, &players[AFTER].session}};
        comparison_build(&comparison, options->filter);
        (options->format == FORMAT_JSON ? print_json : print_text)(&comparison);
        if (finish_output(stdout, "standard output")) {
            are_whole &= !tell_omissions(players);
            status = options->given & OPTION_FAIL_OVER
                         ? check_gates(&comparison, options->fail_over, are_whole)
                         : STATUS_OK;
        }
        comparison_free(&comparison);
    }
    player_close(&players[BEFORE]);
    player_close(&players[AFTER]);
    return status;
}
