/* Reads the exits of optimised code: the calls at its end through which it is deoptimised. */
#ifndef NODE_EXITS_H
#define NODE_EXITS_H

#include "agent/adapters/node/objects/bytecode.h"
#include "base/memory.h"

struct exit {
    bool is_known; /* Otherwise V8 kept neither of the next two. */
    uint8_t reason;
    struct position position;
};

struct exits {
    uint64_t first; /* the address of the first one's call */
    size_t eager_count;
    VECTOR(struct exit) all; /* for the caller to free; the eager ones come first */
};

struct exits v8_read_exits(const struct heap *heap, const struct code *code);

/* Where the interpreter goes on after an exit. That may be a little before the check. */
struct resumption_point {
    uint64_t function; /* its SharedFunctionInfo, or 0 if that cannot be told */
    int32_t offset;    /* in its bytecode */
    bool is_inlined;
};

struct resumption_point v8_exit_resumption(const struct heap *heap, const struct code *code,
                                           size_t index, struct position position);

/* V8's words for its reasons. The address is 0 where the program has no symbol for them. */
struct symbol v8_find_reasons(struct module *module);
void v8_write_reason(struct target *target, struct symbol reasons, struct exit exit,
                     char text[REASON_SIZE]);

#endif
