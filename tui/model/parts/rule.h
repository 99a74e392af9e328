/* Rules are data: which rows to measure, against what limit, and what to say. jittop.h explains
 * each field. */
#ifndef TUI_RULE_H
#define TUI_RULE_H

#include "base/memory.h"
#include "proto/protocol.h"

/* Picks rows by their labels. Labels never change, so it remembers its answer for each row. */
struct selector {
    char *text; /* NULL picks every row */
    VECTOR(uint8_t) answers;
};

struct rule {
    char *id, *table, *row, *message, *advice, *by, *hides;
    struct selector where, cost, blame;
    enum measure measure;
    double limit, min_denominator, min_share;
    uint64_t window, warm_up;
    bool is_below, is_total;
    bool
        is_probes; /* a probe knows what trouble costs, so an agent's rule never replaces its own */
    size_t precedence; /* of two findings in one function, that of the lower is shown */
};

typedef VECTOR(struct rule) rule_list;

/* Whether it stands for a cause of the probe's. Causes divide CPU time among themselves. */
bool rule_is_cause(const struct rule *rule);

/* Adds the rules that hold for any VM. */
void rules_init(rule_list *rules);

/* Adds a copy, in place of a rule of the same id. Returns its position, or SIZE_MAX past the limit.
 */
size_t rules_add(rule_list *rules, const struct rule *rule);

void rule_free(struct rule *rule);
void rules_free(rule_list *rules);

/* Whether the text matches one of the shell patterns in a list such as "get_*|put_*". */
bool matches_any(const char *patterns, size_t size, const char *text);

/* Whether a row meets a selector. `labels` has its texts, NULL where absent, as `shape` names them.
 */
bool selector_matches(const char *selector, const struct shape *shape, const char *const *labels);

#endif
