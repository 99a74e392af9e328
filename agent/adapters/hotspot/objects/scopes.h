/* What an nmethod records of its addresses. At a point, which is a call's return address, a
 * safepoint or an instruction that may fault, it knows which methods are active and where. */
#ifndef HOTSPOT_SCOPES_H
#define HOTSPOT_SCOPES_H

#include "blobs.h"
#include "methods.h"

struct debug_info {
    const struct jvm *jvm;
    const struct blob *blob;
    uint64_t points, point_count; /* an array of PcDesc, in the order of their addresses */
    uint64_t scopes, methods;
};

struct point {
    uint64_t address; /* or 0 for none */
    uint32_t scope;
};

/* A blob that is no compiled method has no points. */
struct debug_info hotspot_debug_info(const struct jvm *jvm, const struct blob *blob);

/* Gives the first point at or after an address. */
struct point hotspot_point_from(const struct debug_info *info, uint64_t address);

enum { MOST_SCOPES = 64, MOST_METHODS = 128, MOST_POINTS = 4096 };

/* Gives the inline stack, innermost first, and returns its depth. It returns 0 unless every method
 * has a name and the outermost is the nmethod's own. */
size_t hotspot_scopes(const struct debug_info *info, const struct methods *methods,
                      struct point point, struct java_frame scopes[MOST_SCOPES]);

/* Gives each method of the nmethod's points once, its own first, and returns how many. */
size_t hotspot_methods_in(const struct debug_info *info, const struct methods *methods,
                          const struct method **found, size_t room);

#endif
