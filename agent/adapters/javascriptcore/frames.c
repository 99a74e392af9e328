#include "frames.h"

#include "objects/guards.h"
#include "x86_64.h"

bool jsc_is_native_code(const struct jsc_vm *vm, uint64_t address)
{
    if (span_has(vm->library.interpreter, address))
        return false;
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    return mapping && mapping->is_executable && !mapping->is_generated;
}

bool jsc_is_first_entry(const struct sample *sample, uint64_t frame_pointer, uint64_t heap)
{
    static const int64_t ways[][2] = {{ENTRY_VM, ENTRY_PREVIOUS},
                                      {LATER_ENTRY_VM, LATER_ENTRY_PREVIOUS}};
    for (size_t i = 0; heap && i < 2; i++)
        if (sample_u64(sample, frame_pointer + (uint64_t)ways[i][0]) == heap)
            return sample_u64(sample, frame_pointer + (uint64_t)ways[i][1]) == 0;
    return false;
}

/* WebAssembly's callees are no cells, and have a tag that no JavaScript value has. */
static bool is_wasm_callee(const struct jsc_vm *vm, uint64_t callee)
{
    return (callee & UINT64_C(0xfffe000000000007)) == 3 && target_mapping_at(vm->target, callee) &&
           !target_mapping_at(vm->target, callee)->is_executable;
}

/* ---- Where in its function a frame is ------------------------------------------------------ */

/* A call of JavaScript always stores its call site. The FTL stores none for a helper that cannot
 * throw, and a stub that has only begun may not have either, so the frame may hold an older one. */
static struct jsc_site_key find_site(struct jsc_vm *vm, const struct sample *sample,
                                     const struct native_frame *at, uint64_t frame_pointer,
                                     bool calls_native, const struct jsc_frame *frame)
{
    struct jsc_code *code = frame->code;
    uint32_t number;
    sample_read(sample, frame_pointer + FRAME_CALL_SITE, &number, sizeof number);
    struct jsc_site_key key = {code, JSC_NO_ORIGIN, JSC_AT_ORIGIN};
    struct jsc_site_key stored = {code, {number, 0}, JSC_AT_CALL_SITE};
    if (at->is_caller && (!calls_native || frame->is_interpreted))
        return stored;
    if (frame->is_interpreted) {
        if (at->registers[BYTECODE_REGISTER] == code->block.instructions)
            key.origin.bytecode = at->registers[OFFSET_REGISTER];
        return key;
    }
    /* A stub that was called, and not jumped to, has a return address on top of the stack. */
    bool is_top_stub = frame->is_in_stub && !at->is_caller;
    uint64_t address = is_top_stub ? sample_u64(sample, at->registers[SP]) - 1 : frame_address(at);
    bool is_in_code = span_has(code->span, address);
    if (is_in_code)
        key.origin = jsc_origin_of_address(vm, code, address);
    if (key.origin.bytecode != JSC_NO_BYTECODE)
        return key;
    bool may_be_older = is_top_stub || (code->type == FTL_CODE && is_in_code);
    if (may_be_older ? is_in_code && (at->is_caller || is_top_stub) &&
                           stores_call_site(vm->target, address, number)
                     : at->is_caller)
        return stored;
    return is_in_code ? jsc_place_between_marks(vm, code, address) : key;
}

/* ---- Which function a frame is ------------------------------------------------------------- */

/* Outside the block's own code, the innermost frame may be half built. It then takes a register or
 * the callee to prove the block. A closure may be dead by now, and so proves nothing either way. */
static bool is_proved(const struct jsc_vm *vm, const struct native_frame *at, uint64_t callee,
                      const struct jsc_frame *frame)
{
    const struct jsc_block *block = &frame->code->block;
    if (at->is_caller ||
        (frame->is_interpreted && at->registers[BYTECODE_REGISTER] == block->instructions) ||
        jsc_executable_of(&vm->memory, callee) == block->executable)
        return true;
    return jsc_cell_type(&vm->memory, callee) != FUNCTION_CELL;
}

