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
    }
    for (size_t i = 0; i < check->remarks.count; i++)
        json_put_text(json_object_in(remarks), "text", check->remarks.items[i]);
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
