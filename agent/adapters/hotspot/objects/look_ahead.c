#include "look_ahead.h"

#include "agent/adapters/hotspot/x86_64.h"

enum {
    MOST_INSTRUCTIONS = 512,
    MOST_GUARDS = 8,
    LONGEST_SLOW_PATH = 48,  /* instructions from a guard's target to its call of a stub */
    LONGEST_ALLOCATION = 96, /* bytes that set up an object after its room is taken */
    LONGEST_LEAD_IN = 2048,  /* bytes from a loop's checks to the last of its unrolled copies */
    LONGEST_CACHE_TEST = 6, /* instructions that load a class and the interface that it remembers */
    HALF_SEARCH = 20,       /* bytes of loads before a search's scan, and of stores after it */
    LONGEST_FAILED_CAST = 48 /* bytes from that scan to the end of its trap */
};

/* A call of a stub that traps, throws, allocates or locks. */
struct slow_path {
    struct point point;
    const char *symbol, *reason; /* The second is that of a trap. Either may be NULL. */
};

/* Follows a branch's target to the call that it leads straight to, or gives zeroes. The copies of
 * an unrolled loop jump to one call that they share. */
static struct slow_path slow_path(struct code_cache *cache, const struct debug_info *info,
                                  uint64_t address)
{
    struct target *target = info->jvm->target;
    struct slow_path path = {0}, none = {0};
    struct instruction instruction = {0}, request = {0};
    for (int i = 0; i < LONGEST_SLOW_PATH && span_has(info->blob->code, address) &&
                    (instruction.flow == FLOW_ON || instruction.flow == FLOW_JUMP);
         i++) {
        instruction = hotspot_decode(target, address);
        request = instruction.sets_request ? instruction : request;
        address = instruction.flow == FLOW_JUMP ? instruction.target : instruction.end;
    }
    if (instruction.flow != FLOW_CALL)
        return none;
    struct blob stub;
    path.point = hotspot_point_from(info, address);
    if (path.point.address != address ||
        !hotspot_cache_find(cache, hotspot_callee_before(target, address), &stub) ||
        !(stub.kind->traits & IS_SLOW_PATH))
        return none;
    path.symbol = stub.kind->symbol;
    if (request.sets_request && is_symbol(path.symbol, SYMBOL_TRAP))
        path.reason = hotspot_trap_reason(&info->jvm->at, request.request);
    return path;
}

/* A call that has met two classes tests for the second out of line, and traps only after that. */
static struct point guarded_point(struct code_cache *cache, const struct debug_info *info,
                                  uint64_t address)
{
    struct target *target = info->jvm->target;
    struct slow_path path = slow_path(cache, info, address);
    if (path.point.address)
        return path.point;
    struct instruction second = hotspot_decode(target, hotspot_decode(target, address).end);
    if (second.flow == FLOW_BRANCH)
        path = slow_path(cache, info, second.target);
    return path.reason && strstr(path.reason, "bimorphic") ? path.point : (struct point){0};
}

static struct span code_before(const struct debug_info *info, uint64_t address, size_t reach)
{
    return (struct span){address - smaller(address - info->blob->code.start, reach), address};
}

/* Most of an allocation's time is spent on the new object's first stores, after the guard. */
static struct point allocation_before(struct code_cache *cache, const struct debug_info *info,
                                      uint64_t address)
{
    struct span code = code_before(info, address, LONGEST_ALLOCATION);
    struct branch branch;
    while ((branch = hotspot_last_branch(info->jvm->target, code)).address && !branch.is_if_above)
        code.end = branch.address;
    struct slow_path path =
        branch.address ? slow_path(cache, info, branch.target) : (struct slow_path){0};
    return is_symbol(path.symbol, SYMBOL_ALLOCATION) ? path.point : (struct point){0};
}

/* C2 moves a loop's checks in front of it, and their traps lead to its head. */
static struct point head_of_loop(struct code_cache *cache, const struct debug_info *info,
                                 uint64_t start)
{
    struct span code = code_before(info, start, LONGEST_LEAD_IN);
    for (struct branch branch; (branch = hotspot_last_branch(info->jvm->target, code)).address;
         code.end = branch.address) {
        struct slow_path path = slow_path(cache, info, branch.target);
        if (path.reason && (strstr(path.reason, "predicate") || strstr(path.reason, "loop_limit")))
            return path.point;
    }
    return (struct point){0};
}

