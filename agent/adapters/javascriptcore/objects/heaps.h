/* Finds what belongs to a whole JSC::VM. Where that is differs among builds, so it is searched for.
 */
#ifndef JITTOP_JAVASCRIPTCORE_HEAPS_H
#define JITTOP_JAVASCRIPTCORE_HEAPS_H

#include "../vm.h"
#include "block.h"

/* The lists below are in ascending order, so reading what they hold takes each page once. */
typedef VECTOR(uint64_t) jsc_addresses;

/* Remembers a JSC::VM, and gives its entry. One too many takes the place of another. */
struct jsc_heap *jsc_heap_add(struct jsc_vm *vm, uint64_t address);

/* Gives the addresses of the code blocks in all heaps that are known, for the caller to free. Some
 * may be dead. */
jsc_addresses jsc_all_blocks(struct jsc_vm *vm);

/* Gives the structures in which the VM has lately looked a name up at sites that had met too many
 * to cache, for the caller to free. */
jsc_addresses jsc_structures_looked_up(struct jsc_vm *vm, uint64_t heap, uint64_t name);

#endif
