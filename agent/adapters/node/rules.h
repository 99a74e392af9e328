/* The kinds of trouble that make V8 slow, as rules for the viewer. */
#ifndef NODE_RULES_H
#define NODE_RULES_H

void node_add_rules(void);

#endif
