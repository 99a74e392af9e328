/* The table "code": the running totals that LinkBuffer keeps for each profile. */
#ifndef JITTOP_JAVASCRIPTCORE_SIZES_H
#define JITTOP_JAVASCRIPTCORE_SIZES_H

#include "library.h"

#include <stddef.h>
#include <stdint.h>

struct sizes {
    size_t profiles;
    uint64_t bytes;
};

/* Brings the table up to date, from any thread. */
struct sizes sizes_refresh(const struct library *library);

#endif
