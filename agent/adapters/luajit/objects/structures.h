/* LuaJIT's private structures, as built for 64-bit references ("GC64", the default on x86-64 and
 * the only mode on ARM64). The module reads them in place, and the reader copies them. A uint64_t
 * with the name of a thing is its address. What moves between releases is searched for. */
#ifndef JITTOP_LUAJIT_STRUCTURES_H
#define JITTOP_LUAJIT_STRUCTURES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t instruction;

static inline unsigned opcode_of(instruction bytecode)
{
    return bytecode & 0xff;
}

static inline unsigned operand_a(instruction bytecode)
{
    return bytecode >> 8 & 0xff;
}

static inline unsigned operand_d(instruction bytecode)
{
    return bytecode >> 16;
}

/* These opcodes have had the same numbers in every release of LuaJIT 2.1. */
enum opcode {
    OP_ISNEP = 11, /* the last of the comparisons */
    OP_ISF = 15,   /* the last of the tests, which a JMP follows */
    OP_MOV = 18,
    OP_LEN = 21,
    OP_CAT = 38,
    OP_KSTR,
    OP_KNIL = 44,
    OP_UCLO = 50,
    OP_FNEW,
    OP_TNEW,
    OP_TDUP,
    OP_GGET,
    OP_GSET,
    OP_TGETS = 57,
    OP_TSETV = 60,
    OP_TSETS,
    OP_TSETB,
    OP_CALLM = 65,
    OP_CALL,
    OP_CALLMT,
    OP_CALLT,
    OP_ITERC,
    OP_ITERN,
    OP_VARG,
    OP_ISNEXT,
    OP_RETM,
    OP_RET1 = 76,
    OP_FORI,
    OP_JFORI,
    OP_FORL,
    OP_IFORL,
    OP_JFORL,
    OP_ITERL,
    OP_IITERL,
    OP_JITERL,
    OP_LOOP,
    OP_ILOOP,
    OP_JLOOP,
    OP_JMP
};

static inline bool luajit_is_call(instruction bytecode)
{
    unsigned opcode = opcode_of(bytecode);
    return opcode == OP_CALLM || opcode == OP_CALL || opcode == OP_ITERC;
}

static inline bool luajit_is_return(instruction bytecode)
{
    return opcode_of(bytecode) >= OP_RETM && opcode_of(bytecode) <= OP_RET1;
}

/* A function's first instruction is a header. These count from FUNCF, whose number varies. */
enum { FUNCF, IFUNCF, JFUNCF, FUNCV, IFUNCV, JFUNCV, FUNCC, FUNCCW, HEADERS };

/* ---- Collected objects -------------------------------------------------------------------- */

enum { STRING_TAG = 4, THREAD_TAG = 6, PROTOTYPE_TAG, CLOSURE_TAG, TRACE_TAG, TABLE_TAG = 11 };

enum { SLOT = 8, ADDRESS_BITS = 47 };

/* Returns the address in a Lua value if that is an object with this tag, and otherwise 0. */
static inline uint64_t object_in(uint64_t value, unsigned tag)
{
    return ~value >> ADDRESS_BITS == tag ? value & ((UINT64_C(1) << ADDRESS_BITS) - 1) : 0;
}

/* The fields that follow the header start in what would be padding, so it cannot be a struct. */
#define OBJECT_HEADER                                                                              \
    uint64_t next;                                                                                 \
    uint8_t marks, tag

/* The text follows it directly. */
struct string {
    OBJECT_HEADER;
    uint32_t id, hash, length;
};

struct thread {
    OBJECT_HEADER;
    uint64_t global, gray, base, top, stack_end, stack, open_upvalues, environment;
    uint64_t entry; /* the native frame of its latest entry into the VM, with two flags */
    uint32_t stack_slots;
};

/* Below the base of a frame lie its closure and then its link. That is the caller's next
 * instruction, or the distance to the caller's base plus one of these. A continuation has two more
 * words below those: the code that it goes on with, and the caller's next instruction. */
