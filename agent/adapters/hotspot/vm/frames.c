#include "frames.h"

enum { MOST_FRAMES = 48 };

struct frame {
    uint64_t pc, sp, fp;
};

struct walk {
    struct code_index *index;
    const struct sample *sample;
    struct frame frame;
    bool is_interrupted; /* The frame is where the thread stopped, so it may be half built. */
    uint64_t position;   /* R13, while it belongs to the frame */
    struct activity activity;
};

static uint64_t slot(const struct walk *walk, uint64_t base, int64_t words)
{
    return sample_u64(walk->sample, base + 8 * (uint64_t)words);
}

/* Takes note of a method on the stack, and says whether to go on to its caller. */
static bool visit(struct walk *walk, struct java_frame frame)
{
    struct activity *activity = &walk->activity;
    if (!frame.method)
        return false;
    if (frame.method->is_native) {
        activity->state = CPU_RUNTIME;
        activity->opcode = NULL;
        if (!activity->place.method)
            activity->symbol = frame.method->function;
    }
    if (!activity->place.method || !frame.method->is_library)
        activity->place = frame;
    return activity->state == CPU_RUNTIME && (frame.method->is_library || frame.method->is_native);
}

/* ---- Finding the caller ------------------------------------------------------------------- */

static struct frame caller_by_size(const struct walk *walk, uint64_t size)
{
    uint64_t sp = walk->frame.sp + size;
    return (struct frame){slot(walk, sp, -1), sp, size > 8 ? slot(walk, sp, -2) : walk->frame.fp};
}

static struct frame caller_by_pointer(const struct walk *walk)
{
    uint64_t fp = walk->frame.fp;
    return (struct frame){slot(walk, fp, 1), fp + 16, slot(walk, fp, 0)};
}

/* Moves to a frame if it is one of Java's. */
static bool try_caller(struct walk *walk, struct frame caller)
{
    struct blob blob;
    if (!hotspot_codelet_at(&walk->index->stubs, caller.pc) &&
        !(hotspot_cache_find(&walk->index->cache, caller.pc, walk->sample->time, &blob) && blob.id))
        return false;
    walk->frame = caller;
    return true;
}

/* A stub may have no frame at all, one of a fixed size, or one that RBP leads out of. */
static bool leave_stub(struct walk *walk, const struct blob *blob)
{
    return (walk->is_interrupted && try_caller(walk, caller_by_size(walk, 8))) ||
           (blob->frame_size && try_caller(walk, caller_by_size(walk, blob->frame_size))) ||
           (blob->kind->keeps_frame_pointer && try_caller(walk, caller_by_pointer(walk)));
}

/* Where the VM calls Java, as to construct an exception, it saves the last Java frame. */
static bool leave_entry(struct walk *walk)
{
    const struct layout *at = &walk->index->jvm.at;
    uint64_t anchor =
        slot(walk, walk->frame.fp, (int64_t)at->entry_wrapper_slot) + at->wrapper_anchor;
    walk->frame = (struct frame){sample_u64(walk->sample, anchor + at->anchor_pc),
                                 sample_u64(walk->sample, anchor + at->anchor_sp),
                                 sample_u64(walk->sample, anchor + at->anchor_fp)};
    if (!walk->frame.pc)
        walk->frame.pc = slot(walk, walk->frame.sp, -1);
    return walk->frame.sp != 0;
}

/* ---- The kinds of frame. Each says whether it has moved on to the caller. ------------------- */

static const struct method *method_at_sample(const struct walk *walk, uint64_t address)
{
    const struct method *method = hotspot_method(&walk->index->methods, address);
    return method && walk->sample->time >= method->trusted_from ? method : NULL;
}

/* R13 is the position in the bytecode, and the frame has a copy while it calls out. While a frame
 * is being built or torn down RBP is the caller's, and on entry the method is in RBX. */
static struct java_frame interpreted_frame(const struct walk *walk, const struct stub *codelet)
{
    const struct method *method = method_at_sample(walk, slot(walk, walk->frame.fp, SLOT_METHOD));
    enum codelet_role role = walk->is_interrupted ? codelet->role : CODELET_PLAIN;
    uint64_t position = walk->position;
    if (method && !span_has(method->bytecode, position) && role == CODELET_PLAIN)
        position = slot(walk, walk->frame.fp, SLOT_POSITION);

