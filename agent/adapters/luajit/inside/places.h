/* Names the places of one Lua state's events. A row lasts as long as the process, so only so many
 * places get a name, and a program that loads ever new code does not grow. */
#ifndef JITTOP_LUAJIT_PLACES_H
#define JITTOP_LUAJIT_PLACES_H

#include "../tables/place.h"
#include "../tables/reasons.h"

struct known_chunk {
    const char *text;
    uint32_t id;
    bool has_file;
    uint64_t hash;
};

/* After each flush a program aborts and exits at the same places again, and spelling their labels
 * costs more than LuaJIT's own event. */
struct recent_row {
    uint64_t key;
    uint64_t *cell;
    uint64_t *total;             /* only of an abort: that of its reason */
    const struct reason *reason; /* likewise */
};

typedef struct places {
    struct recent_row *rows, spare; /* The list may be NULL. */
    struct known_chunk chunks[64];
    char folder[LABEL_SIZE]; /* the working folder when the module was loaded, or "" */
} places;

void places_open(places *self);
void places_close(places *self);

/* `key` is a hash of all that the labels depend on. If the row has no cell, the caller fills it. */
struct recent_row *places_recent_row(places *self, uint64_t key);

/* Gives a hash of all that the names of a place depend on, and of its position. */
uint64_t places_hash(places *self, struct place where);

/* Gives the same place, or if it is one too many, one without a line that all such share. */
struct place places_admit(places *self, struct place where);

void places_name(const places *self, struct place where, struct place_names *names);

#endif