enum { C_LINK = 1, CONTINUATION, VARARG_LINK, PCALL_LINK = 6, LINK_KINDS = 8 };

struct closure {
    OBJECT_HEADER;
    uint8_t builtin; /* 0 for a Lua function, 1 for a C function that is not LuaJIT's own */
    uint64_t environment, gray, bytecode;
    uint64_t c_function;
};

struct table {
    OBJECT_HEADER;
    uint64_t array, gray, metatable, nodes;
    uint32_t array_size, last_node;
};

struct node {
    uint64_t value, key, next;
};

enum { JIT_IS_OFF_HERE = 8 };

/* The bytecode follows it directly. */
struct prototype {
    OBJECT_HEADER;
    uint8_t parameters;
    uint32_t bytecode_count;
    uint64_t unused, gray, constants, upvalues;
    uint32_t object_count, number_count, size;
    uint8_t upvalue_count, flags;
    uint64_t chunk;
    int32_t first_line, line_count;
    uint64_t line_offsets, upvalue_names, variable_names;
};

/* Each instruction but the header has an offset from the first line, which is this wide. */
static inline size_t line_offset_bytes(const struct prototype *function)
{
    return function->line_count <= UINT8_MAX ? 1 : function->line_count <= UINT16_MAX ? 2 : 4;
}

/* The word after a snapshot's entries is the address of an instruction, above a byte that tells
 * how deep its frame is. */
struct snapshot {
    uint32_t first_entry;
    uint16_t reference, code_offset;
    uint8_t slots, top_slot, entries, taken;
};

/* `taken` stops here once the exit has a side trace. */
enum { EXIT_IS_DONE = 255 };

struct snapshot_entry {
    uint16_t reference;
    uint8_t flags, slot;
};

/* An instruction of the compiler's own language. Constants are numbered down from the bias. */
struct operation {
    uint16_t left, right;
    uint8_t type, opcode, place, spill;
};

enum { IR_NE = 9, IR_KGC = 24, IR_KNUM = 28, IR_SNEW = 79, IR_XSNEW, IR_TNEW, IR_TDUP, IR_CNEW };
enum { IR_CNEWI = 84, IR_BUFSTR = 87, IR_CONV = 91, IR_TOSTR = 93, IR_BIAS = 0x8000 };

enum { LINKS_TO_INTERPRETER = 6 };

struct trace {
    OBJECT_HEADER;
    uint16_t snapshot_count;
    uint32_t instructions_end;
    uint64_t unused, gray, instructions;
    uint32_t constants_start, entry_count;
    uint64_t snapshots, entries, start_prototype, start;
    instruction start_bytecode;
    uint32_t bytes;
    uint64_t machine_code;
    uint32_t loop_offset;
    uint16_t children, stack_adjustment, number, link, root, next_root, next_side;
    uint8_t sink_tags, top_slot, link_type;
};

enum trace_kind { ROOT_TRACE, SIDE_TRACE, STITCHED_TRACE, TRACE_KINDS };

static inline enum trace_kind luajit_kind_of(const struct trace *trace)
{
    if (trace->root)
        return SIDE_TRACE;
    return luajit_is_call(trace->start_bytecode) ? STITCHED_TRACE : ROOT_TRACE;
}

/* ---- The state ----------------------------------------------------------------------------
 * One block holds the main thread, the global state, the compiler and the dispatch table. */

enum { COLLECTOR_ATOMIC = 2, COLLECTOR_FINALIZING = 5 };
enum { HOOK_EVENTS = 0xf, LOOK_FOR_HANDLERS = 0xff };
enum { VM_COLLECTING = ~2, VM_EXITING = ~3, VM_RECORDING = ~4 };

