/* Says what keeps code from being compiled well: a flag, a full cache, or the method itself. */
#ifndef HOTSPOT_LIMITS_H
#define HOTSPOT_LIMITS_H

#include "agent/adapters/hotspot/objects/steps.h"

enum {
    FLAG_TEXT_SIZE = 160,
    HUGE_METHOD = 8000 /* bytes of bytecode; no flag of a product build changes it */
};

/* What a flag does to the compilers. */
enum effect {
    EFFECT_NO_COMPILER,
    EFFECT_CACHE_FULL,
    EFFECT_NO_C2,
    EFFECT_LATE,
    EFFECT_WEAKENED,
    EFFECTS
};

/* Why a method cannot get to C2. */
enum verdict { VERDICT_TOO_LARGE, VERDICT_EXCLUDED, VERDICT_GIVEN_UP, VERDICT_C1_ONLY, VERDICTS };

/* The most that C2 inlines. */
struct inline_limits {
    uint32_t bytecode, hot_bytecode, code, depth;
};

struct limits {
    const struct code_index *index;
    bool is_in_force[EFFECTS];
    char flags[EFFECTS][FLAG_TEXT_SIZE]; /* one that has each effect */
    char exclusion[FLAG_TEXT_SIZE];      /* the flag that excludes some methods, or "" */
    char commands[2048]; /* each value of -XX:CompileCommand with a NUL, and then another NUL */
    struct inline_limits most_inlined;
    bool has_type_cache; /* A class remembers the last interface that it was checked for. */
    uint64_t times_full, full_at;
};

void hotspot_limits_open(struct limits *limits, const struct code_index *index);
void hotspot_limits_poll(struct limits *limits);

/* Gives the labels that the table has for an effect, joined by "|". */
const char *hotspot_effect_names(enum effect effect);

/* Gives the verdict on a method that was found running below C2 and lists it, or gives VERDICTS. */
enum verdict hotspot_limits_examine(const struct limits *limits, const struct method *method);

/* Gives the value of -XX:CompileCommand that keeps a method from being inlined, or NULL. */
const char *hotspot_command_against(const struct limits *limits, const struct method *method);

/* Says whether the method waits for a compiler or is being compiled, or that is not known. */
bool hotspot_is_queued(const struct jvm *jvm, const struct method *method);

#endif
