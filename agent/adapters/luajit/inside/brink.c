#include "brink.h"

#include <stdlib.h>

/* A stack has at most 65,500 slots, and a few more while an overflow is handled. An event takes
 * fewer than 100. */
enum { SLOT = 8, LEAST_BYTES = 65400 * SLOT, MOST_BYTES = 65600 * SLOT, MOST_STACKS = 64 };

enum { BLOCKS_A_TICK = 16384 };

struct brink {
    lua_Alloc allocate;
    void *allocator;
    size_t least_watched; /* the size from which a block is looked at; 0 while ticks are wanted */
    unsigned until_tick;
    void (*notify)(void *data, bool is_at_brink); /* or NULL once it is closed */
    void *data;
    void *stacks[MOST_STACKS];
    size_t count, unlisted; /* Those that found no room in the list count for good. */
};

/* Arrays and buffers grow to about a power of two, and nothing else is ever resized. */
static bool is_full_stack(const void *old, size_t size)
{
    size_t slots = size / SLOT;
    return old && size >= LEAST_BYTES && size <= MOST_BYTES && (slots < 65535 || slots > 65537);
}

static bool remove_stack(struct brink *self, const void *block)
{
    for (size_t i = 0; i < self->count; i++) {
        if (self->stacks[i] == block) {
            self->stacks[i] = self->stacks[--self->count];
            return true;
        }
    }
    return false;
}

__attribute__((noinline)) static void *allocate_and_notice(struct brink *self, void *old,
                                                           size_t old_size, size_t size)
{
    void *block = self->allocate(self->allocator, old, old_size, size);
    self->until_tick = BLOCKS_A_TICK;
    if (size && !block)
        return NULL;
    if (remove_stack(self, old) ? size >= LEAST_BYTES : is_full_stack(old, size)) {
        if (self->count < MOST_STACKS)
            self->stacks[self->count++] = block;
        else
            self->unlisted++;
    }
    if (self->notify)
        self->notify(self->data, self->count || self->unlisted);
    return block;
}

static void *allocate(void *data, void *old, size_t old_size, size_t size)
{
    struct brink *self = data;
    if (__builtin_expect((old_size | size) >= self->least_watched, 0) &&
        ((old_size | size) >= LEAST_BYTES || !--self->until_tick))
        return allocate_and_notice(self, old, old_size, size);
    return self->allocate(self->allocator, old, old_size, size);
}

struct brink *brink_open(lua_State *lua, void (*notify)(void *data, bool is_at_brink), void *data)
{
    struct brink *self = malloc(sizeof *self);
    if (self) {
        *self = (struct brink){.least_watched = LEAST_BYTES,
                               .until_tick = BLOCKS_A_TICK,
                               .notify = notify,
                               .data = data};
        self->allocate = lua_getallocf(lua, &self->allocator);
        lua_setallocf(lua, allocate, self);
    }
    return self;
}

void brink_want_ticks(struct brink *self, bool is_wanted)
{
    self->least_watched = is_wanted ? 0 : LEAST_BYTES;
}

/* A program that has put an allocator of its own in front goes on calling this one. */
void brink_close(struct brink *self, lua_State *lua)
{
    void *data;
    self->notify = NULL;
    if (lua_getallocf(lua, &data) == allocate && data == self) {
        lua_setallocf(lua, self->allocate, self->allocator);
        free(self);
    }
}
