#include "inlining.h"

#include "x86_64.h"

/* A call of an interpreted method leads to a stub after the caller's own code. */
struct call hotspot_call_at(const struct code_index *index, const struct step *site)
{
    struct target *target = index->jvm.target;
    uint64_t address = hotspot_callee_before(target, site->point);
    struct call call = {.site = site, .is_virtual = hotspot_is_virtual_call(target, site->point)};
    if (span_has((struct span){site->blob.code.end, site->blob.end}, address))
        call.callee = hotspot_method(&index->methods, hotspot_method_in_stub(target, address));
    else if ((call.entry = hotspot_step(index, address, UINT64_MAX)))
        call.callee = call.entry->owner;
    return call;
}

static uint32_t code_size(struct call call)
{
    return call.entry && call.entry->blob.level == LEVEL_C2 ? size_of(call.entry->blob.code) : 0;
}

static bool is_recursive(struct call call)
{
    for (size_t i = 0; i < call.site->depth; i++)
        if (call.site->scopes[i].method == call.callee)
            return true;
    return false;
}

enum obstacle hotspot_obstacle(const struct limits *limits, struct call call)
{
    const struct inline_limits *most = &limits->most_inlined;
    if (call.entry && is_symbol(call.entry->symbol, SYMBOL_RESOLUTION))
        return OBSTACLE_UNUSED;
    if (call.is_virtual)
        return OBSTACLE_CLASSES;
    if (!call.callee)
        return OBSTACLE_UNKNOWN;
    if (call.callee->is_native)
        return OBSTACLE_NATIVE;
    if (hotspot_command_against(limits, call.callee))
        return OBSTACLE_COMMAND;
    if (is_recursive(call))
        return OBSTACLE_RECURSION;
    if (size_of(call.callee->bytecode) > most->hot_bytecode)
        return OBSTACLE_BYTECODE;
    if (code_size(call) > most->code)
        return OBSTACLE_CODE;
    if (call.callee->makes_exception)
        return OBSTACLE_EXCEPTION;
    if (call.site->frame_count > most->depth + 1)
        return OBSTACLE_DEPTH;
    return size_of(call.callee->bytecode) > most->bytecode && !limits->is_in_force[EFFECT_WEAKENED]
               ? OBSTACLE_RARE
               : OBSTACLE_UNKNOWN;
}

const char *hotspot_why_not_inlined(const struct limits *limits, struct call call)
{
    static const char *const plain[OBSTACLE_UNKNOWN + 1] = {
        [OBSTACLE_RECURSION] = "it is recursive",
        [OBSTACLE_NATIVE] = "it is native",
        [OBSTACLE_EXCEPTION] = "it makes an exception",
        [OBSTACLE_CLASSES] = "the call has met many classes",
        [OBSTACLE_UNUSED] = "the call is not being executed"};
    struct store *store = limits->index->jvm.store;
    const struct inline_limits *most = &limits->most_inlined;
    enum obstacle obstacle = hotspot_obstacle(limits, call);
    switch (obstacle) {
    case OBSTACLE_BYTECODE:
        return store_format(store, "it has %u bytes of bytecode, over the %u of -XX:FreqInlineSize",
                            size_of(call.callee->bytecode), most->hot_bytecode);
    case OBSTACLE_COMMAND:
        return store_format(store, "it is barred by -XX:CompileCommand=%s",
                            hotspot_command_against(limits, call.callee));
    case OBSTACLE_DEPTH:
        return store_format(store,
                            "its caller is inlined %u deep, over the %u of -XX:MaxInlineLevel",
                            call.site->frame_count - 1U, most->depth);
    case OBSTACLE_CODE:
        return store_format(store,
                            "it has %u bytes of machine code, over the %u of -XX:InlineSmallCode",
                            code_size(call), most->code);
    case OBSTACLE_RARE:
        return store_format(store,
                            "it has %u bytes of bytecode, and over the %u of -XX:MaxInlineSize "
                            "only a frequent call is inlined",
                            size_of(call.callee->bytecode), most->bytecode);
    default:
        return plain[obstacle];
    }
}
