/* The tables and rows that the module and the reader both fill. All Lua states of a process share
 * the rows, so every cell is written atomically. */
#ifndef JITTOP_LUAJIT_TABLES_H
#define JITTOP_LUAJIT_TABLES_H

#include "../objects/structures.h"
#include "place.h"
#include "reasons.h"

#define ABORTS "aborts"
#define ABORT_SITES "abort sites"
#define BLACKLISTED_LOOPS "blacklisted loops"
#define BLACKLISTED_FUNCTIONS "blacklisted functions"
#define FALLBACKS "fallbacks"
#define OBSTACLES "obstacles"

/* Only the reader fills these. */
#define SAMPLES_AT_OBSTACLES "samples at obstacles"
#define CALLS_TO_C "calls to C"
#define LIMITS "limits"
#define MODES "modes"

#define FLUSHES "flushes"
#define FAILED_GUARD "guard"
#define COLLECTOR "GC step"
#define UNRESOLVED "unresolved"
#define JIT_OFF "JIT off"
#define TURNED_OFF "jit.off"
#define DEBUG_HOOK "debug hook"
#define OPTIMISATIONS_OFF "optimisations off"
#define TRACE_EXIT_SYMBOL "trace exit"
#define HEAP_BYTES "heap bytes"
#define STRING_COPY_SYMBOL "string copy"
#define CALLBACK_SYMBOL "FFI callback"

#define BLOCKED_LOOP_MESSAGE "{place} {cause}, so its loop is never compiled"

extern const char *const luajit_trace_kinds[TRACE_KINDS];

enum flush_cause { AT_MAXMCODE, AT_MAXTRACE, ON_REQUEST, WITHOUT_ADDRESSES, CAUSE_UNKNOWN };

/* What an obstacle keeps from being compiled. */
enum blocked { BLOCKED_LOOP, BLOCKED_FUNCTION, BLOCKED_BRANCH };

/* Adds the tables, and the counters of flushes. Doing it again changes nothing. */
void luajit_add_tables(bool sees_every_flush);

/* Declares the help and the rules that both have. */
void luajit_explain(void);

void luajit_count_flush(enum flush_cause cause);
uint64_t *luajit_abort_site(const struct place_names *site, const char *reason);
void luajit_count_fallback(const struct place_names *start);

/* `site` is where the last trace was aborted, and may be NULL. The first gives the row's cell. */
uint64_t *luajit_blacklisted(enum blocked what, const struct place_names *start, const char *reason,
                             const struct place_names *site);
void luajit_list_obstacle(enum blocked what, const struct place_names *start,
                          const struct reason *reason, const struct place_names *site);

#endif
