/* Where JavaScriptCore keeps what we read, as found in WebKitGTK 2.48 to 2.54 on x86-64. None of
 * it is public, so the comment on each group says what proves it at every read. */
#ifndef JITTOP_JAVASCRIPTCORE_LAYOUT_H
#define JITTOP_JAVASCRIPTCORE_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* This is what differs among releases of the engine. webkitgtk.c has the values. */
struct jsc_release {
    uint8_t native_executable_type, script_callee_type; /* Each begins a run of cell types. */
    uint64_t ftl_memory;                                /* the JIT_CODE_MEMORY of the FTL */
    uint64_t exit_size;                                 /* of an OSRExit in either tier */
    uint64_t provider_text;                             /* like PROVIDER_URL */
    uint8_t exit_kinds; /* how many of those that we know have our numbers */

    /* These say where the offsets with their prefix begin. */
    uint64_t provider, yarr, config, pool, options, compilers;
};

/* Every collected object begins with a header. A dead one's is overwritten. */
enum { CELL_STRUCTURE = 0, CELL_TYPE = 5 };
enum cell_type {
    NO_CELL,
    STRING_CELL = 2, /* Every release has this number for it. */

    NATIVE_EXECUTABLE,
    PROGRAM_EXECUTABLE,
    MODULE_EXECUTABLE,
    EVAL_EXECUTABLE,
    FUNCTION_EXECUTABLE,
    UNLINKED_FUNCTION,
    FIRST_UNLINKED_CODE,
    LAST_UNLINKED_CODE = FIRST_UNLINKED_CODE + 3,
    CODE_BLOCK_CELL,

    SCRIPT_CALLEE_CELL,
    FUNCTION_CELL,
    INTERNAL_FUNCTION_CELL
};

/* A CodeBlock is one function in one tier. The cells that it points to have the right types, and
 * its executable points back to it. */
enum {
    BLOCK_GLOBAL_OBJECT = 0x08,
    BLOCK_FLAGS = 0x12,
    BLOCK_EXITS_TAKEN = 0x24,
    BLOCK_BYTECODE_COST = 0x2c,
    BLOCK_HASH = 0x34,
    BLOCK_UNLINKED = 0x38,
    BLOCK_EXECUTABLE = 0x40,
    BLOCK_VM = 0x48,
    BLOCK_INSTRUCTIONS = 0x50,
    BLOCK_DISCARDS = 0x6a,
    BLOCK_JIT_CODE = 0x78,
    BLOCK_CONSTANTS = 0xa0,
    BLOCK_BASELINE = 0xc0,
    BLOCK_CREATED = 0xc8,
    BLOCK_SIZE = 0xd0
};
enum { BLOCK_CAN_BE_OPTIMISED = 3, BLOCK_FAILED_TO_COMPILE = 4 }; /* masks of its flags */

/* An executable is the source of a function or script. A sampled line lies within its lines. */
enum {
    EXECUTABLE_PROVIDER = 0x28,
    EXECUTABLE_START = 0x30,
    EXECUTABLE_END = 0x34,
    EXECUTABLE_LINES_BEFORE = 0x38,
    EXECUTABLE_SCRIPT_BLOCK = 0x48,
    EXECUTABLE_UNLINKED = 0x58,
    EXECUTABLE_CALL_BLOCK = 0x60,
    EXECUTABLE_CONSTRUCT_BLOCK = 0x68,
    UNLINKED_FUNCTION_LINES = 0x0c,
    UNLINKED_FUNCTION_NAME = 0x50
};

/* A SourceProvider's fields are strings. Its text gives the hash that the VM has, if it has one. */
enum { PROVIDER_ORIGIN = 0, PROVIDER_URL = 0x30 };

/* A StringImpl has references, a length that fits, and characters that can be read. */
enum {
    STRING_FLAGS = 16,
    STRING_IS_LATIN1 = 4, /* These three are masks of its flags. */
    STRING_IS_ATOM = 16,
    STRING_IS_SYMBOL = 32,
    STRING_CELL_TEXT = 8
};

/* An UnlinkedCodeBlock holds the bytecode, which is where its CodeBlock says. */
enum {
    UNLINKED_IS_CONSTRUCTOR = 0x17, /* the highest bit of this byte */
    UNLINKED_IS_BUILTIN = 0x1c,     /* the lowest bit of this byte */
    UNLINKED_INSTRUCTIONS = 0x50,
    UNLINKED_FAILED_BETS = 0x60,
    UNLINKED_IDENTIFIERS = 0x68,
    UNLINKED_EXPRESSIONS = 0xa0,
    FAILED_BET_KIND = 4,
    FAILED_BET_SIZE = 8,
    EXPRESSIONS_CHAPTERS = 0x08,
    EXPRESSIONS_WORDS = 0x0c,
    EXPRESSIONS_EXTRA_WORDS = 0x10,
    EXPRESSIONS_SIZE = 0x18
};

enum { VECTOR_ITEMS = 0, VECTOR_COUNT = 12, FIXED_VECTOR_COUNT = 0, FIXED_VECTOR_ITEMS = 8 };

/* A BytecodeIndex is an offset in the bytecode, above this many bits for a step within it. */
enum { BYTECODE_INDEX_SHIFT = 2 };

