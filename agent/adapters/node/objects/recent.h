/* Remembers the calls that walks have passed lately. Most frames of a stack are such calls, and
 * this gives them in one look-up, for as long as their unit would go unchecked anyway. */
#ifndef NODE_RECENT_H
#define NODE_RECENT_H

#include "agent/adapters/node/objects/units.h"

enum { RECENT_BITS = 12 };

/* A zeroed struct is empty. A new entry takes the place of any that has the same hash. */
struct recent {
    uint64_t era, drain;
    struct recent_call {
        uint64_t address, closure;
        uint32_t drain, trusted;
        const struct stretch *stretch;
    } calls[1 << RECENT_BITS];
    uint64_t closures[1 << RECENT_BITS]; /* that frames of JavaScript had */
};

static inline size_t recent_index(uint64_t address)
{
    return (size_t)(hash_number(0, address) >> (64 - RECENT_BITS));
}

/* Call this before each walk. The calls end with the era of the store or of the catalog. */
static inline void recent_begin(struct recent *recent, const struct engine *engine)
{
    uint64_t era = store_era(engine->store) + engine->era;
    if (recent->era != era)
        memset(recent->calls, 0, sizeof recent->calls);
    recent->era = era;
    recent->drain = engine->drain;
}

static inline void recent_add(struct recent *recent, uint64_t address, uint64_t closure,
                              const struct code_unit *unit, const struct stretch *stretch)
{
    recent->closures[recent_index(closure)] = closure;
    if (unit->code.start)
        recent->calls[recent_index(address)] = (struct recent_call){
            address, unit->closure, (uint32_t)recent->drain, (uint32_t)unit->trusted, stretch};
}

/* Gives the frames of the call at this address in compiled code, or NULL. */
static inline const struct stretch *recent_call(const struct recent *recent, uint64_t address,
                                                uint64_t closure)
{
    const struct recent_call *call = &recent->calls[recent_index(address)];
    bool is_trusted = recent->drain < call->trusted && call->closure == closure;
    return call->address == address && (call->drain == recent->drain || is_trusted) ? call->stretch
                                                                                    : NULL;
}

static inline bool recent_has_closure(const struct recent *recent, uint64_t closure)
{
    return recent->closures[recent_index(closure)] == closure;
}

#endif
