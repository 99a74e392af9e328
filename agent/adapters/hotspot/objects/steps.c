#include "steps.h"

#include "agent/adapters/hotspot/x86_64.h"
#include "bytecode.h"

size_t hotspot_frames_of(const struct code_index *index, const struct blob *blob,
                         const struct java_frame *scopes, size_t depth, struct stack_frame *frames)
{
    size_t count = 0;
    for (size_t i = 0; i < depth; i++) {
        if (i && scopes[i].method->is_glue)
            continue;
        if (count)
            frames[count - 1].is_inlined = true;
        frames[count] = hotspot_frame_of(&index->methods, scopes[i]);
        if (!frames[count].function)
            frames[count] = (struct stack_frame){.function = scopes[i].method->function};
        frames[count++].tier = hotspot_tier_name(blob);
    }
    return count;
}

/* Turns the scopes of the point after a bare loop into the loop's. With some collectors C2 splits a
 * loop into an inner one and an outer one, which has a safepoint. Otherwise the loop is where its
 * checks lead, in one of the point's methods, or in a method that has returned. */
static size_t scopes_of_loop(const struct code_index *index, const struct debug_info *info,
                             struct point head, struct java_frame *scopes, size_t depth)
{
    if (hotspot_ends_loop(&index->stubs, scopes[0]) &&
        (!head.address || hotspot_flag_is(&index->jvm, "UseCountedLoopSafepoints", true)))
        return depth;
    if (head.address)
        return hotspot_scopes(info, &index->methods, head, scopes);
    for (size_t i = 0; i < depth; i++) {
        struct outline outline = hotspot_outline(&index->stubs, scopes[i].method);
        if (outline.loops == 1 && (scopes[i].bci == NO_BCI || outline.loop_bci < scopes[i].bci)) {
            scopes[i].bci = outline.loop_bci;
            memmove(scopes, scopes + i, (depth - i) * sizeof *scopes);
            return depth - i;
        }
    }
    scopes[0] = (struct java_frame){scopes[depth - 1].method, NO_BCI};
    return 1;
}

/* With no point ahead, code is on the way to the method's return, if there is only one. Where a
 * point cannot be read, the method is known and its line is not. */
size_t hotspot_scopes_ahead(const struct code_index *index, const struct debug_info *info,
                            struct outlook outlook, struct java_frame scopes[MOST_SCOPES])
{
    size_t depth = hotspot_scopes(info, &index->methods, outlook.point, scopes);
    if (depth)
        return outlook.bare_loop ? scopes_of_loop(index, info, outlook.loop_head, scopes, depth)
                                 : depth;
    scopes[0] = (struct java_frame){hotspot_method(&index->methods, info->blob->method), NO_BCI};
    if (!scopes[0].method || outlook.point.address || !info->point_count)
        return scopes[0].method != NULL;
    if (outlook.bare_loop)
        return scopes_of_loop(index, info, outlook.loop_head, scopes, 1);
    struct outline outline = hotspot_outline(&index->stubs, scopes[0].method);
    if (outlook.is_in_prologue || outline.returns == 1)
        scopes[0].bci = outlook.is_in_prologue ? 0 : outline.return_bci;
    return 1;
}

static bool add_frames(const struct code_index *index, const struct debug_info *info,
                       struct outlook outlook, struct step *step)
{
    struct java_frame scopes[MOST_SCOPES];
    step->is_point = step->is_point && hotspot_scopes(info, &index->methods, outlook.point, scopes);
    size_t depth = hotspot_scopes_ahead(index, info, outlook, scopes);
    step->frames = store_allocate(index->jvm.store, depth, sizeof *step->frames);
    step->scopes = store_allocate(index->jvm.store, depth, sizeof *step->scopes);
    if (!depth || !step->frames || !step->scopes)
        return false;
    for (size_t i = 0; i < depth; i++) {
        step->scopes[i] = scopes[i];
        step->makes_exception |= scopes[i].method->makes_exception;
    }
    step->depth = (uint8_t)depth;
    step->frame_count = (uint8_t)hotspot_frames_of(index, &step->blob, scopes, depth, step->frames);

    /* Whatever a method of one line inlines is at that line too. */
    bool is_known = outlook.is_exact || outlook.is_in_prologue || index->jvm.records_every_line;
    for (size_t i = 0; !is_known && i + (step->owner->line_count == 1) < step->frame_count; i++)
        step->frames[i].is_near = step->frames[i].line != 0;
    return true;
}

static void name_stub(struct code_index *index, uint64_t address, struct step *step)
{
    const struct stub *routine = step->blob.profile == PROFILE_STUB && !step->blob.frame_size
                                     ? hotspot_routine_at(&index->stubs, address)
                                     : NULL;
    step->symbol = routine ? store_text(index->jvm.store, routine->name) : step->blob.kind->symbol;
    if (routine && strstr(routine->name, "secondary_supers"))
        step->symbol = SYMBOL_TYPE_CHECK;
    step->builtin = hotspot_builtin_named(index->jvm.store, step->symbol, false);
}