/* A JITCode is machine code. Its entry lies within its memory, and a map's addresses do too. */
enum jit_type { LLINT_CODE = 2, BASELINE_CODE, DFG_CODE, FTL_CODE };
enum {
    JIT_CODE_TYPE = 0x0c,
    JIT_CODE_ENTRY = 0x10,
    JIT_CODE_MEMORY = 0x18,
    BASELINE_LABELS = 0x68,
    BASELINE_LABEL_COUNT = 0x70,
    DFG_ORIGINS = 0x50,
    DFG_ADDRESS_MAP = 0x98,
    FTL_ORIGINS = 0x40,
    FTL_ADDRESS_MAP = 0x88,
    MEMORY_BYTES = 4,
    MEMORY_START = 8,
    ORIGINS_VECTOR = 8,
    ORIGINS_TO_WEAK_CELLS = 0x18, /* from the field of the origins to the cells that it relies on */
    INLINED_BLOCK = 0x08,
    INLINED_CALLER = 0x10
};

/* An OSRExit has a jump within its code. The lists of them lie this far before `ftl_memory`, and
 * the offsets that are negative count from the end of an exit. */
enum {
    DFG_EXITS = -0x38,
    FTL_EXITS = -0x50,
    OSR_EXIT_COUNT = 0,
    OSR_EXIT_KIND = 4,
    OSR_EXIT_ORIGIN = 8,
    OSR_EXIT_DFG_JUMP = -0x28,
    OSR_EXIT_FTL_JUMP = -0x10
};

/* These are slots above a frame pointer. The callee's executable is that of the code block. */
enum {
    FRAME_BLOCK = 16,
    FRAME_CALLEE = 24,
    FRAME_CALL_SITE = 36,
    FUNCTION_EXECUTABLE_OR_DATA = 0x18,
    FUNCTION_DATA_EXECUTABLE = 0x30,
    NATIVE_EXECUTABLE_NAME = 0x40,
    INTERNAL_FUNCTION_NAME = 0x20
};

/* Native code enters the VM by a frame that has these below it, in the earlier or the later way.
 * The VM is that of its callee. */
enum { ENTRY_VM = -64, ENTRY_PREVIOUS = -48, LATER_ENTRY_VM = -80, LATER_ENTRY_PREVIOUS = -56 };

/* A Structure is a shape of objects. Its own structure is the one that is its own. */
enum {
    STRUCTURE_OBJECT_TYPE = 0x09,
    STRUCTURE_LAST_OFFSET = 0x16,
    STRUCTURE_LAST_ATTRIBUTES = 0x14,
    STRUCTURE_PROTOTYPE = 0x30,
    STRUCTURE_PREVIOUS = 0x40, /* or its rare data, which has RARE_DATA_PREVIOUS */
    STRUCTURE_LAST_NAME = 0x48,
    STRUCTURE_TABLE = 0x60,
    RARE_DATA_PREVIOUS = 0x50, /* an id */
    TABLE_INDEX_SIZE = 0x08,
    TABLE_INDEX = 0x10, /* Its lowest bit says that the table is compact. */
    TABLE_KEYS = 0x18,
    TABLE_DELETED_KEYS = 0x1c,
    OBJECT_BUTTERFLY = 0x08,
    OBJECT_SLOTS = 0x10,
    BUTTERFLY_SLOTS = -0x10, /* They go on downwards. */
    FIRST_BUTTERFLY_OFFSET = 64,
    NOT_ENUMERABLE = 4 /* a mask of a property's attributes */
};

/* The VM's MegamorphicCache begins with its entries for reads and writes, which have structures. */
enum { LOOKUP_NAME = 0, LOOKUP_STRUCTURE = 8, LOOKUP_SIZE = 24, LOOKUPS = 2 * (2048 + 512) };

/* A RegExp's machine code points back to it, and its bytecode is on the stack while it runs. */
enum {
    REGEXP_PATTERN = 0x08,
    REGEXP_FLAGS = 0x1a,
    REGEXP_BYTECODE = 0x28,
    REGEXP_CODE = 0x30,
    YARR_MEMORIES = 0x18, /* for each of four kinds of match, 16 bytes apart */
    YARR_REGEXP = 0x60
};

/* A hash set has these before its slots. The size is a power of two, and one more than the mask. */
enum { SET_MASK = -8, SET_SIZE = -4 };

/* These are within the exported g_config. The bounds of executable memory are there three times,
 * and the sizes of the stack's zones, which follow the options, are in their right order. */
enum {
    CONFIG_CODE_START = 0,
    CONFIG_CODE_END = 8,
    POOL_POINTER = 0,
    POOL_CODE_START = 8,
    OPTIONS_ARE_FINAL = 0x01,
    OPTIONS_USE_JIT = 0x11,
    OPTIONS_STACK_SIZES = 0x18,
    COMPILERS_USE_BASELINE = 0,
    COMPILERS_USE_DFG = 1,
    COMPILERS_USE_REGEXP_JIT = 2,
    ALLOCATOR_START = 0x38, /* These three are in what POOL_POINTER points to. */
    ALLOCATOR_RESERVED = 0x48,
    ALLOCATOR_ALLOCATED = 0x50
};

#endif
