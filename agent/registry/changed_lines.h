/* Finding the few cache lines of an array that have changed, about as fast as memcmp. */
#ifndef AGENT_CHANGED_LINES_H
#define AGENT_CHANGED_LINES_H

#include <stddef.h>
#include <stdint.h>

enum { LINE = 8, MOST_LINES = 128 }; /* words in a line, and lines in one call */
enum { LINES_AHEAD = 32 };           /* a scan follows a sleep, so it finds the cache cold */

static inline void fetch_ahead(const uint64_t *words)
{
    __builtin_prefetch((const void *)((uintptr_t)words + LINES_AHEAD * LINE * sizeof *words));
}

/* Lists the lines in which words, plus offsets if there are any, differ from what is known, and a
 * last line that is not full. Returns how many it listed.
 *
 * Its plain loads race with the host on purpose, so that they can be vectors. The result is only a
 * hint: a change that it misses is found by the next sample. */
__attribute__((no_sanitize("thread"))) static inline size_t
find_changed_lines(const uint64_t *words, const uint64_t *offsets, const uint64_t *known,
                   size_t count, uint8_t lines[MOST_LINES])
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    size_t found = 0, at = 0;
    for (; at + LINE <= count; at += LINE) {
        pair difference = {0, 0};
        fetch_ahead(words + at);
        fetch_ahead(known + at);
        if (offsets)
            fetch_ahead(offsets + at);
#pragma GCC unroll 4
        for (size_t i = at; i < at + LINE; i += 2) {
            pair now = *(const pair *)&words[i];
            if (offsets)
                now += *(const pair *)&offsets[i];
            difference |= now ^ *(const pair *)&known[i];
        }
        /* No branch here, since it could not be predicted. */
        lines[found] = (uint8_t)(at / LINE);
        found += (difference[0] | difference[1]) != 0;
    }
    if (at < count)
        lines[found++] = (uint8_t)(at / LINE);
    return found;
}

#endif
