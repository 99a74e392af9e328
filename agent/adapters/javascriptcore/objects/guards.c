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
        uint64_t address = code->span.start + i;
        uint32_t call_site;
        const struct jsc_origin *guarded =
            address_map_find(&ramps, guard_target(bytes + i, address));
        if (guarded)
            PUSH(*marks) = (struct jsc_position){address, *guarded};
        else if (is_call_site_store(bytes + i, &call_site))
            PUSH(*marks) = (struct jsc_position){
                address, jsc_origin_of_call_site(&vm->memory, code, call_site)};
    }
    free(bytes);
    address_map_clear(&ramps);
}

/* Gives the origin of the innermost call that both sites are within, or of their common line. */
static struct jsc_origin common_origin(struct jsc_vm *vm, struct jsc_code *code,
                                       const struct jsc_origin sides[2])
{
    const struct jsc_site *a =
        jsc_site_at(vm, (struct jsc_site_key){code, sides[0], JSC_AT_ORIGIN});
    const struct jsc_site *b =
        jsc_site_at(vm, (struct jsc_site_key){code, sides[1], JSC_AT_ORIGIN});
    struct jsc_origin common = JSC_NO_ORIGIN;
    for (size_t up = 1; a && b && up <= smaller(a->depth, b->depth); up++) {
        const struct jsc_level *left = &a->levels[a->depth - up],
                               *right = &b->levels[b->depth - up];
        if (left->inlined != right->inlined)
            break;
        common.inlined = right->inlined;
        common.bytecode = left->line == right->line ? right->bytecode : JSC_NO_BYTECODE;
    }
    return common;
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
    struct jsc_site_key key = {code, JSC_NO_ORIGIN, JSC_ON_ITS_LINE};
    size_t count = jsc_code_marks(vm, code), next = jsc_map_search(&code->marks, address - 1);
    const struct jsc_position *marks = code->marks.items;
    if (next < count && marks[next].address == address)
        return (struct jsc_site_key){code, marks[next].origin, JSC_AT_ORIGIN};
    if (next > 0 && next < count)
        key.origin = common_origin(
            vm, code, (struct jsc_origin[]){marks[next - 1].origin, marks[next].origin});
    return key;
}
