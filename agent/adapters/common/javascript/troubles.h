/* The troubles that JavaScript has on every engine take their ids and thresholds from here, as
 * those of all VMs do from the probe's cause.h. */
#ifndef JAVASCRIPT_TROUBLES_H
#define JAVASCRIPT_TROUBLES_H

#define CAUSE_MANY_SHAPES .id = "megamorphic-access", .limit = 0.2
#define CAUSE_MANY_CALLEES .id = "megamorphic-call"
#define CAUSE_PROXY .id = "proxy", .limit = 0.2
#define CAUSE_MIXED_TYPES .id = "mixed-types", .limit = 0.25
#define CAUSE_CHANGING_SHAPES .id = "changing-shapes"
#define CAUSE_UNCACHED_ACCESS .id = "uncached-access", .limit = 0.25

#endif
