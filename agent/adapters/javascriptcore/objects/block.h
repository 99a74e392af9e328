/* Reads a CodeBlock, and the name and source of the function that it holds. */
#ifndef JITTOP_JAVASCRIPTCORE_BLOCK_H
#define JITTOP_JAVASCRIPTCORE_BLOCK_H

#include "memory.h"
#include "text.h"

struct jsc_block {
    uint64_t address;
    uint64_t baseline; /* the unoptimised block of the same function, which may be this one */
    uint64_t unlinked, executable, instructions, jit_code, vm, global_object;
    double created; /* seconds on CLOCK_MONOTONIC, rounded down to a tick of the kernel */
    uint32_t hash;  /* 0 until the VM has printed the function's name */
    uint32_t bytecode_cost;
    uint32_t exits_taken;
    uint16_t discards; /* how often optimised code was thrown away for a lost bet */
    uint8_t flags;
};

struct jsc_function {
    struct jsc_block block; /* the unoptimised one */
    uint64_t provider;      /* of its source, from where the PROVIDER_ offsets begin */
    uint64_t first_line, last_line;
    uint32_t bytecode_size;
    bool is_script, is_builtin, is_constructor;
};

/* Returns false unless there is a live code block at the address. It takes one read. */
bool jsc_block_read(const struct jsc_memory *memory, uint64_t address, struct jsc_block *block);

/* Tells whether a block was surely there at `time`. One that was made within a tick of it may have
 * taken a dead one's place afterwards. */
static inline bool jsc_block_existed(const struct jsc_block *block, uint64_t time)
{
    const double longest_tick = 0.01;
    return (block->created + longest_tick) * 1e9 <= (double)time;
}

/* Gives 0 unless the cell is an ordinary function. */
uint64_t jsc_executable_of(const struct jsc_memory *memory, uint64_t callee);

/* Returns false unless the objects around an unoptimised block all agree with it. */
bool jsc_function_read(const struct jsc_memory *memory, const struct jsc_block *block,
                       struct jsc_function *function);

/* Writes the name that the VM prints before a function's hash, such as "total" or "<global>". */
bool jsc_function_name(const struct jsc_memory *memory, const struct jsc_function *function,
                       char *name, size_t size);

/* Writes the path of its source, or what stands for one, such as a URL. A relative path is taken to
 * be within `folder`. Returns false for code that has none, such as that of eval. */
bool jsc_function_file(const struct jsc_memory *memory, const struct jsc_function *function,
                       const char *folder, char *file, size_t size);

/* Gives the text of its whole script, or an empty one for code that has no file. */
struct js_text jsc_function_script(const struct jsc_memory *memory,
                                   const struct jsc_function *function);

#endif