static enum jsc_frame_kind kind_of(struct jsc_vm *vm, const struct sample *sample,
                                   const struct native_frame *at, uint64_t frame_pointer,
                                   struct jsc_frame *frame)
{
    uint64_t block = sample_u64(sample, frame_pointer + FRAME_BLOCK);
    uint64_t callee = sample_u64(sample, frame_pointer + FRAME_CALLEE);
    if (jsc_is_native_code(vm, frame->caller.registers[PC]))
        return JSC_FRAME_FOREIGN;
    frame->code = jsc_code_at(vm, block, sample->target_time);
    if (frame->code && span_has(frame->code->span, frame_address(at)))
        return JSC_FRAME_SCRIPT;
    if (is_wasm_callee(vm, callee))
        return JSC_FRAME_WASM;
    if (frame_pointer != at->registers[FP])
        return JSC_FRAME_PASSAGE;
    if (frame->code && is_proved(vm, at, callee, frame)) {
        frame->is_in_stub = !frame->is_interpreted;
        return JSC_FRAME_SCRIPT;
    }
    if ((!block || !at->is_caller) && (frame->host = jsc_host_at(vm, callee)))
        return JSC_FRAME_HOST;
    return block && !frame->code ? JSC_FRAME_UNNAMED : JSC_FRAME_PASSAGE;
}

/* Before its prologue, a function checks the number of its arguments. Its block is then in the
 * frame that its caller has begun. */
static bool is_being_entered(struct jsc_vm *vm, const struct sample *sample, uint64_t frame_pointer)
{
    uint64_t pc = sample->registers[PC], time = sample->target_time;
    const struct jsc_code *code =
        jsc_code_at(vm, sample_u64(sample, sample->registers[FP] + FRAME_BLOCK), time);
    if (span_has(vm->library.interpreter, pc) || (code && span_has(code->span, pc)))
        return false;
    code = jsc_code_at(vm, sample_u64(sample, frame_pointer + FRAME_BLOCK), time);
    return code && span_has(code->span, pc);
}

/* Gives the frame pointer of an innermost frame that is not in its register, or else 0. */
static uint64_t hidden_frame_pointer(struct jsc_vm *vm, const struct sample *sample)
{
    uint64_t sp = sample->registers[SP], entered = sp - FP_TO_CALLER_PC;
    uint64_t found = frame_pointer_at_edge(vm->target, sample->registers[PC], sp);
    uint64_t caller = sample_u64(sample, (found ? found : entered) + FP_TO_CALLER_PC);
    const struct mapping *mapping = target_mapping_at(vm->target, caller);
    if (!mapping || !mapping->is_executable)
        return 0;
    return found ? found : is_being_entered(vm, sample, entered) ? entered : 0;
}

/* Gives the frame pointer that the frame has, or is about to have, and finds its caller. */
static uint64_t find_caller(struct jsc_vm *vm, const struct sample *sample,
                            const struct native_frame *at, struct native_frame *caller)
{
    uint64_t hidden = at->is_caller ? 0 : hidden_frame_pointer(vm, sample);
    uint64_t frame_pointer = hidden ? hidden : at->registers[FP];
    *caller = (struct native_frame){.is_caller = true};
    caller->registers[PC] = sample_u64(sample, frame_pointer + FP_TO_CALLER_PC);
    caller->registers[SP] = frame_pointer + FP_TO_CALLER_SP;
    caller->registers[FP] =
        hidden ? at->registers[FP] : sample_u64(sample, frame_pointer + FP_TO_CALLER_FP);
    return frame_pointer;
}

void jsc_frame_read(struct jsc_vm *vm, const struct sample *sample, const struct native_frame *at,
                    bool calls_native, struct jsc_frame *frame)
{
    uint64_t frame_pointer = find_caller(vm, sample, at, &frame->caller);
    frame->is_interpreted = span_has(vm->library.interpreter, frame_address(at));
    frame->is_in_stub = false;
    const struct mapping *code = target_mapping_at(vm->target, frame->caller.registers[PC]);
    bool is_sound = code && code->is_executable &&
                    frame->caller.registers[SP] > at->registers[SP] &&
                    sample_bytes(sample, frame_pointer + FRAME_CALL_SITE, sizeof(uint32_t));
    frame->kind = is_sound ? kind_of(vm, sample, at, frame_pointer, frame) : JSC_FRAME_LOST;
    if (frame->kind != JSC_FRAME_SCRIPT)
        return;
    frame->site = jsc_site_at(vm, find_site(vm, sample, at, frame_pointer, calls_native, frame));
    if (!frame->site)
        frame->kind = JSC_FRAME_UNNAMED;
}
