/* Works out why the functions in which samples fall are not compiled. LuaJIT keeps no list of that,
 * but leaves marks in their bytecode, and remembers why its latest traces were aborted. */
#ifndef JITTOP_LUAJIT_OBSTACLES_H
#define JITTOP_LUAJIT_OBSTACLES_H

#include "caches.h"
#include "resolve.h"

enum { BATCH = 96 };

struct obstacles {
    struct functions *functions;
    const struct caches *caches;
    struct activity batch[BATCH]; /* those of the samples that fell in uncompiled Lua code */
    size_t count, seen;
};

void luajit_obstacles_open(struct obstacles *self, struct functions *functions,
                           const struct caches *caches);

/* Takes a sample, and looks at the busiest functions whenever a batch is full. */
void luajit_obstacles_add(struct obstacles *self, const struct activity *activity);

/* Lists the blacklisted code that LuaJIT still remembers, which needs no samples. */
void luajit_list_blacklisted(const struct obstacles *self);

#endif
