/* Reads the text that JavaScriptCore prints. Function names in it are the script's to choose, and
 * may imitate anything around them. */
#ifndef JITTOP_JAVASCRIPTCORE_PARSE_H
#define JITTOP_JAVASCRIPTCORE_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A label has room past the agent's limit of 1 KiB, so that the agent makes and marks the cut. */
enum { WORD_SIZE = 64, LABEL_SIZE = 1088 };

enum tier { TIER_BASELINE, TIER_DFG, TIER_FTL, TIERS };
extern const char *const tier_names[TIERS];

struct function {
    char name[LABEL_SIZE]; /* "name#hash" */
    uintptr_t baseline;    /* its unoptimised code block, which holds the bytecode */
};

struct compilation {
    enum tier tier;
    struct function function;
};

/* What each exit says of itself. The values come one by one, so that no name can forge them. */
struct exit {
    uintptr_t code_block;
    unsigned id;
    size_t name_length;
};

struct site {
    enum tier tier;
    char kind[WORD_SIZE];
    char origin[LABEL_SIZE];
    uintptr_t stub;
    struct function compiled;
    uint64_t compiled_bytecode;
    uintptr_t innermost_code_block;
    uint64_t innermost_bytecode;
};

struct profile {
    char name[WORD_SIZE];
    uint64_t bytes, count;
};

struct instruction {
    uint64_t bytecode;
    char opcode[WORD_SIZE];
    bool is_wide; /* A byte before the opcode says that the operands take 16 or 32 bits. */
};

/* These three take a message of the option logJIT, from after its "Generated JIT code for ". */
bool parse_compilation(const char *message, struct compilation *compilation);
bool describes_site(const char *message);
bool parse_site(const char *message, const struct exit *first_exit, struct site *site);

/* These two read the next item and move past it: in LinkBuffer's statistics, and in the JSON of
 * a profiler database. */
bool parse_profile(const char **statistics, struct profile *profile);
bool parse_instruction(const char **json, struct instruction *instruction);

#endif
