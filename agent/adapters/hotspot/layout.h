/* Where a JVM keeps things. Nearly all of it comes from the tables that libjvm.so exports for
 * debuggers, which stripping keeps. The rest is at the end of this file. */
#ifndef HOTSPOT_LAYOUT_H
#define HOTSPOT_LAYOUT_H

#include "agent/probe/kit/store.h"
#include "agent/probe/reader.h"

/* A part of the reader works if the JVM describes all of its items. */
enum layout_part {
    PART_CORE,
    PART_NAMES,
    PART_SCOPES,
    PART_INTERPRETER,
    PART_CALLERS,
    PART_TRAPS,
    PART_FLAGS,
    PART_COUNTERS,
    PART_COLLECTOR,
    PART_OBJECTS,
    PART_THREADS,
    PART_OPTIONAL
};

#define ABSENT (UINT64_C(1) << 63)

enum { MOST_REASONS = 64, MOST_ACTIONS = 8, TRAP_NAME_SIZE = 40 };

/* Compilers mark a method with these bits, which are in none of the tables. */
struct marks {
    uint32_t is_queued, not_c1, not_c2, not_c2_osr;
};

/* An item is the offset of a field, the address of a static one, a size, a constant, or ABSENT. */
struct layout {
#define ITEM(member, part, names) uint64_t member;
#include "layout.def"
#undef ITEM
    bool has[PART_OPTIONAL + 1];
    char reasons[MOST_REASONS][TRAP_NAME_SIZE], actions[MOST_ACTIONS][TRAP_NAME_SIZE];
    char version[32]; /* such as "17.0.15" */
    unsigned major;
    const struct marks *marks; /* NULL in a release that was not tested */
    uint64_t method_marks;
};

void hotspot_layout_read(struct layout *layout, struct target *target, struct module *library);

/* Writes a sentence on what this JVM does not show, or returns false if it shows all. */
bool hotspot_layout_gaps(const struct layout *layout, char *text, size_t size);

/* These name the parts of what compiled code passes to a trap, such as "null_check", or give NULL.
 */
const char *hotspot_trap_reason(const struct layout *at, int32_t request);
const char *hotspot_trap_action(const struct layout *at, int32_t request);

/* From this release on, compressed numbers hold no zero byte. The check is that the outermost scope
 * of compiled code decodes to that code's own method. */
enum { FIRST_WITHOUT_ZEROES = 20 };

/* From this release on, a constant pool has the index of a class's name rather than the class. */
enum { FIRST_WITH_CLASS_INDEXES = 10 };

/* From this release on, a monitor refers to its object through a handle. */
enum { FIRST_WITH_MONITOR_HANDLES = 16 };

/* From this release on, ZGC is generational unless its flag says otherwise. */
enum { FIRST_WITH_GENERATIONAL_ZGC = 21 };

/* Before this release, C2 may give arithmetic a later line even under -XX:+DebugNonSafepoints. */
enum { FIRST_WITH_EVERY_LINE = 21 };

/* These are indexes of the words that begin at CodeHeap::_log2_segment_size. The name is at one of
 * two, and the check is that it begins with "Code". A heap of JDK 8 ends before it. */
enum { HEAP_NEXT_SEGMENT = 1, HEAP_EARLIEST_NAME = 6, HEAP_FREE_BEFORE_NAME = 3, HEAP_WORDS = 11 };

/* These fields follow a heap's name. */
struct heap_counts {
    uint32_t type, blobs, nmethods, adapters, times_full;
};

/* This is the start of a CompileQueue. The check is that `name` is the queue's. In JDK 8 a lock
 * follows the name, so the other fields are a word later. */
struct queue_fields {
    uint64_t name, first, last, first_stale;
    uint32_t size;
};

/* These fields end an event log. They follow its name, and in newer releases a second name. */
struct log_fields {
    uint32_t length, next, count;
    uint64_t records;
};

/* This is a record of an event log. The check is that its text can be parsed. */
struct log_record {
    double seconds;
    uint64_t thread, text_address;
    char text[256];
};

/* This is the start of a StubCodeDesc. The span of its code follows, in JDK 8 after a number. The
 * check is that the span holds an address in a blob of stubs. */
struct routine_fields {
    uint64_t next, group, name;
};

#endif
