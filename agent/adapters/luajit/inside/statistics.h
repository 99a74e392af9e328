/* The counters and help that only the module has. */
#ifndef JITTOP_LUAJIT_STATISTICS_H
#define JITTOP_LUAJIT_STATISTICS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum counter { TRACES_STARTED, TRACES_COMPILED, TRACES_ABORTED, COUNTERS } counter;

typedef struct statistics {
    uint64_t *counters[COUNTERS];
    uint64_t *compile_time;
} statistics;

/* Declares all tables, help and rules. Doing it again, for another Lua state, changes nothing. */
void statistics_declare(statistics *self, bool counts_exits);

/* Says so if anything was counted before the program began. */
void statistics_note_lua_init(void);

/* These say that events of one kind go unheard, so that their counts are too low from now on. */
void statistics_miss_exits(const char *why);
void statistics_miss_traces(const char *why);

#endif