static uint64_t stamp_of(const struct blob *blob)
{
    return hash_number(hash_number(blob->address, blob->id), (uintptr_t)blob->kind);
}

static bool fill_step(void *data, uint64_t address, void *value)
{
    struct code_index *index = data;
    struct step *step = value;
    if (!hotspot_cache_find(&index->cache, address, &step->blob) ||
        step->blob.profile == PROFILE_INTERPRETER)
        return false;
    struct debug_info info = hotspot_debug_info(&index->jvm, &step->blob);
    struct outlook outlook = {.frame_size = 8};
    if (step->blob.frame_size && address < step->blob.code.end)
        outlook = hotspot_look_ahead(&index->cache, &info, address);
    else if (step->blob.frame_size)
        outlook = (struct outlook){.frame_size = step->blob.frame_size, .has_saved_fp = true};
    step->stamp = stamp_of(&step->blob);
    step->checked_in = index->cache.epoch;
    step->frame_size = outlook.frame_size < UINT32_MAX ? (uint32_t)outlook.frame_size : 0;
    step->has_saved_fp = outlook.has_saved_fp;
    step->is_point = outlook.point.address == address;
    step->is_exact = outlook.is_exact;
    step->is_in_prologue = outlook.is_in_prologue;
    step->tests_cache = outlook.search != 0;
    step->point = outlook.point.address;
    step->symbol = outlook.symbol;
    step->callee = hotspot_callee_before(index->jvm.target, address);
    if (step->blob.profile > PROFILE_NATIVE) {
        name_stub(index, address, step);
        return true;
    }
    step->owner = hotspot_method(&index->methods, step->blob.method);
    return step->owner && add_frames(index, &info, outlook, step);
}

/* While no code is freed, a step holds without a look at the JVM. */
static uint64_t stamp_step(void *data, uint64_t address)
{
    struct code_index *index = data;
    struct step *known = cache_peek(index->steps, address);
    struct blob blob;
    if (known && known->checked_in == index->cache.epoch)
        return known->stamp;
    if (!hotspot_cache_find(&index->cache, address, &blob))
        return 0;
    if (known && known->stamp == stamp_of(&blob))
        known->checked_in = index->cache.epoch;
    return stamp_of(&blob);
}

/* ---- Surveys ------------------------------------------------------------------------------ */

/* A loop that was unrolled takes the same monitor at several points. */
static uint64_t sole_lock(struct code_index *index, const struct debug_info *info)
{
    const struct step *lock = NULL;
    struct point point = {.address = info->blob->code.start};
    for (int i = 0;
         i < MOST_POINTS && (point = hotspot_point_from(info, point.address + 1)).address; i++) {
        struct blob stub;
        if (!hotspot_cache_find(&index->cache,
                                hotspot_callee_before(index->jvm.target, point.address), &stub) ||
            !is_symbol(stub.kind->symbol, SYMBOL_LOCKING))
            continue;
        const struct step *step = hotspot_step(index, point.address, UINT64_MAX);
        if (!step || (lock && lock->depth != step->depth))
            return 0;
        for (size_t depth = 0; lock && depth < step->depth; depth++)
            if (address_of(lock->scopes[depth]) != address_of(step->scopes[depth]))
                return 0;
        lock = step;
    }
    return lock ? lock->point : 0;
}

static bool fill_survey(void *data, uint64_t address, void *value)
{
    struct code_index *index = data;
    const struct step *step = hotspot_step(index, address, UINT64_MAX);
    if (!step)
        return false;
    struct debug_info info = hotspot_debug_info(&index->jvm, &step->blob);
    const struct method *methods[MOST_METHODS];
    size_t count = hotspot_methods_in(&info, &index->methods, methods, MOST_METHODS);
    while (count && !hotspot_outline(&index->stubs, methods[count - 1]).loops)
        count--;
    *(struct survey *)value = (struct survey){count == 0, sole_lock(index, &info)};
    return true;
}

struct survey hotspot_survey(const struct code_index *index, const struct step *step)
{
    const struct survey *survey = cache_get(index->surveys, step->blob.code.start);
    return survey ? *survey : (struct survey){0};
}

void hotspot_steps_open(struct code_index *index)
{
    static const struct cache_type steps = {sizeof(struct step), stamp_step, fill_step},
                                   surveys = {sizeof(struct survey), stamp_step, fill_survey};
    index->steps = cache_open(index->jvm.store, &steps, index);
    index->surveys = cache_open(index->jvm.store, &surveys, index);
}

struct step *hotspot_step(const struct code_index *index, uint64_t address, uint64_t time)
{
    struct step *step =
        hotspot_cache_holds(&index->cache, address) ? cache_get(index->steps, address) : NULL;
    return step && time >= step->blob.trusted_from ? step : NULL;
}
