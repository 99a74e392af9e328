#include "heaps.h"

#include "shapes.h"

#include <stdlib.h>

/* The set of code blocks is near the start of a VM, and its cache of look-ups near the end. */
enum { START_OF_VM = 2048, SIZE_OF_VM = 192 * 1024, LARGEST_SET = 1 << 18 };

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static jsc_addresses sorted(jsc_addresses addresses)
{
    if (addresses.count)
        qsort(addresses.items, addresses.count, sizeof *addresses.items, compare_addresses);
    return addresses;
}

struct jsc_heap *jsc_heap_add(struct jsc_vm *vm, uint64_t address)
{
    for (size_t i = 0; i < smaller(vm->heap_count, JSC_MOST_HEAPS); i++)
        if (vm->heaps[i].vm == address)
            return &vm->heaps[i];
    struct jsc_heap *heap = &vm->heaps[vm->heap_count++ % JSC_MOST_HEAPS];
    *heap = (struct jsc_heap){.vm = address};
    return heap;
}

/* Returns false, and adds nothing, unless a set of this VM's code blocks is at the address. */
static bool add_blocks(struct jsc_vm *vm, uint64_t set, uint64_t owner, jsc_addresses *blocks)
{
    uint64_t table = set >> 32 && set % 8 == 0 ? jsc_u64(&vm->memory, set) : 0;
    size_t size = table ? jsc_u32(&vm->memory, table + (uint64_t)SET_SIZE) : 0;
    if (!size || size > LARGEST_SET || size & (size - 1) ||
        jsc_u32(&vm->memory, table + (uint64_t)SET_MASK) != size - 1)
        return false;
    size_t before = blocks->count;
    RESERVE(*blocks, before + size);
    uint64_t *slots = blocks->items + before;
    target_read(vm->target, table, slots, size * sizeof *slots);
    for (size_t i = 0; i < size; i++)
        if (slots[i] && slots[i] % 8 == 0)
            blocks->items[blocks->count++] = slots[i];

    struct jsc_block block;
    for (size_t i = before; i < blocks->count && i < before + 8; i++)
        if (jsc_block_read(&vm->memory, blocks->items[i], &block) && block.vm == owner)
            return true;
    blocks->count = before;
    return false;
}

jsc_addresses jsc_all_blocks(struct jsc_vm *vm)
{
    jsc_addresses blocks = {0};
    uint64_t recent = jsc_u64(&vm->memory, vm->library.recent_vm);
    if (recent)
        jsc_heap_add(vm, recent);
    for (size_t i = 0; i < smaller(vm->heap_count, JSC_MOST_HEAPS); i++) {
        struct jsc_heap *heap = &vm->heaps[i];
        if (!add_blocks(vm, heap->block_set, heap->vm, &blocks))
            heap->block_set = 0;
        for (uint64_t at = 0; !heap->block_set && at < START_OF_VM; at += sizeof at) {
            uint64_t set = jsc_u64(&vm->memory, heap->vm + at);
            if (add_blocks(vm, set, heap->vm, &blocks))
                heap->block_set = set;
        }
    }
    return sorted(blocks);
}

static void add_structures(struct jsc_vm *vm, uint64_t lookups, uint64_t name, jsc_addresses *found)
{
    uint8_t(*entries)[LOOKUP_SIZE] = xcalloc(LOOKUPS, LOOKUP_SIZE);
    target_read(vm->target, lookups, entries, (size_t)LOOKUPS * LOOKUP_SIZE);
    for (size_t i = 0; i < LOOKUPS; i++) {
        uint32_t id;
        memcpy(&id, entries[i] + LOOKUP_STRUCTURE, sizeof id);
        uint64_t structure = memcmp(entries[i] + LOOKUP_NAME, &name, sizeof name) == 0
                                 ? jsc_structure_with_id(vm, id)
                                 : 0;
        if (structure && (!found->count || !memmem(found->items, found->count * sizeof structure,
                                                   &structure, sizeof structure)))
            PUSH(*found) = structure;
    }
    free(entries);
}

/* The cache is so large that it begins a page, as little else does that a VM points to. */
jsc_addresses jsc_structures_looked_up(struct jsc_vm *vm, uint64_t heap_address, uint64_t name)
{
    enum { MOST_TRIED = 24, ENOUGH_TO_PROVE = 4 };
    struct jsc_heap *heap = jsc_heap_add(vm, heap_address);
    jsc_addresses found = {0};
    if (heap->lookups)
        add_structures(vm, heap->lookups, name, &found);
    for (uint64_t at = SIZE_OF_VM, tried = 0; !heap->lookups && at > 0 && tried < MOST_TRIED;) {
        uint64_t word = jsc_u64(&vm->memory, heap->vm + (at -= sizeof at));
        if (!(word >> 32) || word >> 47 || word % PAGE || word - vm->structures <= UINT32_MAX)
            continue;
        tried++;
        add_structures(vm, word, name, &found);
        if (found.count >= ENOUGH_TO_PROVE)
            heap->lookups = word;
        else
            found.count = 0;
    }
    return sorted(found);
}
