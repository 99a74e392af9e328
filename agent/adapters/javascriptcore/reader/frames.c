#include "frames.h"

/* The interpreter keeps the start of the bytecode, and its offset in it, in these. */
enum { BYTECODE_REGISTER = R13, OFFSET_REGISTER = R8 };

static uint64_t slot(const struct jsc_stack *stack, uint64_t frame_pointer, uint64_t offset)
{
    return sample_u64(stack->sample, frame_pointer + offset);
}

static bool read_code(const struct jsc_stack *stack, uint64_t frame_pointer, struct jsc_code *code)
{
    return jsc_code_read(stack->memory, slot(stack, frame_pointer, FRAME_BLOCK), code) &&
           jsc_block_existed(&code->block, stack->sample->time);
}

/* Gives 0 unless the cell is an ordinary function. */
static uint64_t executable_of(const struct jsc_memory *memory, uint64_t callee)
{
    if (jsc_cell_type(memory, callee) != FUNCTION_CELL)
        return 0;
    uint64_t pointer = jsc_u64(memory, callee + FUNCTION_EXECUTABLE_OR_DATA);
    return pointer & 1 ? jsc_u64(memory, pointer - 1 + FUNCTION_DATA_EXECUTABLE) : pointer;
}

/* Gives 0 unless the cell is a native function. */
static uint64_t host_name_of(const struct jsc_memory *memory, uint64_t callee)
{
    if (jsc_cell_type(memory, callee) == INTERNAL_FUNCTION_CELL) {
        uint64_t name = jsc_u64(memory, callee + INTERNAL_FUNCTION_NAME);
        bool is_string = jsc_cell_type(memory, name) == STRING_CELL;
        return is_string ? jsc_u64(memory, name + STRING_CELL_TEXT) : 0;
    }
    uint64_t executable = executable_of(memory, callee);
    bool is_native = jsc_cell_type(memory, executable) == NATIVE_EXECUTABLE;
    return is_native ? jsc_u64(memory, executable + NATIVE_EXECUTABLE_NAME) : 0;
}

/* WebAssembly's callees are no cells, and have a tag that no JavaScript value has. */
static bool is_wasm_callee(uint64_t callee)
{
    return (callee & UINT64_C(0xfffe000000000007)) == 3 && callee > 4096;
}

static bool is_native_code(const struct jsc_stack *stack, uint64_t address)
{
    const struct mapping *mapping = target_mapping_at(stack->target, address);
    return mapping && mapping->is_executable && !mapping->is_generated &&
           !span_has(stack->library->interpreter, address);
}

/* ---- Where in its function a frame is ------------------------------------------------------ */

static uint32_t call_site_of(const struct jsc_stack *stack, const struct native_frame *at)
{
    uint32_t call_site = UINT32_MAX;
    sample_read(stack->sample, at->registers[RBP] + FRAME_CALL_SITE, &call_site, sizeof call_site);
    return call_site;
}

/* Optimised code stores no call site for a helper that cannot throw, so the frame may hold an older
 * one. The instruction that stores it comes shortly before the call. */
static bool stores_call_site(const struct jsc_stack *stack, uint64_t call, uint32_t call_site)
{
    uint8_t code[128], store[7] = {0xc7, 0x45, FRAME_CALL_SITE}; /* movl $NUMBER, 36(%rbp) */
    memcpy(store + 3, &call_site, sizeof call_site);
    target_read(stack->target, call - sizeof code, code, sizeof code);
    return memmem(code, sizeof code, store, sizeof store);
}

static void find_origin(const struct jsc_stack *stack, const struct native_frame *at,
                        bool calls_native, struct jsc_frame *frame)
{
    const struct jsc_code *code = &frame->code;
    if (frame->is_interpreted && !at->is_caller) {
        if (at->registers[BYTECODE_REGISTER] == code->block.instructions)
            frame->origin.bytecode = at->registers[OFFSET_REGISTER];
        return;
    }
    /* A stub that was called, and not jumped to, has a return address on top of the stack. */
    bool is_top_stub = frame->is_in_stub && !at->is_caller;
    uint64_t address =
        is_top_stub ? sample_u64(stack->sample, at->registers[RSP]) - 1 : frame_address(at);
    if (jsc_origin_of_address(stack->memory, code, address, &frame->origin))
        return;

    uint32_t call_site = call_site_of(stack, at);
    bool is_in_code = span_has(code->span, address);
    bool may_be_older = is_top_stub || (code->type == FTL_CODE && calls_native && is_in_code);
    if (may_be_older ? is_in_code && stores_call_site(stack, address, call_site) : at->is_caller)
        jsc_origin_of_call_site(stack->memory, code, call_site, &frame->origin);
}

