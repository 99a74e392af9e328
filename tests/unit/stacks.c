/* Queries on random stacks, against the plain way of counting one sample after another. */
#include "tests/unit/unit.h"
#include "tui/query/stacks/breakdown.h"
#include "tui/query/stacks/flame.h"
#include "tui/query/stacks/hot_spots.h"

#include <stdio.h>

enum { FUNCTIONS = 9, LINES = 3, SAMPLES = 200, DEEPEST = 8, ROUNDS = 20 };

/* Few functions make for much recursion. Every third one is own code. */
struct sample_set {
    struct process *process;
    uint32_t functions[SAMPLES][DEEPEST], lines[SAMPLES][DEEPEST]; /* from the root */
    size_t depths[SAMPLES];
};

static bool is_own(uint32_t function)
{
    return function % 3 == 0;
}

static void add_functions(struct process *process)
{
    for (uint32_t i = 1; i <= FUNCTIONS; i++) {
        char name[16], file[16];
        snprintf(name, sizeof name, "f%u", i);
        snprintf(file, sizeof file, "%u.js", i);
        struct function function = {name, file,
                                    is_own(i)    ? NULL
                                    : i % 3 == 1 ? "one"
                                                 : "two",
                                    .kind = is_own(i) ? FUNCTION_OWN : FUNCTION_LIBRARY};
        assert_int_equal(process_add_function(process, function), i);
    }
}

static void make_samples(struct sample_set *set, uint64_t seed)
{
    struct process *process = set->process = process_create(1);
    struct table *table = process_add_table(process, &profile_shapes[PROFILE_STACKS], true);
    add_functions(process);
    for (size_t i = 0; i < SAMPLES; i++) {
        uint32_t stack = 0;
        set->depths[i] = 1 + random_below(&seed, DEEPEST);
        for (size_t depth = 0; depth < set->depths[i]; depth++) {
            struct stack_frame frame = {
                .function = set->functions[i][depth] = 1 + random_below(&seed, FUNCTIONS),
                .line = set->lines[i][depth] = 1 + random_below(&seed, LINES)};
            stack = process_add_stack(process, stack, process_add_frame(process, frame));
        }
        process_add_row(process, table, (struct row){.label_count = 1, .width = 1},
                        &(uint32_t){STACK_LABEL | stack});
        process->cells.items[i].value = 1;
    }
    table->row_count = SAMPLES;
}

/* Counts the samples in which `callee` is called by `caller`, or with 0 is there at all. */
static size_t count_calls(const struct sample_set *set, uint32_t caller, uint32_t callee)
{
    size_t count = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        bool has_call = false;
        for (size_t depth = caller != 0; depth < set->depths[i]; depth++)
            has_call |= set->functions[i][depth] == callee &&
                        (!caller || set->functions[i][depth - 1] == caller);
        count += has_call;
    }
    return count;
}

TEST(a_function_and_a_callee_count_each_sample_once)
{
    struct sample_set set;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        make_samples(&set, seed);
        for (uint32_t caller = 0; caller <= FUNCTIONS; caller++) {
            struct breakdown all = breakdown_of(
                set.process, (struct breakdown_query){.division = caller ? BY_CALLEE : BY_FUNCTION,
                                                      .function = caller});
            size_t totals[FUNCTIONS + 1] = {0};
            for (size_t i = 0; i < all.parts.count; i++)
                totals[all.parts.items[i].key] = (size_t)all.parts.items[i].total;
            for (uint32_t function = 1; function <= FUNCTIONS; function++)
                assert_int_equal(totals[function], count_calls(&set, caller, function));
            breakdown_free(&all);
        }
        process_destroy(set.process);
    }
}

static bool passes_through(const struct sample_set *set, size_t sample, const struct flame *flame,
                           const struct flame_box *box, bool is_inverted)
{
    for (; box->depth > 0; box = &flame->boxes.items[box->parent]) {
        if (box->depth > set->depths[sample])
            return false;
        size_t depth = is_inverted ? set->depths[sample] - box->depth : box->depth - 1;
        if (set->functions[sample][depth] != stack_get(set->process, box->stack)->function)
            return false;
    }
    return true;
}

TEST(a_box_is_as_wide_as_the_samples_that_pass_through_it)
{
    struct sample_set set;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        make_samples(&set, seed);
        struct flame flame = flame_of(set.process, &(struct flame_query){.is_inverted = seed & 1});
        size_t covered = 0, frames = 0;
        for (size_t i = 0; i < flame.boxes.count; i++) {
            size_t count = 0;
            for (size_t sample = 0; sample < SAMPLES; sample++)
                count += passes_through(&set, sample, &flame, &flame.boxes.items[i], seed & 1);
            assert_int_equal((size_t)flame.boxes.items[i].time, count);
            covered += i > 0 ? count : 0;
        }
        for (size_t sample = 0; sample < SAMPLES; sample++)
            frames += set.depths[sample];
        assert_int_equal(covered, frames);
        flame_free(&flame);
        process_destroy(set.process);
    }
}

TEST(a_hot_spot_has_the_samples_whose_innermost_own_frame_it_is)
{
    struct sample_set set;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        size_t counts[FUNCTIONS + 1][LINES + 1] = {0}, places = 0;
        make_samples(&set, seed);
        for (size_t i = 0; i < SAMPLES; i++) {
            size_t depth = set.depths[i];
            while (depth > 0 && !is_own(set.functions[i][depth - 1]))
                depth--;
            if (depth > 0)
                places += counts[set.functions[i][depth - 1]][set.lines[i][depth - 1]]++ == 0;
        }
        struct hot_spots spots = hot_spots_of(set.process, SIZE_MAX, NULL);
        assert_int_equal(spots.ranked.count, places);
        for (const struct hot_spot *spot = spots.ranked.items; spot < spots.ranked.items + places;
             spot++) {
            const struct stack_frame *frame = stack_frame(set.process, spot->stack);
            assert_int_equal((size_t)spot->time, counts[frame->function][frame->line]);
            assert_true(spot == spots.ranked.items || spot[-1].time >= spot->time);
        }
        hot_spots_free(&spots);
        process_destroy(set.process);
    }
}

TEST(a_short_name_keeps_the_class_and_the_method)
{
    static const char *const names[][2] = {
        {"java.util.List.add(Object)", "List.add"},
        {"System.Text.Json.JsonSerializer.Read", "JsonSerializer.Read"},
        {"System.Collections.Generic.List..ctor", "List..ctor"},
        {"Shop.Cart.Total", "Shop.Cart.Total"},
        {"Intl.Collator.prototype.compare", "Intl.Collator.prototype.compare"}};
    struct process *process = process_create(1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t number = process_add_function(process, (struct function){.name = names[i][0]});
        assert_string_equal(function_get(process, number)->short_name, names[i][1]);
    }
    process_destroy(process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_and_a_callee_count_each_sample_once),
        cmocka_unit_test(a_short_name_keeps_the_class_and_the_method),
        cmocka_unit_test(a_box_is_as_wide_as_the_samples_that_pass_through_it),
        cmocka_unit_test(a_hot_spot_has_the_samples_whose_innermost_own_frame_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
