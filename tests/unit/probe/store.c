#include "agent/probe/kit/store.h"
#include "agent/probe/kit/clock.h"

#include "tests/unit/unit.h"

/* This stands for a target that has one piece of code at one address. */
struct target_code {
    uint64_t id;
    unsigned stamps, fills;
};

enum { ADDRESS = 0x1000 };

static uint64_t now;

uint64_t probe_now(void)
{
    return now;
}

static uint64_t stamp(void *data, uint64_t address)
{
    struct target_code *code = data;
    code->stamps++;
    return address == ADDRESS ? code->id : 0;
}

static bool fill(void *data, uint64_t address, void *value)
{
    struct target_code *code = data;
    (void)address;
    code->fills++;
    *(uint64_t *)value = code->id;
    return true;
}

static const struct cache_type code_type = {sizeof(uint64_t), stamp, fill};

static void an_entry_is_checked_once_a_drain_and_filled_once(void **state)
{
    (void)state;
    struct target_code code = {.id = 7};
    struct store *store = store_open();
    struct cache *cache = cache_open(store, &code_type, &code);
    for (int drain = 0; drain < 3; drain++) {
        store_begin_drain(store);
        for (int sample = 0; sample < 5; sample++)
            assert_int_equal(*(uint64_t *)cache_get(cache, ADDRESS), 7);
    }
    assert_int_equal(code.stamps, 3);
    assert_int_equal(code.fills, 1);
    store_close(store);
}

static void a_sample_from_before_an_address_was_reused_gets_no_name(void **state)
{
    (void)state;
    struct target_code code = {.id = 7};
    struct store *store = store_open();
    struct cache *cache = cache_open(store, &code_type, &code);
    now = 100;
    assert_int_equal(*(uint64_t *)cache_get_at(cache, ADDRESS, 90), 7);

    code.id = 0;
    store_begin_drain(store);
    assert_null(cache_get(cache, ADDRESS));

    code.id = 8;
    now = 200;
    store_begin_drain(store);
    assert_null(cache_get_at(cache, ADDRESS, 199));
    assert_int_equal(*(uint64_t *)cache_get_at(cache, ADDRESS, 200), 8);
    store_close(store);
}

static void a_full_store_refuses_and_is_emptied_for_the_next_drain(void **state)
{
    (void)state;
    struct target_code code = {.id = 7};
    struct store *store = store_open();
    struct cache *cache = cache_open(store, &code_type, &code);
    const uint64_t *before = cache_get(cache, ADDRESS), era = store_era(store);
    size_t megabytes = 0;
    while (store_allocate(store, 1024, 1024))
        assert_true(++megabytes < 32);
    assert_null(store_allocate(store, SIZE_MAX / 2, 4));
    assert_int_equal(*before, 7);

    store_begin_drain(store);
    assert_int_equal(store_era(store), era + 1);
    assert_null(cache_peek(cache, ADDRESS));
    assert_int_equal(*(uint64_t *)cache_get(cache, ADDRESS), 7);
    store_close(store);
}

static void two_functions_of_one_name_stay_two(void **state)
{
    (void)state;
    struct store *store = store_open();
    struct function shop = {.name = "count", .file = "shop/count.lua", .line = 1}, blog = shop,
                    later = shop;
    blog.file = "blog/count.lua";
    later.line = 9;
    assert_ptr_equal(store_function(store, shop), store_function(store, shop));
    assert_ptr_not_equal(store_function(store, shop), store_function(store, blog));
    assert_ptr_not_equal(store_function(store, shop), store_function(store, later));
    assert_null(store_function(store, (struct function){.name = "", .file = "shop/count.lua"}));
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_checked_once_a_drain_and_filled_once),
        cmocka_unit_test(a_sample_from_before_an_address_was_reused_gets_no_name),
        cmocka_unit_test(a_full_store_refuses_and_is_emptied_for_the_next_drain),
        cmocka_unit_test(two_functions_of_one_name_stay_two)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