struct global_state {
    uint64_t allocator, allocator_data, heap_bytes, threshold;
    uint8_t white, collector_phase, unread[111], hooks, dispatch_mode;
    uint8_t events; /* a bit for each that may have a handler, or LOOK_FOR_HANDLERS */
    uint8_t unread_too[36];
    int32_t activity; /* such as VM_COLLECTING, or the number of the trace that runs */
    uint64_t main_thread, scratch[9], registry;
};

/* This is the test by which LuaJIT itself puts an exit down to the garbage collector. */
static inline bool luajit_collector_is_waiting(const struct global_state *global)
{
    return global->collector_phase == COLLECTOR_ATOMIC ||
           global->collector_phase == COLLECTOR_FINALIZING;
}

/* This comes late in the global state. */
struct c_calls {
    instruction internal_header, external_header;
    uint64_t running_thread;
    uint64_t trace_base; /* the frame of the trace that runs, or 0 */
};

/* A place where traces failed to start, which is blacklisted once its delay has grown too long. */
struct penalty {
    uint64_t start;
    uint16_t delay, reason;
};

enum { JIT_IS_ON = 1, DEFAULT_OPTIMISATIONS = 0x3ff0000 };
enum { COMPILER_RECORDING = 0x11 };
enum { MAXTRACE = 0, MAXSIDE = 3, HOTEXIT = 7, SIZEMCODE = 13, MAXMCODE = 14, PARAMETERS };
enum { PENALTIES = 64 };

struct compiler {
    struct trace newest; /* Each trace is assembled here, where a copy stays behind. */
    uint64_t recording[6];
    uint32_t flags, unread[16], phase, unread_too[16];
    uint64_t constants[3], buffers[7];
    uint64_t traces;
    uint32_t first_free_trace, trace_slots, slots[308];
    int32_t parameters[PARAMETERS + 1];
    uint64_t exit_stubs[16];
    struct penalty penalties[PENALTIES];
    uint32_t next_penalty, caches[41];
    uint32_t exited_trace, exit, patch[6]; /* The exit is the last one that was taken. */
    uint64_t area, area_top, area_bottom, area_bytes, all_area_bytes;
};

_Static_assert(offsetof(struct global_state, registry) == 272, "as in LuaJIT");
_Static_assert(offsetof(struct compiler, traces) == 384, "as in LuaJIT");
_Static_assert(offsetof(struct compiler, all_area_bytes) == 384 + 2696, "as in LuaJIT");

/* How far a state's machine code reaches. Areas are freed before the stubs are forgotten. */
struct code_extent {
    uint64_t first_stub, area, top, bytes;
};

static inline struct code_extent luajit_extent_of(const struct compiler *compiler)
{
    return (struct code_extent){compiler->area ? compiler->exit_stubs[0] : 0, compiler->area,
                                compiler->area_top, compiler->all_area_bytes};
}

/* Code grows downwards within an area, and the first stub lies in the first area. */
static inline bool luajit_was_flushed(struct code_extent then, struct code_extent now)
{
    return now.bytes < then.bytes || (then.first_stub && now.first_stub != then.first_stub) ||
           (then.area && now.area == then.area && now.top > then.top);
}

/* The compiler starts within this many bytes of the global state. */
enum { COMPILER_WITHIN = 1024 };

/* Returns the offset of the compiler from a global state, of which `bytes` holds COMPILER_WITHIN
 * and the size of a compiler. Returns 0 if there is none, and on any machine but x86-64. */
size_t luajit_find_compiler(const void *bytes);

/* Gives the penalty of the instruction at this address, or NULL. */
const struct penalty *luajit_penalty_at(const struct compiler *compiler, uint64_t start);

/* Tells whether a place, which may be NULL, is bound to be blacklisted. That takes some 50,000
 * turns of a loop, which is a long wait if they are slow. */
bool luajit_is_hopeless(const struct penalty *penalty);

/* Returns a parameter such as MAXTRACE. All are 0 until the library `jit` is opened. */
int32_t luajit_parameter(const struct compiler *compiler, unsigned which);

#endif
