#include "guards.h"

#include "../x86_64.h"
#include "exits.h"

#include <stdlib.h>

enum { LONGEST_CODE = 1 << 20 };

/* The bytes of a mark are long and lead to a record of the VM's, so no decoding is needed. */
static void find_marks(struct jsc_vm *vm, const struct jsc_code *code, jsc_positions *marks)
{
    struct address_map ramps = ADDRESS_MAP(struct jsc_origin);
    struct jsc_exit exit;
    for (size_t id = 0, count = jsc_exit_count(vm, code); id < count; id++)
        if (jsc_exit_read(vm, code, id, &exit))
            *(struct jsc_origin *)address_map_add(&ramps, exit.ramp) = exit.origin;

    size_t size = smaller(code->span.end - code->span.start, LONGEST_CODE);
    uint8_t *bytes = xcalloc(size + MARK_SIZE, 1);
    target_read(vm->target, code->span.start, bytes, size);
    for (size_t i = 0; i < size; i++) {
        uint64_t address = code->span.start + i, target = guard_target(bytes + i, address);
        uint32_t call_site;
        const struct jsc_origin *guarded = target ? address_map_find(&ramps, target) : NULL;
        if (guarded)
            PUSH(*marks) = (struct jsc_position){address, *guarded};
        else if (is_call_site_store(bytes + i, &call_site))
            PUSH(*marks) = (struct jsc_position){
                address, jsc_origin_of_call_site(&vm->memory, code, call_site)};
    }
    free(bytes);
    address_map_clear(&ramps);
}

/* Gives the innermost call that both sites are within, at the line that the second has in it. */
static struct jsc_site_key common_place(struct jsc_vm *vm, struct jsc_code *code,
                                        struct jsc_origin before, struct jsc_origin after)
{
    const struct jsc_site *a = jsc_site_at(vm, (struct jsc_site_key){code, before, JSC_AT_ORIGIN});
    const struct jsc_site *b = jsc_site_at(vm, (struct jsc_site_key){code, after, JSC_AT_ORIGIN});
    struct jsc_site_key key = {code, JSC_NO_ORIGIN, JSC_NEAR_ITS_LINE};
    for (size_t up = 1; a && b && up <= smaller(a->depth, b->depth); up++) {
        const struct jsc_level *left = &a->levels[a->depth - up],
                               *right = &b->levels[b->depth - up];
        if (left->inlined != right->inlined)
            break;
        key.origin = (struct jsc_origin){right->bytecode, right->inlined};
        key.how = left->line == right->line ? JSC_ON_ITS_LINE : JSC_NEAR_ITS_LINE;
    }
    return key;
}

size_t jsc_code_marks(struct jsc_vm *vm, struct jsc_code *code)
{
    if (!code->marks.is_read && code->type >= DFG_CODE) {
        jsc_positions marks = {0};
        find_marks(vm, code, &marks);
        code->marks = jsc_map_keep(vm, marks);
    }
    return code->marks.count;
}

struct jsc_site_key jsc_place_between_marks(struct jsc_vm *vm, struct jsc_code *code,
                                            uint64_t address)
{
    struct span detour[2];
    size_t count = jsc_code_marks(vm, code), next = jsc_map_search(&code->marks, address - 1);
    const struct jsc_position *marks = code->marks.items;
    if (next < count && marks[next].address == address)
        return (struct jsc_site_key){code, marks[next].origin, JSC_AT_ORIGIN};
    if (next == count && find_truncation(vm->target, address, detour))
        next = jsc_map_search(&code->marks, detour->end);
    if (count == 0)
        return (struct jsc_site_key){code, JSC_NO_ORIGIN, JSC_NEAR_ITS_LINE};
    if (next > 0 && next < count)
        return common_place(vm, code, marks[next - 1].origin, marks[next].origin);
    /* At either end of the code, only the outermost function is sure. */
    return common_place(vm, code, JSC_NO_ORIGIN, marks[next - (next > 0)].origin);
}
