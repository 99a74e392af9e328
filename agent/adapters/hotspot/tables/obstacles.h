/* Says what keeps code from being compiled well: a flag, a full cache, or the method itself. */
#ifndef HOTSPOT_OBSTACLES_H
#define HOTSPOT_OBSTACLES_H

#include "agent/adapters/hotspot/vm/frames.h"

enum { FLAG_TEXT_SIZE = 160 };

struct obstacles {
    const struct code_index *index;
    char exclusion[FLAG_TEXT_SIZE]; /* the flag that excludes some methods, or "" */
    uint64_t *cache_row;
    uint64_t times_full, full_at;
};

void hotspot_obstacles_open(struct obstacles *obstacles, const struct code_index *index);
void hotspot_obstacles_refresh(struct obstacles *obstacles);

/* Lists a method that was found running at this level, if it cannot get any higher. */
void hotspot_obstacles_examine(const struct obstacles *obstacles, const struct method *method,
                               uint32_t level);

#endif
