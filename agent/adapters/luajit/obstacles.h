/* Works out why the code of a sample is not compiled. LuaJIT keeps no list of that, but leaves
 * marks in the bytecode, and remembers why its latest traces were aborted. */
#ifndef JITTOP_LUAJIT_OBSTACLES_H
#define JITTOP_LUAJIT_OBSTACLES_H

#include "agent/adapters/common/declare.h"
#include "tables/caches.h"
#include "walk.h"

struct obstacles {
    struct luajit *vm;
    const struct caches *caches;
    struct cache *starts, *surroundings;
    struct address_map reasons; /* of the places that were seen to be hopeless, by address */
    uint64_t now;               /* as of the last poll */
};

struct obstacle {
    enum blocked what;
    const struct site *start;   /* of the loop, the function or the branch */
    const struct site *culprit; /* or NULL */
    const struct reason *reason;
};

void luajit_obstacles_open(struct obstacles *self, struct luajit *vm, const struct caches *caches);
void luajit_obstacles_free(struct obstacles *self);

/* Call it once a drain. LuaJIT remembers only the last 64 places at which traces failed. */
void luajit_obstacles_poll(struct obstacles *self);

/* Takes a sample in Lua code that is not in a trace. Returns false if nothing is in its way. */
bool luajit_find_obstacle(struct obstacles *self, const struct activity *activity,
                          struct obstacle *found);

/* Lists the blacklisted code that LuaJIT still remembers, which needs no samples. */
void luajit_list_blacklisted(const struct obstacles *self);

#endif
