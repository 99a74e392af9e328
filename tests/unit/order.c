#include "tui/query/order.h"

#include "tests/unit/unit.h"
#include "tui/query/grouping.h"

#include <stdio.h>
#include <strings.h>

enum { ROWS = 300 };

/* Many ties, values that a double cannot tell apart, and names that begin alike. */
static struct process *random_process(uint64_t *seed)
{
    struct process *process = process_create(1);
    struct table *table = process->tables.items[TABLE_OPCODES];
    for (uint32_t i = 0; i < ROWS; i++) {
        char name[64];
        snprintf(name, sizeof name, "lib/%s/a_long_name_%u",
                 random_below(seed, 2) ? "Core" : "base", random_below(seed, 1000));
        uint32_t *label = arena_allocate(&process->arena, sizeof *label);
        *label = texts_intern(&process->texts, name);
        uint64_t value = random_below(seed, 20) + (random_below(seed, 4) ? 0 : UINT64_C(1) << 63);
        PUSH(process->cells) = (struct cell){.value = value};
        PUSH(table->rows) = (struct row){.labels = label, .cell = i, .label_count = 1, .width = 1};
    }
    table->row_count = ROWS;
    return process;
}

/* The slow and plain way: count the rows that come before. */
static size_t plain_position(const struct process *process, const struct query *query, uint32_t id)
{
    const struct row *rows = process->tables.items[TABLE_OPCODES]->rows.items;
    size_t position = 0;
    for (uint32_t other = 0; other < ROWS; other++) {
        uint64_t theirs = process->cells.items[other].value, ours = process->cells.items[id].value;
        int order = query->sort == FIELD_VALUE ? (theirs < ours) - (theirs > ours)
                                               : strcasecmp(row_label(process, &rows[other], 0),
                                                            row_label(process, &rows[id], 0));
        position += order ? (order < 0) != query->is_inverted : other < id;
    }
    return position;
}

TEST(any_range_of_lines_is_as_in_a_full_sort)
{
    for (uint64_t round = 0, seed = 7; round < 40; round++) {
        struct process *process = random_process(&seed);
        struct query query = query_of_rows(process->tables.items[TABLE_OPCODES]);
        query.sort = round & 1 ? FIELD_VALUE : 0;
        query.is_inverted = round & 2;
        struct result result = {0};
        size_t first = random_below(&seed, ROWS), end = smaller(first + 30, ROWS);
        query_run(&result, process, &query);
        order_range(&result, first, end);
        for (size_t position = first; position < end; position++) {
            uint32_t id = result_line(&result, position)->id;
            assert_int_equal(plain_position(process, &query, id), position);
            assert_int_equal(order_position(&result, id), position);
        }
        result_free(&result);
        process_destroy(process);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_range_of_lines_is_as_in_a_full_sort)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
