/* Damages what a reader reads from its target, as a fuzzer's input says.
 *
 * Random bytes would fail a reader's first check. So the target is a real VM, and the input changes
 * only a few of the values that come back from it. It picks them by the place in the reader's code
 * that asks, so a field that is read once is as likely to be hit as one in a long search.
 *
 * The linker sends the probe's reads through here; see CMakeLists.txt. */
#ifndef FUZZ_DAMAGE_H
#define FUZZ_DAMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_FAULTS = 32, FAULT_SIZE = 16 };

/* Declares the two sides of the linker's --wrap. */
#define WRAP(function)                                                                             \
    __typeof__(function) real_##function __asm__("__real_" #function),                             \
        wrapped_##function __asm__("__wrap_" #function)

/* Calls `run` with this damage. The first call must have none, and shows which places there are. */
void damage_during(const uint8_t *input, size_t size, void (*run)(void *data), void *data);

/* Treats these bytes as a read from `address`, which is 0 if they have none. Returns false if the
 * read is to fail. */
bool damage_bytes(uint64_t address, void *bytes, size_t size);

#endif
