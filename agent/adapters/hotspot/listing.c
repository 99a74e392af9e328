#include "listing.h"

#include "objects/bytecode.h"
#include "x86_64.h"

enum { MOST_INSTRUCTIONS = 1 << 15 };

struct lister {
    struct code_index *index;
    struct debug_info info;
    struct listing *listing;
    const struct limits *limits;
    struct address_map calls; /* why each was not inlined, by the address of its bytecode */
};

/* An instruction has the place that a sample in it would be given. */
static bool add_position(const struct lister *lister, uint64_t address)
{
    struct outlook outlook = hotspot_look_ahead(&lister->index->cache, &lister->info, address);
    if (outlook.point.address == address)
        outlook = hotspot_look_ahead(&lister->index->cache, &lister->info,
                                     hotspot_decode(lister->index->jvm.target, address).end);
    struct java_frame scopes[MOST_SCOPES];
    struct stack_frame frames[MOST_SCOPES];
    size_t depth = hotspot_scopes_ahead(lister->index, &lister->info, outlook, scopes);
    size_t count = hotspot_frames_of(lister->index, lister->info.blob, scopes, depth, frames);
    return listing_add_position(lister->listing, address, frames, count, scopes[0].bci);
}

static void add_exit(const struct lister *lister, uint64_t call, uint64_t return_address,
                     int32_t request)
{
    const struct step *step = hotspot_step(lister->index, return_address, UINT64_MAX);
    if (!step || !step->is_point)
        return;
    listing_add_exit(
        lister->listing,
        (struct listed_exit){.address = call,
                             .opcode = hotspot_opcode(&lister->index->stubs, step->scopes[0]),
                             .reason = hotspot_trap_reason(&lister->index->jvm.at, request),
                             .function = step->frames[0].function,
                             .bytecode = step->scopes[0].bci,
                             .line = step->frames[0].line});
}

/* Of the copies of one call, one that is being executed says most. */
static void add_call(struct lister *lister, uint64_t return_address)
{
    const struct step *site = hotspot_step(lister->index, return_address, UINT64_MAX);
    if (!site || !site->is_point || site->blob.level != LEVEL_C2)
        return;
    struct call call = hotspot_call_at(lister->index, site);
    const char **reason = address_map_add(&lister->calls, address_of(site->scopes[0])),
               *found = hotspot_why_not_inlined(lister->limits, call);
    if (found && (!*reason || hotspot_obstacle(lister->limits, call) != OBSTACLE_UNUSED))
        *reason = found;
}

/* The place can change only after the prologue, a point, or an instruction that branches. */
static void add_instructions(struct lister *lister)
{
    const struct blob *blob = lister->info.blob;
    struct instruction last = {.end = blob->code.start, .flow = FLOW_JUMP};
    int32_t request = 0;
    for (int i = 0; i < MOST_INSTRUCTIONS && last.end < blob->code.end; i++) {
        uint64_t address = last.end;
        if ((last.flow != FLOW_ON || address == blob->frame_complete ||
             hotspot_point_from(&lister->info, address).address == address) &&
            !add_position(lister, address))
            return;
        last = hotspot_decode(lister->index->jvm.target, address);
        request = last.sets_request ? last.request : request;
        if (last.flow == FLOW_CALL && last.target && last.target == lister->index->cache.trap_entry)
            add_exit(lister, address, last.end, request);
        else if (last.flow == FLOW_CALL)
            add_call(lister, last.end);
    }
}

static bool add_bytecode(const struct lister *lister, const struct method *method)
{
    const struct stubs *stubs = &lister->index->stubs;
    for (struct java_frame at = {method, 0}; at.bci != NO_BCI;
         at.bci = hotspot_next_bci(stubs, at)) {
        struct stack_frame frame = hotspot_frame_of(&lister->index->methods, at);
        const char *text = hotspot_instruction_text(stubs, at);
        const char *const *reason = address_map_find(&lister->calls, address_of(at));
        if (text && reason && *reason)
            text = store_format(lister->index->jvm.store, "%s (not inlined: %s)", text, *reason);
        if (text && frame.function &&
            !listing_add_bytecode(lister->listing, frame.function, at.bci, frame.line, text))
            return false;
    }
    return true;
}

bool hotspot_list_code(struct code_index *index, const struct limits *limits, uint64_t address,
                       struct listing *listing)
{
    const struct step *step = hotspot_step(index, address, UINT64_MAX);
    if (!step || !step->owner || !step->blob.level)
        return false;
    const struct blob *blob = &step->blob;
    struct lister lister = {index, hotspot_debug_info(&index->jvm, blob), listing, limits,
                            ADDRESS_MAP(const char *)};
    const char *version = blob->entry_bci < 0 ? store_format(index->jvm.store, "id %u", blob->id)
                                              : store_format(index->jvm.store, "id %u, OSR at %d",
                                                             blob->id, blob->entry_bci);
    listing_name(listing, step->frames[step->frame_count - 1].function, hotspot_tier_name(blob),
                 version);
    listing_add_code(listing, blob->code, NULL);
    add_instructions(&lister);

    const struct method *methods[MOST_METHODS];
    size_t count = hotspot_methods_in(&lister.info, &index->methods, methods, MOST_METHODS);
    for (size_t i = 0; i < count && add_bytecode(&lister, methods[i]);)
        i++;
    address_map_clear(&lister.calls);
    return true;
}

const char *hotspot_name_code(struct code_index *index, uint64_t address)
{
    if (hotspot_codelet_at(&index->stubs, address))
        return "interpreter";
    const struct step *step = hotspot_step(index, address, UINT64_MAX);
    if (!step)
        return NULL;
    const struct method *method = step->owner;
    if (method && address >= step->blob.code.end)
        method =
            hotspot_method(&index->methods, hotspot_method_in_stub(index->jvm.target, address));
    return method ? method->short_name : step->symbol;
}
