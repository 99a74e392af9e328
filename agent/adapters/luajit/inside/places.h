/* Names the places of one Lua state's events. A row lasts as long as the process, so only so many
 * places get a name, and a program that loads ever new code does not grow. */
#ifndef JITTOP_LUAJIT_PLACES_H
#define JITTOP_LUAJIT_PLACES_H

#include "../tables/place.h"

struct known_chunk {
    const char *text;
    uint32_t id;
    bool has_file;
    uint64_t hash;
};

typedef struct places {
    struct known_chunk chunks[64];
    char folder[LABEL_SIZE]; /* the working folder when the module was loaded, or "" */
} places;

void places_open(places *self);

/* Gives a hash of all that the names of a place depend on, and of its position. */
uint64_t places_hash(places *self, struct place where);

/* Gives the same place, or if it is one too many, one without a line that all such share. */
struct place places_admit(places *self, struct place where);

void places_name(const places *self, struct place where, struct place_names *names);

#endif
