#include "agent/probe/profile/causes.h"

#include "tests/unit/unit.h"

static const struct cause cause = {.id = "slow", .message = "It is slow", .advice = "Mend it."};

static const struct cause *classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    (void)state, (void)sample, (void)stack;
    return &cause;
}

static void explain(void *sentence, const struct sample *sample, const struct stack *stack,
                    const struct cause *explained, struct evidence *evidence)
{
    (void)sample, (void)stack, (void)explained;
    if (sentence)
        evidence_add(evidence, "%s", (const char *)sentence);
}

/* Takes enough samples for their place to be explained again. */
static void sample_with(struct causes *causes, char *sentence)
{
    static const struct vm_reader reader = {.classify = classify, .explain = explain};
    static const struct stack stack;
    for (int i = 0; i < 2000; i++)
        causes_classify(causes, &reader, sentence, &(struct sample){0}, &stack);
}

static uint64_t is_current(const struct causes *causes, const char *sentence)
{
    uint64_t **cell = address_map_find(&causes->rows, hash_text(hash_text(0, cause.id), sentence));
    assert_non_null(cell);
    return **cell;
}

static void a_sentence_stands_until_another_replaces_it(void **state)
{
    (void)state;
    char first[] = "It has met 2 classes.", second[] = "It has met 3 classes.";
    struct causes causes = causes_open();
    sample_with(&causes, first);
    sample_with(&causes, NULL);
    assert_true(is_current(&causes, first));
    sample_with(&causes, second);
    assert_false(is_current(&causes, first));
    assert_true(is_current(&causes, second));
    causes_close(&causes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sentence_stands_until_another_replaces_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
