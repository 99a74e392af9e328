#include "tui/model/rules/evidence.h"

#include "tui/model/stacks.h"

#include <stdlib.h>
#include <string.h>

enum answer { UNASKED, SELECTED, REJECTED };

struct window evidence_window(struct evidence *evidence, const struct table *table, uint64_t from,
                              uint64_t to)
{
    for (size_t i = 0; i < evidence->windows.count; i++) {
        struct window known = evidence->windows.items[i];
        if (known.table == table && known.from == from && known.to == to)
            return known;
    }
    struct window window = {table, from, to, xcalloc(table->row_count, sizeof(double)), 0};
    history_sum(&table->history, from, to, window.growths);
    for (size_t row = 0; row < table->row_count; row++)
        window.total += table->rows.items[row].within ? 0 : window.growths[row];
    PUSH(evidence->windows) = window;
    return window;
}

void evidence_free(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->windows.count; i++)
        free(evidence->windows.items[i].growths);
    free(evidence->windows.items);
}

bool is_selected(const struct process *process, const struct table *table,
                 struct selector *selector, uint32_t row)
{
    if (!row_exists(process, table, &table->rows.items[row]))
        return false;
    if (!selector->text)
        return true;
    EXTEND(selector->answers, row + 1U);
    uint8_t *answer = &selector->answers.items[row];
    if (*answer == UNASKED) {
        const char *labels[COLUMN_LIMIT];
        for (size_t i = 0; i < COLUMN_LIMIT; i++)
            labels[i] = row_label(process, &table->rows.items[row], i);
        *answer = selector_matches(selector->text, &table->shape, labels) ? SELECTED : REJECTED;
    }
    return *answer == SELECTED;
}

label_set labels_named(const struct table *table, const char *names)
{
    label_set labels = 0;
    for (size_t length; names && *(names += strspn(names, " ,")); names += length) {
        length = strcspn(names, " ,");
        char *name = must(strndup(names, length));
        labels |= table_label(table, name) == NO_LABEL ? 0 : LABEL(table_label(table, name));
        free(name);
    }
    return labels;
}

static uint32_t site_of(const struct process *process, uint32_t stack)
{
    return stack_get(process, stack)->blamed_site;
}

const uint32_t *group_key(const struct process *process, const struct table *table,
                          const struct row *row, label_set labels, uint32_t key[COLUMN_LIMIT])
{
    row_key(table, row, labels, key);
    for (size_t i = 0; labels & table->stack_labels && i < table->label_count; i++)
        key[i] = key[i] & STACK_LABEL ? site_of(process, row_stack(row, i)) : key[i];
    return key;
}

bool share_group(const struct process *process, const struct table *table, uint32_t a, uint32_t b,
                 label_set labels)
{
    uint32_t ours[COLUMN_LIMIT], theirs[COLUMN_LIMIT];
    return memcmp(group_key(process, table, &table->rows.items[a], labels, ours),
                  group_key(process, table, &table->rows.items[b], labels, theirs),
                  table->label_count * sizeof *ours) == 0;
}

struct place_weight {
    double weight;
    uint32_t row;
};

uint32_t heaviest_row(const struct process *process, const struct table *table,
                      const double *weights, double *part)
{
    struct tuples places = {.length = 2};
    VECTOR(struct place_weight) sums = {0};
    struct place_weight best = {0, NONE};
    uint32_t heaviest = NONE;
    double total = 0;
    for (uint32_t i = 0; i < table->row_count; i++) {
        if (!(weights[i] > 0))
            continue;
        const struct row *row = &table->rows.items[i];
        uint32_t place[] = {row_label_id(row, (size_t)table->file_label),
                            row_label_id(row, (size_t)table->line_label)};
        if (table->stack_labels)
            place[0] = site_of(process, row_main_stack(process, table, row));
        total += weights[i];
        heaviest = heaviest == NONE || weights[i] > weights[heaviest] ? i : heaviest;
        if (!place[0])
            continue;
        uint32_t number = tuples_intern(&places, place);
        EXTEND(sums, number + 1U);
        struct place_weight *sum = &sums.items[number];
        sum->row = sum->weight == 0 || weights[i] > weights[sum->row] ? i : sum->row;
        sum->weight += weights[i];
        best = sum->weight > best.weight ? *sum : best;
    }
    tuples_free(&places);
    free(sums.items);
    *part = best.row == NONE ? 0 : best.weight / total;
    return best.row == NONE ? heaviest : best.row;
}
