#include "agent/probe/profile/tree.h"

#include "tests/unit/unit.h"

enum { BUDGET = 64 * 1024, DEPTH = 6 };

static const struct function function = {.name = "function", .hash = 1};
static struct stack stack;

/* Stacks differ by the line of their two innermost frames, and share the rest. */
static uint32_t number_of(struct stack_tree *tree, uint32_t line, bool is_whole)
{
    stack_clear(&stack);
    stack.is_whole = is_whole;
    for (uint32_t i = 0; i < DEPTH; i++)
        stack_push(&stack, (struct stack_frame){&function, "tier", .line = i < 2 ? line : 1});
    return stack_tree_number(tree, &stack);
}

static void stacks_share_their_callers_unless_these_are_unknown(void **state)
{
    (void)state;
    struct stack_tree tree = stack_tree_within(BUDGET);
    assert_int_equal(number_of(&tree, 2, true), DEPTH);
    assert_int_equal(number_of(&tree, 3, true), DEPTH + 2);
    assert_int_equal(number_of(&tree, 2, true), DEPTH);
    assert_int_equal(number_of(&tree, 2, false), DEPTH + 2 + 1 + DEPTH);
    assert_false(tree.budget.has_refused);
    stack_tree_close(&tree);
}

static void a_full_tree_stops_growing_for_cold_stacks_and_still_takes_a_hot_one(void **state)
{
    (void)state;
    struct stack_tree tree = stack_tree_within(BUDGET);
    uint32_t line = 2, folded;
    while (line < 2000)
        number_of(&tree, line++, true);
    size_t size = tree.stacks.count;
    for (folded = number_of(&tree, line, true); line < 100000;)
        assert_int_equal(number_of(&tree, ++line, true), folded);
    assert_int_equal(tree.stacks.count, size);
    assert_true(tree.budget.has_refused);

    /* One sample in fifty is of the hot stack. */
    for (int i = 0; i < 2000; i++)
        number_of(&tree, i % 50 ? ++line : UINT32_MAX, true);
    assert_int_equal(number_of(&tree, UINT32_MAX, true), size + 2);
    stack_tree_close(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_share_their_callers_unless_these_are_unknown),
        cmocka_unit_test(a_full_tree_stops_growing_for_cold_stacks_and_still_takes_a_hot_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
