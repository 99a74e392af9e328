/* All that differs between YJIT and ZJIT, as data. Every list ends with a zeroed item. */
#ifndef RUBY_JIT_H
#define RUBY_JIT_H

#include <jittop.h>
#include <stdbool.h>

#define RUBY_JIT_IS_OFF                                                                            \
    "The JIT is off. Start Ruby with --yjit, or with \"jittop run --exact\" to see exits too."
#define RUBY_EXITS_NEED_STATS                                                                      \
    "Exits need Ruby's slow stats mode: use \"jittop run --exact -- COMMAND\", or pass "
#define RUBY_WITHOUT_YJIT                                                                          \
    "This Ruby was built without YJIT. Build it with rustc installed to get a JIT."
#define RUBY_STATS_MODE_COST "Stats mode slows tight Ruby 20 times or more. "
#define RUBY_OUR_STATS_MODE RUBY_STATS_MODE_COST "For true times, leave out --exact."

/* Where a key of Ruby's statistics is shown. */
enum shown_as {
    AS_NOTHING,
    AS_COUNTER,
    AS_NANOSECONDS,
    AS_GAUGE,
    AS_BYTES,
    AS_PEAK,
    AS_CODE,
    AS_TIMER,
    AS_TALLY,       /* from here on, a row appears with its first count */
    AS_OPCODE_EXIT, /* only if the `*` stands for an opcode */
    AS_REASON_EXIT  /* a row of "exits", and a tally too */
};

/* The first pattern that fits a key decides. The last of ruby_any_jit fits every key. */
struct key_pattern {
    const char *pattern; /* may hold one `*` */
    enum shown_as as;
    const char *place; /* a tally's table, the reason of an opcode's exits, or an outer timer */
    const char *name;  /* of the row; absent: the key */
    bool shorten;      /* name the row by what the `*` stands for instead */
    int until;         /* the last release that it holds for, as in 304; absent: all */
};

enum { MOST_TERMS = 6 };

/* A key worked out from others, where this Ruby has them all and does not give it itself. */
struct derived_key {
    const char *name;
    const char *plus[MOST_TERMS]; /* a `*` adds up every key that fits, if any does */
    const char *minus;
    const char *at_least; /* a key that it grows no slower than */
};

struct ratio {
    const char *name;
    const char *numerator;
    const char *denominator;
    jittop_unit unit;
    const char *help;
};

struct row_help {
    const char *table;
    const char *name;
    const char *text;
    jittop_unit unit;
};

/* Why a table lacks data when `key` is missing. Of a table's gaps, which stand together,
 * the first that applies is shown. */
struct gap {
    const char *table;
    const char *key;
    const char *text;
    int until; /* as in key_pattern */
};

/* A table that holds all that there is to count wherever Ruby has the key. */
struct coverage {
    const char *table;
    const char *key;
};

/* The keys that count an exit for an interrupt: its reason, and the opcodes that it may be at. */
struct interrupt {
    const char *reason;
    const char *opcodes[2]; /* patterns, as in key_pattern */
};

struct jit {
    const char *name;
    const char *stats_key;     /* Ruby has it only in stats mode. */
    const char *distortion;    /* what stats mode costs, and how to do without it */
    const char *heap_key;      /* the JIT's own allocations, exit locations included */
    const char *exhausted_key; /* above 0 once code memory has run out */
    bool knows_exit_lines;     /* ZJIT samples an exit before it has stored where it is. */
    const struct key_pattern *patterns;
    const struct derived_key *derived;
    const struct interrupt *interrupts;
    const struct ratio *ratios;
    const struct row_help *help;
    const struct gap *gaps;
    const struct coverage *coverage;
    const jittop_rule *rules;
};

extern const struct jit ruby_yjit, ruby_zjit;

/* This holds for both. A JIT's own patterns and help take precedence. */
extern const struct jit ruby_any_jit;

#endif
