/* What a finding rests on, beyond its message. */
#ifndef TUI_GROUNDS_H
#define TUI_GROUNDS_H

#include "tui/query/stacks/callers.h"

enum { MOST_EVIDENCE = 8 };

struct grounds {
    char *evidence[MOST_EVIDENCE]; /* sentences; those on the finding's own line come first */
    size_t evidence_count;
    struct via via;
    uint32_t stack; /* the costliest at its place, or 0 */
    char *coverage; /* a sentence, where its share is not what the tables show for its line */
};

struct grounds grounds_of(const struct process *process, const struct finding *finding);
void grounds_free(struct grounds *grounds);

#endif