/* ---- Which function a frame is ------------------------------------------------------------- */

/* As a function begins and as it returns, the frame pointer is still or again its caller's. */
static bool find_code_around(const struct jsc_stack *stack, const struct native_frame *at,
                             struct jsc_frame *frame)
{
    uint64_t rsp = at->registers[RSP], address = frame_address(at);
    const uint64_t frame_pointers[] = {at->registers[RBP], rsp - sizeof rsp, rsp};
    for (size_t i = 0; i < (at->is_caller ? 1 : 3); i++) {
        if (!read_code(stack, frame_pointers[i], &frame->code) ||
            !span_has(frame->code.span, address))
            continue;
        if (i > 0) {
            frame->caller.registers[RIP] = slot(stack, frame_pointers[i], FRAME_RETURN_ADDRESS);
            frame->caller.registers[RBP] = at->registers[RBP];
            frame->caller.registers[RSP] = frame_pointers[i] + FRAME_BLOCK;
        }
        return true;
    }
    return false;
}

/* Without an address in the block's own code, it takes a register or the callee to prove it. A
 * closure may be dead by now, and so proves nothing either way. */
static bool find_code_of_frame(const struct jsc_stack *stack, const struct native_frame *at,
                               struct jsc_frame *frame)
{
    const struct jsc_block *block = &frame->code.block;
    if (!read_code(stack, at->registers[RBP], &frame->code) ||
        (frame->is_interpreted && frame->code.type >= DFG_CODE))
        return false;
    if (frame->is_interpreted && at->registers[BYTECODE_REGISTER] == block->instructions)
        return true;
    uint64_t callee = slot(stack, at->registers[RBP], FRAME_CALLEE);
    if (executable_of(stack->memory, callee) == block->executable)
        return true;
    return jsc_cell_type(stack->memory, block->executable) != FUNCTION_EXECUTABLE &&
           jsc_cell_type(stack->memory, callee) == SCRIPT_CALLEE_CELL;
}

static enum jsc_frame_kind classify(const struct jsc_stack *stack, const struct native_frame *at,
                                    struct jsc_frame *frame)
{
    uint64_t callee = slot(stack, at->registers[RBP], FRAME_CALLEE);
    if (!frame->is_interpreted && find_code_around(stack, at, frame))
        return JSC_FRAME_SCRIPT;
    if (is_native_code(stack, frame->caller.registers[RIP]))
        return JSC_FRAME_FOREIGN;
    if (is_wasm_callee(callee))
        return JSC_FRAME_WASM;
    if (find_code_of_frame(stack, at, frame)) {
        frame->is_in_stub = !frame->is_interpreted;
        return JSC_FRAME_SCRIPT;
    }
    frame->host_name = host_name_of(stack->memory, callee);
    if (frame->host_name)
        return JSC_FRAME_HOST;
    bool has_no_block = !slot(stack, at->registers[RBP], FRAME_BLOCK);
    return at->is_caller && callee && has_no_block ? JSC_FRAME_LINKING : JSC_FRAME_UNKNOWN;
}

struct jsc_frame jsc_frame_read(const struct jsc_stack *stack, const struct native_frame *at,
                                bool calls_native)
{
    uint64_t frame_pointer = at->registers[RBP];
    struct jsc_frame frame = {
        .is_interpreted = span_has(stack->library->interpreter, frame_address(at)),
        .caller = {.registers = {[RIP] = slot(stack, frame_pointer, FRAME_RETURN_ADDRESS),
                                 [RBP] = slot(stack, frame_pointer, 0),
                                 [RSP] = frame_pointer + FRAME_BLOCK},
                   .is_caller = true},
        .origin = {.bytecode = JSC_NO_BYTECODE},
    };
    frame.kind = classify(stack, at, &frame);
    if (frame.kind == JSC_FRAME_SCRIPT)
        find_origin(stack, at, calls_native, &frame);
    return frame;
}
