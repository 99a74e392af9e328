#include "callers.h"

#include "x86_64.h"

enum {
    MOST_SEARCHED_WORDS = 96,
    LARGEST_ARGUMENTS = 4096 /* bytes: a method has at most 255 */
};

struct position hotspot_caller_by_size(const struct walk *walk, uint64_t size, bool has_saved_fp)
{
    uint64_t sp = walk->at.sp + size;
    return (struct position){slot(walk, sp, -1), sp,
                             has_saved_fp ? pointer_in(walk, sp - 16, 0) : walk->at.fp};
}

struct position hotspot_caller_by_pointer(const struct walk *walk)
{
    uint64_t fp = walk->at.fp;
    return (struct position){sample_u64(walk->sample, fp + FP_TO_CALLER_PC), fp + FP_TO_CALLER_SP,
                             pointer_in(walk, fp + FP_TO_CALLER_FP, 0)};
}

bool hotspot_is_entry(const struct walk *walk, uint64_t address)
{
    return address && address == walk->index->stubs.entry_return;
}

bool hotspot_is_java_call(const struct walk *walk, uint64_t address)
{
    const struct stub *codelet = hotspot_codelet_at(&walk->index->stubs, address);
    const struct step *step = codelet ? NULL : step_at(walk, address);
    return codelet || hotspot_is_entry(walk, address) || (step && step->is_point);
}

bool hotspot_leave_transition(struct walk *walk, int return_address, uint64_t caller_sp)
{
    uint64_t candidates[] = {slot(walk, walk->at.sp, 0), in_register(walk, return_address),
                             slot(walk, walk->at.sp, 1)};
    if (caller_sp + LARGEST_ARGUMENTS - walk->at.sp > 64 * (uint64_t)LARGEST_ARGUMENTS)
        return false;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (hotspot_is_java_call(walk, candidates[i]))
            return move(walk, (struct position){candidates[i], caller_sp, walk->at.fp}, FROM_JAVA);
    return false;
}

/* The interpreter has FP, and needs no SP. An adapter for compiled callers takes the return address
 * off the stack and moves SP, and until then SP is as the call left it. */
static bool leave_frameless(struct walk *walk, const struct blob *blob)
{
    uint64_t sp = in_register(walk, ENTRY_CALLER_SP), pc = in_register(walk, ENTRY_RETURN_ADDRESS);
    if (sp - walk->at.sp > LARGEST_ARGUMENTS)
        sp = walk->at.sp;
    if (blob->profile == PROFILE_ADAPTER && hotspot_is_java_call(walk, pc))
        return move(walk, (struct position){pc, sp, walk->at.fp}, FROM_JAVA);
    return move(walk, hotspot_caller_by_size(walk, 8, false), FROM_JAVA);
}

/* Old return addresses lie about on the stack, so one counts only if its call leads to the stub. */
static bool try_caller(struct walk *walk, const struct blob *stub, struct position caller)
{
    const struct step *step = step_at(walk, caller.pc);
    return step && span_has(stub->code, step->callee) && move(walk, caller, FROM_HELPER);
}

/* The VM calls some stubs itself, and those have no frame. */
static bool leave_for_native(struct walk *walk, const struct blob *stub)
{
    struct native_frame caller = walk->stack->native.frame;
    struct native_stack rest;
    caller.registers[PC] = slot(walk, walk->at.sp, 0);
    caller.registers[SP] += 8;
    caller.is_caller = true;
    if (walk->arrival != BY_INTERRUPT || stub->frame_size ||
        !span_has(walk->index->jvm.library->text, caller.registers[PC]) ||
        !unwind_from(walk->sample, caller, NULL, NULL, &rest))
        return false;
    const uint64_t *found = rest.frame.registers;
    return move(walk, (struct position){found[PC], found[SP], found[FP]}, FROM_HELPER);
}

bool hotspot_leave_stub(struct walk *walk, const struct step *step)
{
    const struct blob *stub = &step->blob;
    if (stub->kind->traits & IS_FRAMELESS)
        return walk->arrival == BY_INTERRUPT && leave_frameless(walk, stub);
    struct position sized = hotspot_caller_by_size(walk, stub->frame_size, true),
                    pointed = hotspot_caller_by_pointer(walk);
    if (stub->frame_size && walk->arrival != BY_INTERRUPT) {
        const struct step *caller = step_at(walk, sized.pc);
        if (caller || hotspot_codelet_at(&walk->index->stubs, sized.pc))
            return move(walk, sized, FROM_HELPER);
    }
    if (try_caller(walk, stub,
                   hotspot_caller_by_size(walk, step->frame_size, step->has_saved_fp)) ||
        (stub->frame_size && try_caller(walk, stub, sized)) || try_caller(walk, stub, pointed))
        return true;
    if (hotspot_codelet_at(&walk->index->stubs, pointed.pc) &&
        span_has(stub->code, hotspot_callee_before(walk->index->jvm.target, pointed.pc)))
        return move(walk, pointed, FROM_HELPER);
    if (leave_for_native(walk, stub))
        return true;
    for (uint64_t words = 1; words <= MOST_SEARCHED_WORDS; words++)
        if (try_caller(walk, stub, hotspot_caller_by_size(walk, 8 * words, false)))
            return true;
    return false;
}

/* An anchor that has no return address leaves it on the stack. */
static struct position completed(const struct walk *walk, struct position saved)
{
    saved.pc = saved.pc ? saved.pc : slot(walk, saved.sp, -1);
    return saved;
}

bool hotspot_enter_saved(struct walk *walk, uint64_t anchor)
{
    const struct layout *at = &walk->index->jvm.at;
    struct target *target = walk->index->jvm.target;
    struct position saved = {target_u64(target, anchor + at->anchor_pc),
                             target_u64(target, anchor + at->anchor_sp),
                             target_u64(target, anchor + at->anchor_fp)};
    return saved.sp && move(walk, completed(walk, saved), FROM_HELPER);
}

bool hotspot_leave_callback(struct walk *walk, uint64_t anchor)
{
    const struct layout *at = &walk->index->jvm.at;
    struct position saved = {slot(walk, anchor + at->anchor_pc, 0),
                             slot(walk, anchor + at->anchor_sp, 0),
                             slot(walk, anchor + at->anchor_fp, 0)};
    if (anchor < walk->at.sp || !sample_bytes(walk->sample, anchor + at->anchor_sp, 8))
        return false;
    walk->stack->is_whole = !saved.sp;
    return saved.sp > anchor && move(walk, completed(walk, saved), FROM_HELPER);
}

bool hotspot_enter_next_chunk(struct walk *walk)
{
    if (walk->chunks_entered == walk->chunk_count)
        return false;
    walk->at.sp = walk->chunks[walk->chunks_entered++].start;
    return move(walk, hotspot_caller_by_size(walk, 0, true), FROM_JAVA);
}

bool hotspot_ends_chunk(const struct walk *walk, uint64_t end)
{
    return walk->chunks_entered && end >= walk->chunks[walk->chunks_entered - 1].end;
}

bool hotspot_leave_barrier(struct walk *walk)
{
    struct code_index *index = walk->index;
    if (walk->is_parking || walk->chunks_entered)
        return false;
    walk->chunk_count =
        hotspot_chunks_of(&index->chunks, &index->threads, walk->sample, walk->at.pc, walk->chunks);
    return hotspot_enter_next_chunk(walk);
}
