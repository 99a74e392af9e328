/* Spells a position in Lua code as the labels of a row, alike from inside and from the probe. */
#ifndef JITTOP_LUAJIT_PLACE_H
#define JITTOP_LUAJIT_PLACE_H

#include "base/map.h"

/* A position in a Lua function. */
struct place {
    const char *chunk; /* "@file", "=name" or the source itself; NULL outside Lua code */
    uint32_t chunk_id; /* that no other string at this address has had; 0 if it is not known */
    int first_line;    /* 0 in a main chunk, -1 in one of LuaJIT's built-in functions */
    int line;          /* 0 in stripped bytecode */
    unsigned position; /* the index of the bytecode */
};

/* This is longer than the agent's own limit, which cuts between characters and marks the cut. */
enum { LABEL_SIZE = 1100 };

/* Chunks that were loaded from strings are told apart by this much of their source. */
enum { LONGEST_CHUNK = 1 << 20 };

/* All places share this name once there are too many. */
#define OTHER_CODE "(other code)"

struct chunk_names {
    char brief[LABEL_SIZE]; /* "pl/utils.lua" */
    char file[LABEL_SIZE];  /* the whole path; of a string, a hash of it */
};

/* What is unknown is empty. */
struct place_names {
    char origin[LABEL_SIZE];   /* "pl/utils.lua:120" */
    char function[LABEL_SIZE]; /* the same for the function's first line */
    char file[LABEL_SIZE];
    char line[sizeof "2147483647"];
    unsigned line_number;
};

/* Adds a text of up to LONGEST_CHUNK bytes to a hash. */
uint64_t luajit_hash(uint64_t hash, const char *source);

/* `folder` is the one that has the chunk's file. With NULL a relative path stays so, as it should
 * for the modules that Neovim has built in. */
void luajit_name_chunk(struct chunk_names *names, const char *chunk, const char *folder);

/* It uses only the lines of `where`. */
void luajit_name_place(struct place_names *names, const struct chunk_names *chunk,
                       struct place where);

/* Gives NULL for an empty text, which is how a row lacks a label. */
static inline const char *label_or_none(const char *text)
{
    return *text ? text : NULL;
}

#endif
