/* Reads a deoptimisation from its line in V8's log, from the heap, and from the stack. */
#ifndef NODE_DEOPTS_H
#define NODE_DEOPTS_H

#include "agent/adapters/node/tables/sites.h"

/* V8's trace begins a deoptimisation with this. */
#define BAILOUT "[bailout (kind: "

enum deopt_kind {
    EAGER,      /* A check in the code failed. */
    LAZY,       /* The code was invalidated while a frame of it waited for a call to return. */
    INVALIDATED /* Something that the code relied on changed. No frame has left it yet. */
};

struct deopt {
    enum deopt_kind kind;
    uint64_t code; /* the address of its first instruction */
    struct position position;
    const char *reason; /* within the line */

    /* A line of the trace gives these in place of the code and the position. */
    uint64_t function; /* its SharedFunctionInfo */
    enum tier tier;
};

/* These take a line of the log and of the trace, and return false if it tells of something else. */
bool deopt_parse(const char *line, struct deopt *deopt);
bool deopt_parse_bailout(char *line, struct deopt *deopt);

/* Call this once V8 has made the interpreter's frames, with the address of any frame below them. */
struct resumption deopt_resumption(const struct heap *heap, uint64_t frame);

#endif
