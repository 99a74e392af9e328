/* Reads a JIT's statistics straight from memory, alike from the probe and from a thread of the
 * agent. Asking Ruby for them would interrupt it, and the calls in progress would then finish in
 * the interpreter. */
#ifndef RUBY_MEMORY_H
#define RUBY_MEMORY_H

#include "statistics.h"

/* These begin the names of YJIT's variables in a Ruby that has its symbols. */
#define YJIT_COUNTERS "_ZN4yjit5stats8COUNTERS"
#define YJIT_ALLOCATOR(release)                                                                    \
    ((release) < 400 ? "_ZN4yjit5stats16GLOBAL_ALLOCATOR" : "_ZN3jit16GLOBAL_ALLOCATOR")

enum { MOST_COUNTERS = 1024, LONGEST_COUNTER = 64, MOST_AREAS = 1024 };

enum { CODE_PAGE = 16 << 10 }; /* YJIT gives each half of it to one kind of code. */

/* A mapping with no file behind it. */
struct area {
    uint64_t start, end;
    bool is_readable, is_executable;
};

struct jit_memory {
    bool (*read)(void *source, uint64_t address, void *bytes, size_t size);
    void *source;

    uint64_t counters, allocator; /* the addresses of YJIT's variables, or 0 */
    char (*names)[LONGEST_COUNTER];
    size_t counter_count;
    bool is_counting; /* Ruby is in stats mode. */

    uint64_t start, end; /* of the memory that the JIT has written code to */
    uint64_t mapped, freed;
    uint64_t settled; /* Pages before this address are full, and hold so many bytes of each kind. */
    int64_t settled_bytes[2];
};

/* Finds the names of the counters, which take `size` bytes, among Ruby's relocated constants. */
void ruby_memory_name_counters(struct jit_memory *memory, size_t size, const uint64_t *words,
                               size_t word_count);

/* Appends an area to a list of MOST_AREAS, unless it has nothing to do with code, and gives the new
 * count. A server has thousands of mappings for its heap and its stacks. */
size_t ruby_memory_add_area(struct area *areas, size_t count, struct area area);

/* Gives the position of the area at which YJIT's code starts, or `count`. */
size_t ruby_memory_find_yjit(const struct jit_memory *memory, const struct area *areas,
                             size_t count);

/* Sets `start` and `end` for YJIT, unless they are known. */
void ruby_memory_find_code(struct jit_memory *memory, int release, const struct area *areas,
                           size_t count);

/* These set keys of a sample that has begun. The areas are in the order of their addresses. */
void ruby_memory_read_counters(struct jit_memory *memory, struct statistics *statistics);
void ruby_memory_read_code(struct jit_memory *memory, struct statistics *statistics,
                           const struct area *areas, size_t count);

void ruby_memory_free(struct jit_memory *memory);

#endif
