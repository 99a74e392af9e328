/* The reader's own tables, the labels that rules select in them, and the help for all rows. */
#ifndef HOTSPOT_DECLARATIONS_H
#define HOTSPOT_DECLARATIONS_H

#include <stdint.h>

#define TABLE_METHODS "methods"
#define TABLE_HEAPS "code heaps"
#define TABLE_TRAPS "traps"
#define TABLE_TRAP_TOTALS "trap totals"
#define TABLE_REFUSED "refusals"
#define TABLE_UNSTABLE "unstable"
#define TABLE_LIMITS "compiler limits"

#define PROFILE_UNSEEN "freed unseen"

/* These say why a method is refused. */
#define REASON_TOO_LARGE "too large"
#define REASON_EXCLUDED "excluded"
#define REASON_GIVEN_UP "given up"
#define REASON_NO_OSR "no OSR"
#define REASON_C1_ONLY "C1 only"

/* These say what a flag does to the compilers. */
#define FLAG_NO_COMPILER "no compiler"
#define FLAG_NO_C2 "no C2"
#define FLAG_NO_INLINING "no inlining"
#define FLAG_NO_ESCAPE_ANALYSIS "no escape analysis"
#define FLAG_NO_VECTORS "no vectors"
#define FLAG_NO_OSR "no loop entry"
#define FLAG_LATE "late compiling"
#define FLAG_CACHE_FULL "cache full"

void hotspot_declare_tables(void);

/* Says what a trap's reason means and what helps, or gives NULL. */
const char *hotspot_reason_help(const char *reason);

enum { LINE_LABEL_SIZE = 12 };

/* Writes a line as a label and returns it. For 0, which is no line, it writes "" and gives NULL. */
const char *hotspot_line_label(char label[LINE_LABEL_SIZE], uint32_t line);

#endif
