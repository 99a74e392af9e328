/* Follows /tmp/perf-PID.map, in which many JITs can be told to name their code. Each line is
 * "START SIZE NAME", with the numbers in hexadecimal. */
#ifndef PROBE_PERF_MAP_H
#define PROBE_PERF_MAP_H

#include "agent/probe/kit/ranges.h"
#include "agent/probe/reader.h"

struct perf_map {
    struct target *target;
    char path[32];
    uid_t owner;
    time_t process_start;

    int file;           /* or -1 */
    uint64_t offset;    /* of the first line that has no end yet */
    uint64_t size;      /* at the last poll */
    bool has_open_line; /* That line has been taken as it is. */
    bool is_behind;     /* There are lines that are not yet read, which may replace any name. */
    struct ranges ranges;
    char name[TEXT_LIMIT + 1];
};

void perf_map_open(struct perf_map *map, struct target *target);
void perf_map_poll(struct perf_map *map);
void perf_map_close(struct perf_map *map);

/* Gives the name that the code at an address had at `time`, until the next call, or NULL. With a
 * name it also gives all the addresses of that code. */
const char *perf_map_find(struct perf_map *map, uint64_t address, uint64_t time, struct span *span);

#endif
