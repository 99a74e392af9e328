/* The ways in which JavaScript is slow in V8, and what a finding says of each. */
#ifndef NODE_TROUBLES_H
#define NODE_TROUBLES_H

#include "agent/adapters/node/objects/shapes.h"
#include "agent/probe/kit/cause.h"

enum trouble {
    NO_TROUBLE,
    COLLECTING,
    JIT_OFF,
    TOO_LARGE,
    ENDLESS_COMPILING,
    THROWING,
    FAST_PATH_OFF,
    STRAY_READ,
    STRAY_INDEX,
    STRAY_STRING_INDEX,
    CHANGING_SHAPES,
    MANY_SHAPES,
    MANY_KEYS,
    MANY_TARGETS,
    PROXY,
    DYNAMIC_SCOPE,
    UNCACHED_ACCESS,
    MIXED_TYPES,
    DICTIONARY, /* There is one of these for each reason. */
    TROUBLES = DICTIONARY + DICTIONARY_REASONS
};

extern const struct cause v8_troubles[TROUBLES];

#endif
