/* All that differs between YJIT and ZJIT, as data. Every list ends with a zeroed item. */
#ifndef JIT_H
#define JIT_H

#include <jittop.h>

#include "../ruby_api.h"

/* Where a key of Ruby's statistics is shown. */
enum shown_as {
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

/* The first pattern that fits a key decides. The last of jit_common fits every key. */
struct key_pattern {
    const char *pattern; /* may hold one `*` */
    enum shown_as as;
    const char *place; /* a tally's table, or the reason of an opcode's exits */
    const char *name;  /* of the row; absent: the key */
    bool shorten;      /* name the row by what the `*` stands for instead */
    int until;         /* the last ruby_release() that it holds for; absent: all */
};

/* A key worked out from others, where this Ruby has them all and does not give it itself. */
struct derived_key {
    const char *name;
    const char *plus[2]; /* a `*` adds up every key that fits */
    const char *minus;
};

struct ratio {
    const char *name;
    const char *numerator;
    const char *denominator;
    jittop_unit unit;
    const char *help;
};

struct help {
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

struct jit {
    const char *name;
    const char *heap_key;      /* the JIT's own allocations, exit locations included */
    const char *exhausted_key; /* above 0 once code memory has run out */
    bool knows_exit_lines;     /* ZJIT samples an exit before it has stored where it is */
    const struct key_pattern *patterns;
    const struct derived_key *derived;
    const struct ratio *ratios;
    const struct help *help;
    const struct gap *gaps;
    const jittop_rule *rules;
};

extern const struct jit jit_yjit, jit_zjit;

/* What holds for both. A JIT's own patterns, help and rules take precedence. */
extern const struct jit jit_common;

/* Says where a key is shown, and writes its row's name. `opcodes` is an Array of their names. */
const struct key_pattern *jit_classify(const struct jit *jit, VALUE opcodes, const char *key,
                                       char *name, size_t size);

/* Whether a ratio reads the key, which must then be a counter too. */
bool jit_divides(const struct jit *jit, const char *key);

/* Adds the derived keys to a Hash of statistics. */
void jit_derive(const struct jit *jit, VALUE stats);

/* Declares the help, ratios, notes and rules that suit these statistics. */
void jit_explain(const struct jit *jit, VALUE stats);

#endif
