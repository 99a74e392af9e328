#include "tui/model/sessions/session.h"

#include "tests/unit/unit.h"
#include "tui/model/sample.h"
#include "tui/model/sums/sum.h"

#include <stdlib.h>

enum { MASTER = 10, WORKERS = 1000, INHERITED = 500 };

/* Each worker inherits a count from the master, and adds its own number to it. */
static void run_process(struct session *session, uint64_t number)
{
    struct process *process =
        session_open(session, &(struct stream_info){number + 1, MASTER + number, true, false});
    struct source *source = &process->transport.sources[SOURCE_AGENT];
    uint32_t name = texts_intern(&process->texts, number % 2 ? "odd" : "even");
    process->vm = process->command = "vm";
    process->parent = number ? MASTER : 1;
    process->started = (number + 1) * SECOND;
    source->has_hello = true;
    process_add_row(process, process->tables.items[TABLE_OPCODES],
                    (struct row){.label_count = 1, .width = 1}, &name);
    PUSH(source->tables) =
        (struct declared_table){process->tables.items[TABLE_OPCODES], 1, .value_count = 1};
    sample_set_inherited(process, 0, number ? INHERITED : 0);
    sample_add(process, source, 0, INHERITED + number);

    struct buffer out = {0};
    struct reader reader = {.limit = FRAME_LIMIT};
    struct frame frame;
    frame_begin(&out, "sample");
    put_uint(&out, "time", process->started + SECOND);
    put_flag(&out, "last", number > 0);
    frame_end(&out);
    reader_feed(&reader, out.data, out.size);
    assert_true(reader_next(&reader, &frame));
    session_apply(session, &(struct stream_info){.id = number + 1, .pid = MASTER + number}, &frame);
    reader_free(&reader);
    buffer_free(&out);
}

static uint64_t total_of(const struct session *session, double *plotted)
{
    struct process_sum sum = {0};
    process_vector members = session_sampled(session);
    const struct process *process = process_sum_update(&sum, &members);
    const struct table *table = process->tables.items[TABLE_OPCODES];
    uint64_t total = (uint64_t)table_sum(process, table, 0).value;
    *plotted = 0;
    history_trend(&table->history, &(struct trend){0, 2 * WORKERS * SECOND, 1, 1, NULL, plotted});
    process_sum_free(&sum);
    free(members.items);
    return total;
}

TEST(ended_workers_fold_into_one_and_their_sum_stays_the_same)
{
    struct session folded = {.folds_ended = true}, whole = {0};
    double plotted[2];
    for (uint64_t number = 0; number <= WORKERS; number++) {
        run_process(&folded, number);
        run_process(&whole, number);
        if (number == WORKERS / 2)
            session_mark(&folded, true);
    }
    assert_int_equal(whole.processes.count, 1 + WORKERS);
    assert_int_equal(folded.processes.count, 1 + 100);
    assert_int_equal(total_of(&folded, plotted),
                     WORKERS * (WORKERS + 1) / 2 - WORKERS / 2 * (WORKERS / 2 + 1) / 2);
    session_mark(&folded, false);
    assert_int_equal(total_of(&folded, &plotted[0]), INHERITED + WORKERS * (WORKERS + 1) / 2);
    assert_int_equal(total_of(&whole, &plotted[1]), INHERITED + WORKERS * (WORKERS + 1) / 2);
    assert_true(plotted[0] == plotted[1] && plotted[0] > 0);
    session_free(&folded);
    session_free(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ended_workers_fold_into_one_and_their_sum_stays_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