    if (method && span_has(method->bytecode, position))
        return (struct java_frame){method, (int32_t)(position - method->bytecode.start), NULL};
    if (role == CODELET_ENTERS)
        method = method_at_sample(walk, walk->sample->registers[RBX]);
    else if (method && !method->is_native)
        method = NULL;
    return (struct java_frame){method, NO_BCI, NULL};
}

static bool walk_interpreted(struct walk *walk, const struct stub *codelet)
{
    struct activity *activity = &walk->activity;
    struct java_frame frame = interpreted_frame(walk, codelet);
    if (walk->is_interrupted)
        *activity = (struct activity){
            .state = CPU_INTERPRETED, .opcode = codelet->name, .owner = frame.method};
    else if (codelet->role == CODELET_THROWS && !activity->place.method)
        activity->symbol = SYMBOL_EXCEPTION;
    if (!visit(walk, frame) || (walk->is_interrupted && codelet->role == CODELET_ENTERS))
        return false;

    uint64_t sp = slot(walk, walk->frame.fp, SLOT_CALLER_SP);
    walk->frame = caller_by_pointer(walk);
    walk->frame.sp = sp;
    return true;
}

static bool walk_compiled(struct walk *walk, const struct blob *blob)
{
    struct methods *methods = &walk->index->methods;
    if (walk->is_interrupted)
        walk->activity = (struct activity){.state = CPU_COMPILED,
                                           .place.tier = hotspot_tier_name(blob),
                                           .owner = hotspot_method(methods, blob->method),
                                           .level = blob->level};
    struct scope scopes[MOST_SCOPES];
    size_t depth = hotspot_blob_scopes(&walk->index->jvm, blob, walk->frame.pc, false, scopes);
    if (!depth)
        scopes[depth++] = (struct scope){blob->method, NO_BCI};
    for (size_t i = 0; i < depth; i++)
        if (!visit(walk, (struct java_frame){hotspot_method(methods, scopes[i].method),
                                             scopes[i].bci, hotspot_tier_name(blob)}))
            return false;
    if (walk->is_interrupted)
        return leave_stub(walk, blob);
    walk->frame = caller_by_size(walk, blob->frame_size);
    return true;
}

static bool walk_stub(struct walk *walk, const struct blob *blob)
{
    struct activity *activity = &walk->activity;
    activity->state = CPU_RUNTIME;
    if (!activity->symbol && blob->profile == PROFILE_STUB && !blob->frame_size)
        activity->symbol = hotspot_routine_at(&walk->index->stubs, walk->frame.pc);
    if (!activity->symbol)
        activity->symbol = blob->kind->symbol;
    return leave_stub(walk, blob);
}

static bool walk_frame(struct walk *walk)
{
    struct code_index *index = walk->index;
    const struct stub *codelet = hotspot_codelet_at(&index->stubs, walk->frame.pc);
    if (codelet)
        return walk_interpreted(walk, codelet);
    if (!walk->is_interrupted && index->jvm.at.has[PART_CALLERS] &&
        walk->frame.pc == target_u64(index->jvm.target, index->jvm.at.entry_return))
        return leave_entry(walk);
    struct blob blob;
    if (!hotspot_cache_find(&index->cache, walk->frame.pc, walk->sample->time, &blob) ||
        blob.profile == PROFILE_INTERPRETER)
        return false;
    return blob.profile <= PROFILE_NATIVE ? walk_compiled(walk, &blob) : walk_stub(walk, &blob);
}

struct activity hotspot_activity(struct code_index *index, const struct sample *sample,
                                 const struct native_frame *start)
{
    const uint64_t *registers = start->registers;
    struct walk walk = {.index = index,
                        .sample = sample,
                        .frame = {registers[RIP], registers[RSP], registers[RBP]},
                        .is_interrupted = !start->is_caller,
                        .position = registers[R13],
                        .activity.state = start->is_caller ? CPU_RUNTIME : CPU_UNKNOWN};
    for (int i = 0; i < MOST_FRAMES && walk_frame(&walk); i++) {
        walk.is_interrupted = false;
        walk.position = 0;
    }
    return walk.activity;
}
