#include "tui/reports/diff/diff_json.h"

#include "tui/reports/json_parts.h"

#include <stdlib.h>

static json_object *with_values(json_object *object, const value_pair values)
{
    json_put_whole(object, "before", values[BEFORE]);
    json_put_whole(object, "after", values[AFTER]);
    json_put_whole(object, "change", values[AFTER] - values[BEFORE]);
    json_put_real(object, "percent", 100 * relative_change(values));
    return object;
}

static void put_line(json_object *object, const struct process *process, uint32_t stack)
{
    json_put_place(object, stack_function(process, stack)->name, stack_place(process, stack));
}

static void put_via(json_object *object, const struct process *process, const struct via *via)
{
    json_object *callers = json_array_under(object, "via");
    for (size_t i = 0; i < via->count; i++)
        put_line(json_object_in(callers), process, via->stacks[i]);
}

static void put_check(json_object *head, const struct check *check)
{
    json_object *object = json_object_under(head, "check"),
                *regressions = json_array_under(object, "regressions"),
                *remarks = json_array_under(object, "notes");
    json_put_flag(object, "passed", !check->refusal && check->regressions.count == 0);
    json_put_text(object, "error", check->refusal);
    for (size_t i = 0; i < check->regressions.count; i++) {
        const struct regression *regression = &check->regressions.items[i];
        json_object *each = json_object_in(regressions);
        json_put_text(each, "kind", regression->kind);
        json_put_text(each, "message", regression->message);
        json_put_text(each, "advice", regression->advice);
        json_put_place(each, regression->function, regression->place);
        put_via(each, regression->process, &regression->grounds.via);
        json_object *evidence = json_array_under(each, "evidence");
        for (size_t j = 0; j < regression->grounds.evidence_count; j++)
            json_object_array_add(evidence,
                                  must(json_object_new_string(regression->grounds.evidence[j])));
    }
    for (size_t i = 0; i < check->remarks.count; i++)
        json_put_text(json_object_in(remarks), "text", check->remarks.items[i]);
}

static json_object *with_tally(json_object *object, const struct tally *tally)
{
    struct sighting seen = tally_latest(tally), before = tally->seen[BEFORE];
    put_line(object, seen.process, seen.stack);
    if (before.process)
        put_line(json_object_under(object, "was"), before.process, before.stack);
    return with_values(object, (value_pair){(wide)tally->times[BEFORE], (wide)tally->times[AFTER]});
}

static void put_shift(json_object *head, const struct shift *shift)
{
    json_object *spots = json_array_under(head, "hot_spots"),
                *functions = json_array_under(head, "functions");
    for (size_t i = 0; i < shift->spots.count && tally_change(&shift->spots.items[i].tally) != 0;
         i++) {
        const struct shifted_spot *spot = &shift->spots.items[i];
        json_object *object = with_tally(json_object_in(spots), &spot->tally);
        struct via via = spot_via(spot);
        if (spot->callee.process)
            json_put_text(object, "calls",
                          stack_function(spot->callee.process, spot->callee.stack)->name);
        put_via(object, spot->call.process, &via);
    }
    for (size_t i = 0; i < shift->functions.count && tally_change(&shift->functions.items[i]) != 0;
         i++)
        with_tally(json_object_in(functions), &shift->functions.items[i]);
}

static json_object *head_of(const struct comparison *comparison, const struct check *check)
{
    json_object *head = must(json_object_new_object());
    json_put_whole(head, "format", 1);
    if (check)
        put_check(head, check);
    json_object *totals = json_object_under(head, "totals"),
                *findings = json_array_under(head, "findings");
    for (size_t i = 0; i < comparison->gates.count; i++) {
        const struct gate *gate = &comparison->gates.items[i];
        if (gate->is_known[BEFORE] && gate->is_known[AFTER] && !gate->is_lower_bound[BEFORE] &&
            !gate->is_lower_bound[AFTER])
            with_values(json_object_under(totals, gate->shape->name), gate->totals);
    }
    for (size_t i = 0; i < comparison->findings.count; i++) {
        const struct finding_change *change = &comparison->findings.items[i];
        json_object *object = json_object_in(findings);
        json_put_text(object, "id", change->id);
        json_put_text(object, "message", change->finding->worst_message);
        json_put_text(object, "status", change->verb);
        json_put_place(object, change->finding->function,
                       (struct place){change->finding->file, change->finding->line});
    }
    put_shift(head, &comparison->shift);
    return head;
}

/* A label whose name is one of our keys gets "label_" in front. */
static void put_labels(json_object *object, const struct change *change)
{
    for (size_t i = 0; i < change->table->label_count; i++) {
        struct label_column column = change->table->shape.labels[i];
        char *other_name = json_object_object_get_ex(object, column.name, NULL)
                               ? xasprintf("label_%s", column.name)
                               : NULL;
        column.name = other_name ? other_name : column.name;
        if (change->labels & LABEL(i))
            json_put_label(object, &column, row_label(change->process, change->row, i));
        free(other_name);
    }
}

static json_object *object_of(const struct change *change)
{
    json_object *object = must(json_object_new_object());
    json_put_text(object, "table", change->table->shape.name);
    json_put_text(object, "status", change_verb(change, change_first_value(change)));
    with_values(object, change->values[0]);
    json_object *values = change->value_count > 1 ? json_object_under(object, "values") : NULL;
    for (size_t i = 0; values && i < change->value_count; i++)
        if (row_cell(change->process, change->table, change->row, i) && i < change->row->width)
            with_values(json_object_under(values, change->table->shape.values[i].name),
                        change->values[i]);
    put_labels(object, change);
    return object;
}

void diff_write_json(const struct comparison *comparison, const struct check *check, FILE *out)
{
    json_emit(out, head_of(comparison, check), true);
    fputs(",\"changes\":[", out);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        fputs(i ? "," : "", out);
        json_emit(out, object_of(&comparison->changes.items[i]), false);
    }
    fputs("]}\n", out);
}
