#include "agent/probe/ledger.h"

#include "tests/unit/unit.h"

#define MS MILLISECOND

static const char *const pools[] = {"main", "worker-*"};

struct books {
    struct profile profile;
    struct ledger ledger;
    uint64_t times[3], ignored;
};

static const char *pool_of(void *data, pid_t tid)
{
    (void)data;
    return pools[tid];
}

static void open_books(struct books *books)
{
    *books = (struct books){.profile = profile_open()};
    books->ledger = ledger_open(&books->profile, 4 * MS);
}

static void close_books(struct books *books)
{
    ledger_close(&books->ledger);
    profile_close(&books->profile);
}

static void sample(struct books *books, pid_t tid, size_t place, unsigned count)
{
    struct cpu_cells cells = {.flat = &books->times[place], .stack = &books->ignored};
    while (count--)
        ledger_add_sample(&books->ledger, (struct ledger_entry){cells, 4 * MS, tid});
}

static void settle(struct books *books, uint64_t main_ms, uint64_t worker_ms, uint64_t system_ms)
{
    ledger_add_time(&books->ledger, pools[0], main_ms * MS);
    ledger_add_time(&books->ledger, pools[1], worker_ms * MS);
    ledger_settle(&books->ledger, system_ms * MS, false, pool_of, NULL);
}

TEST(a_pools_samples_share_its_own_time_however_many_they_are)
{
    struct books books;
    open_books(&books);
    sample(&books, 0, 0, 60);
    sample(&books, 1, 1, 30);
    sample(&books, 1, 2, 10);
    settle(&books, 200, 200, 0);
    assert_memory_equal(books.times, ((uint64_t[]){200 * MS, 150 * MS, 50 * MS}),
                        sizeof books.times);
    close_books(&books);
}

TEST(time_that_lacks_samples_is_unknown_and_inflates_no_name)
{
    struct books books;
    open_books(&books);
    sample(&books, 0, 0, 100);
    settle(&books, 4000, 0, 0);
    assert_in_range(books.times[0], 400 * MS, 550 * MS);
    assert_int_equal(books.times[0] + ledger_unknown_time(&books.ledger, pools[0]), 3980 * MS);
    close_books(&books);
}

TEST(time_waits_a_little_for_samples_and_samples_for_time)
{
    struct books books;
    open_books(&books);
    settle(&books, 9, 0, 0);
    sample(&books, 0, 0, 1);
    sample(&books, 1, 1, 8);
    settle(&books, 1, 0, 0);
    settle(&books, 0, 8, 0);
    settle(&books, 0, 24, 0);
    assert_true(books.times[0] == 10 * MS && books.times[1] == 32 * MS && !books.ledger.unknown);
    close_books(&books);
}

TEST(system_time_goes_to_the_pool_whose_samples_lack_it)
{
    struct books books;
    open_books(&books);
    sample(&books, 0, 0, 250);
    sample(&books, 1, 1, 50);
    settle(&books, 1000, 1000, 800);
    assert_true(books.times[0] == 1000 * MS && books.times[1] == 200 * MS && !books.ledger.unknown);
    close_books(&books);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pools_samples_share_its_own_time_however_many_they_are),
        cmocka_unit_test(time_that_lacks_samples_is_unknown_and_inflates_no_name),
        cmocka_unit_test(time_waits_a_little_for_samples_and_samples_for_time),
        cmocka_unit_test(system_time_goes_to_the_pool_whose_samples_lack_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
