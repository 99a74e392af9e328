/* Gives a sample the one known way of being slow that it shows. */
#ifndef RUBY_CAUSES_H
#define RUBY_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "walk.h"

enum ruby_cause {
    NO_CAUSE,

    /* These say why code is interpreted. */
    JIT_IS_OFF,
    JIT_IS_MISSING,
    HIGH_THRESHOLD,
    NOT_COMPILED,
    LONG_CALL,
    UNCOMPILABLE,
    SIDE_EXIT,

    /* These lie in what the code does. */
    CHANGING_CONSTANT,
    DEFINING_METHODS,
    OPEN_STRUCT,
    EVALUATING,
    THROWING,
    BUILDING_REGEXPS,
    WIDE_TEXT,
    GENERIC_CALLS,
    GENERIC_VARIABLES,
    COLLECTING,
    COMPILING,
    RUBY_CAUSES
};

extern const struct cause ruby_cause_rows[RUBY_CAUSES];

/* What the samples have shown of one iseq. */
struct habits {
    struct instruction uncompilable; /* the first such instruction, or a zeroed one */
    bool reads_constants, has_variables;
    bool is_on_object;     /* The last receiver that a sample showed was a plain object. */
    uint64_t heat, period; /* its recent samples outside compiled code */
};

struct causes {
    struct walker *walker;
    struct cache *habits, *by_symbol;
    uint64_t samples;
    unsigned constants_set; /* samples in a row, each within a second of the last */
    uint64_t constant_set_at;
};

void ruby_causes_open(struct causes *causes, struct walker *walker);

/* These are about the sample that was last walked. The first gives NULL if it has no iseq. */
struct habits *ruby_habits(struct causes *causes);
enum ruby_cause ruby_classify(struct causes *causes, const struct stack *stack);

/* Tells whether it is within Ruby's code for setting a constant. */
bool ruby_sets_constant(struct causes *causes, const struct stack *stack);

/* Tells whether a value is a long String whose characters differ in width. */
bool ruby_is_wide_text(const struct ruby *ruby, uint64_t value);

#endif