static struct outlook in_prologue(const struct debug_info *info, uint64_t address)
{
    struct outlook outlook = {
        .is_in_prologue = true, .frame_size = info->blob->frame_size, .has_saved_fp = true};
    for (int i = 0; i < MOST_INSTRUCTIONS && address < info->blob->frame_complete; i++) {
        struct instruction instruction = hotspot_decode(info->jvm->target, address);
        outlook.frame_size -= (uint64_t)instruction.stack_growth;
        outlook.has_saved_fp &= !instruction.saves_fp;
        address = instruction.end;
    }
    return outlook;
}

static bool leaves(const struct blob *blob, const struct instruction *instruction)
{
    return instruction->flow == FLOW_RETURN ||
           (instruction->flow == FLOW_JUMP && !span_has(blob->code, instruction->target) &&
            (instruction->target || !blob->level));
}

/* The search of a class's interfaces may lie before the loop that branches to it. */
static bool closes_loop(const struct debug_info *info, const struct instruction *instruction)
{
    return instruction->flow != FLOW_CALL && instruction->target < instruction->end &&
           instruction->target > info->blob->frame_complete &&
           !hotspot_search_from(info->jvm->target, instruction->target);
}

/* The frame is whole at a point, and throughout code that has none. Only the return address is left
 * where code leaves. */
static struct outlook in_body(struct code_cache *cache, const struct debug_info *info,
                              uint64_t address)
{
    struct outlook outlook = {.point = hotspot_point_from(info, address), .has_saved_fp = true};
    uint64_t growth = 0, size = info->blob->frame_size, turn = 0;
    bool restores_fp = false, is_over = false;
    for (int i = 0, guards = 0;
         i < MOST_INSTRUCTIONS && !is_over && address != outlook.point.address; i++) {
        struct instruction instruction = hotspot_decode(info->jvm->target, address);
        growth += (uint64_t)instruction.stack_growth;
        restores_fp |= instruction.restores_fp;
        is_over =
            instruction.flow == FLOW_CALL ? !info->point_count : instruction.flow > FLOW_BRANCH;
        address = instruction.end;
        outlook.is_exact |=
            i == 0 && address == outlook.point.address && instruction.flow == FLOW_CALL;
        if (instruction.flow == FLOW_BRANCH && !guards && i < LONGEST_CACHE_TEST)
            outlook.search = hotspot_search_from(info->jvm->target, instruction.target);
        bool goes_back = closes_loop(info, &instruction) && instruction.target != outlook.bare_loop;
        if (leaves(info->blob, &instruction)) {
            outlook = (struct outlook){.has_saved_fp = restores_fp, .bare_loop = outlook.bare_loop};
            size = 8;
        } else if (goes_back && address == turn) {
            outlook.bare_loop = outlook.bare_loop ? outlook.bare_loop : instruction.target;
        } else if ((instruction.flow == FLOW_JUMP && instruction.target) || goes_back) {
            /* A loop is more likely to go round again than to end. */
            turn = goes_back ? address : turn;
            address = instruction.target;
            outlook.point = hotspot_point_from(info, address + 1);
            is_over = false;
        } else if (instruction.flow == FLOW_BRANCH && instruction.target > address &&
                   guards++ < MOST_GUARDS) {
            struct point guarded = guarded_point(cache, info, instruction.target);
            outlook.point = guarded.address ? guarded : outlook.point;
            is_over = guarded.address != 0;
        }
    }
    outlook.frame_size = size - (info->point_count || size == 8 ? growth : 0);
    return outlook;
}

struct outlook hotspot_look_ahead(struct code_cache *cache, const struct debug_info *info,
                                  uint64_t address)
{
    if (address < info->blob->frame_complete)
        return in_prologue(info, address);
    struct outlook outlook = in_body(cache, info, address);
    outlook.is_exact |= outlook.point.address == address;
    if (outlook.is_exact || !info->blob->level)
        return outlook;
    uint64_t search = hotspot_search_from(info->jvm->target, address - HALF_SEARCH);
    struct point point = allocation_before(cache, info, address);
    if (search || outlook.search) {
        outlook.symbol = SYMBOL_TYPE_CHECK;
        outlook.search = search ? 0 : outlook.search;
        search += outlook.search;
        point = hotspot_point_from(info, search);
        outlook.is_exact = point.address - search < LONGEST_FAILED_CAST;
        point = outlook.is_exact ? point : in_body(cache, info, search).point;
        outlook.point = point.address ? point : outlook.point; /* A failed cast may just leave. */
    } else if (point.address) {
        outlook.symbol = SYMBOL_ALLOCATION;
        outlook.is_exact = true;
        outlook.point = point;
    } else if (outlook.bare_loop) {
        outlook.loop_head = head_of_loop(cache, info, outlook.bare_loop);
    }
    return outlook;
}
