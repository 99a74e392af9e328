/* Why a sample was slow. A sample has at most one cause, so causes never hide each other, and all
 * the time of one cause is one finding, over however many lines it is spread. */
#ifndef PROBE_CAUSE_H
#define PROBE_CAUSE_H

#include "base/memory.h"

/* A reader keeps its causes as constant rows. The texts are those of a jittop_rule on "jittop.cpu",
 * so {place}, {function} and {symbol} stand for those of the costliest row. Rows that share an id
 * are one trouble, and a process is given the words of the first that it meets. A row without a
 * message raises no finding, and serves as the cost "cause=ID" of a rule of the reader's own. */
struct cause {
    const char *id;
    const char *message; /* "{place} reads a property of too many kinds of object" */
    const char *advice;
    double limit;      /* the share of CPU time that makes it a finding; absent: USUAL_LIMIT */
    double warm_up;    /* seconds at the start of the process in which it is natural */
    const char *blame; /* for samples without a place: a selector of the rows that give it one */
};

#define USUAL_LIMIT 0.15

/* A trouble that several VMs can have takes its id and threshold from here. A VM's row begins with
 * one of these, and adds its own message and advice. */
#define CAUSE_COLLECTING .id = "collecting", .limit = 0.4
#define CAUSE_THROWING .id = "throwing", .limit = 0.25
#define CAUSE_TOO_LARGE .id = "too-large"
#define CAUSE_DYNAMIC_SCOPE .id = "dynamic-scope"
#define CAUSE_JIT_OFF .id = "jit-off", .limit = 0.25

/* What a finding rests on, at the place of one sample. */
struct evidence;

/* Adds a full sentence, such as "The call has seen 5 classes: ArrayList, ...". Up to six count.
 * They replace what was said of this place before, so leave out figures that change all the time.
 */
PRINTF_LIKE(2) void evidence_add(struct evidence *evidence, const char *format, ...);

#endif
