/* The rules that make findings of the reader's tables. */
#ifndef HOTSPOT_RULES_H
#define HOTSPOT_RULES_H

void hotspot_add_rules(void);

/* Replaces the rule for storms with one that works on the few traps that the JVM's log keeps. */
void hotspot_add_rules_for_log(unsigned log_length);

#endif
