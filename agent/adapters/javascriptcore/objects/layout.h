/* Where JavaScriptCore keeps what we read, as found in WebKitGTK 2.48 to 2.52 on x86-64. None of
 * it is public, so the comment on each group says what proves it at every read. */
#ifndef JITTOP_JAVASCRIPTCORE_LAYOUT_H
#define JITTOP_JAVASCRIPTCORE_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* This is what differs among releases. */
struct jsc_release {
    unsigned minor_version;
    uint8_t native_executable_type, script_callee_type; /* Each begins a run of cell types. */
    uint64_t provider_names;                            /* where the PROVIDER_ offsets begin */
    uint64_t ftl_memory;                                /* the JIT_CODE_MEMORY of the FTL */
    uint64_t config_options, config_compilers; /* where the OPTIONS_ and COMPILERS_ offsets begin */
};

/* Gives the release of this version or the last before it. The checks tell whether it fits. */
static inline struct jsc_release jsc_release_near(unsigned minor_version)
{
    static const struct jsc_release releases[] = {
        {48, 8, 25, 0x10, 0x140, 0x608, 0x61b},
        {50, 8, 25, 0x18, 0x148, 0x630, 0x642},
        {52, 10, 30, 0x18, 0x148, 0x610, 0x622},
    };
    size_t index = sizeof releases / sizeof *releases - 1;
    while (index > 0 && releases[index].minor_version > minor_version)
        index--;
    return releases[index];
}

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
    BLOCK_FLAGS = 0x12,
    BLOCK_BYTECODE_COST = 0x2c,
    BLOCK_HASH = 0x34,
    BLOCK_UNLINKED = 0x38,
    BLOCK_EXECUTABLE = 0x40,
    BLOCK_INSTRUCTIONS = 0x50,
    BLOCK_DISCARDS = 0x6a,
    BLOCK_JIT_CODE = 0x78,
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
enum { PROVIDER_ORIGIN = 0, PROVIDER_URL = 0x30, PROVIDER_TEXT = 0x68 };

/* A StringImpl has references, a length that fits, and characters that can be read. */
enum {
    STRING_REFERENCES = 0,
    STRING_LENGTH = 4,
    STRING_CHARACTERS = 8,
    STRING_FLAGS = 16,
    STRING_SIZE = 20,
    STRING_IS_LATIN1 = 4, /* a mask of its flags */
    STRING_CELL_TEXT = 8
};

/* An UnlinkedCodeBlock holds the bytecode, which is where its CodeBlock says. */
enum {
    UNLINKED_IS_CONSTRUCTOR = 0x17, /* the highest bit of this byte */
    UNLINKED_IS_BUILTIN = 0x1c,     /* the lowest bit of this byte */
    UNLINKED_INSTRUCTIONS = 0x50,
    UNLINKED_FAILED_BETS = 0x60,
    UNLINKED_EXPRESSIONS = 0xa0,
    FAILED_BET_KIND = 4,
    FAILED_BET_SIZE = 8,
    EXPRESSIONS_CHAPTERS = 0x08,
    EXPRESSIONS_WORDS = 0x0c,
    EXPRESSIONS_EXTRA_WORDS = 0x10,
    EXPRESSIONS_SIZE = 0x18
};

enum { VECTOR_ITEMS = 0, VECTOR_COUNT = 12 };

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
    INLINED_BLOCK = 0x08,
    INLINED_CALLER = 0x10
};

/* These are slots above a frame pointer. The callee's executable is that of the code block. */
enum {
    FRAME_RETURN_ADDRESS = 8,
    FRAME_BLOCK = 16,
    FRAME_CALLEE = 24,
    FRAME_CALL_SITE = 36,
    FUNCTION_EXECUTABLE_OR_DATA = 0x18,
    FUNCTION_DATA_EXECUTABLE = 0x30,
    NATIVE_EXECUTABLE_NAME = 0x40,
    INTERNAL_FUNCTION_NAME = 0x20
};

/* These begin at the exported g_config. The bounds of executable memory are there three times,
 * and the sizes of the stack's zones, which follow the options, are in their right order. */
enum {
    CONFIG_CODE_START = 0,
    CONFIG_CODE_END = 8,
    CONFIG_POOL = 0x5c8,
    CONFIG_CODE_START_AGAIN = 0x5d0,
    OPTIONS_ARE_FINAL = 0x01,
    OPTIONS_USE_JIT = 0x11,
    OPTIONS_STACK_SIZES = 0x18,
    COMPILERS_USE_BASELINE = 0,
    COMPILERS_USE_DFG = 1,
    COMPILERS_USE_REGEXP_JIT = 2,
    POOL_START = 0x38,
    POOL_RESERVED = 0x48,
    POOL_ALLOCATED = 0x50
};

#endif
