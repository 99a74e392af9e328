/* Where a JVM keeps things. Nearly all of it comes from the tables that libjvm.so exports for
 * debuggers, which stripping keeps. The rest is at the end of this file. */
#ifndef HOTSPOT_LAYOUT_H
#define HOTSPOT_LAYOUT_H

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
    PART_OPTIONAL
};

#define ABSENT (UINT64_C(1) << 63)

enum { MOST_REASONS = 64, MOST_ACTIONS = 8, TRAP_NAME_SIZE = 40 };

/* What differs among the releases that were tested, and is in none of their tables. */
struct release {
    unsigned major;
    unsigned verdicts_offset; /* from Method::_access_flags to the word with these three bits */
    uint32_t not_c1, not_c2, not_c2_osr;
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
    const struct release *tested; /* or NULL */
};

void hotspot_layout_read(struct layout *layout, struct target *target, struct module *library);

/* Writes a sentence on what this JVM does not show, or returns false if it shows all. */
bool hotspot_layout_gaps(const struct layout *layout, char *text, size_t size);

/* From this release on, compressed numbers hold no zero byte. The check is that the outermost scope
 * of compiled code decodes to that code's own method. */
enum { FIRST_WITHOUT_ZEROES = 20 };

/* These are words from an interpreted frame's RBP. The check is that the position lies within the
 * method's bytecode. */
enum { SLOT_CALLER_SP = -1, SLOT_METHOD = -3, SLOT_POSITION = -8 };

/* These fields follow CodeHeap::_log2_segment_size. The check is that `name` begins with "Code". */
struct heap_fields {
    uint64_t segment_bits, next_segment, free_list, last_insertion, free_segments;
    uint64_t free_blocks, peak_bytes, name;
    uint32_t type, blobs, nmethods, adapters, times_full;
};

/* This is the start of a CompileQueue. The check is that `name` is the queue's. */
struct queue_fields {
    uint64_t name, first, last, first_stale;
    uint32_t size;
};

/* These fields end an event log. The check is that `handle` is the log's. */
struct log_fields {
    uint64_t name, handle;
    uint32_t length, next, count;
    uint64_t records;
};

/* This is a record of an event log. The check is that `text_address` points at `text`. */
struct log_record {
    double seconds;
    uint64_t thread, text_address;
    char text[256];
};

/* This is a StubCodeDesc. The check is that `code` holds an address in a blob of stubs. */
struct routine_fields {
    uint64_t next, group, name;
    struct span code;
};

#endif
