/* The input is a library that this process maps, and also the stack that is unwound through it.
 * The probe reads the library once from its file, and once, with that deleted, from memory. */
#include "agent/probe/native/unwind.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 24, STEPS_IN_A_FUNCTION = 6, STACK_WORDS = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void look_up(struct module *module, uint64_t address)
{
    struct symbol symbol;
    if (!module_symbol_at(module, address, &symbol))
        return;
    module_symbol(module, symbol.name);
    if (address - symbol.address >= symbol.size)
        abort();
}

/* Each word of the stack is made an address in the library or in the stack, or is left as it is. */
static void unwind_at(struct unwinder *unwinder, uint64_t address, struct span library)
{
    const uint64_t top = 1 << 20, *words = (const uint64_t *)library.start;
    uint64_t stack[STACK_WORDS], size = library.end - library.start;
    for (size_t i = 0; i < STACK_WORDS; i++) {
        uint64_t word = words[(address + i) % (size / sizeof word)];
        stack[i] = i % 3 == 0   ? word
                   : i % 3 == 1 ? library.start + word % size
                                : top + (8 * i + word) % sizeof stack;
    }
    struct sample sample = {.registers = {[RIP] = address, [RSP] = top, [RBP] = top + 16},
                            .stack = (const uint8_t *)stack,
                            .stack_size = sizeof stack,
                            .unwinder = unwinder};
    struct native_stack found;
    unwind_to_vm(&sample, NULL, NULL, &found);
    if (found.frame.registers[RSP] - top > sizeof stack)
        abort();
    for (struct native_frame frame = unwind_start(&sample); unwind_step(&sample, &frame);)
        if (frame.registers[RSP] - top > sizeof stack)
            abort();
}

static void examine(struct span library)
{
    struct target *target = target_attach(getpid(), -1);
    target_update_mappings(target);
    struct unwinder *unwinder = unwinder_open(target, NULL);
    struct module *module = target_module_at(target, library.start);
    module_note(module, "GNU");
    module_section(module, ".rodata");
    module_symbol_with_prefix(module, "no such name", &(struct symbol){0});
    for (size_t i = 0; i < smaller(module_function_count(module), MOST_FUNCTIONS); i++) {
        struct span function = module_function(module, i);
        look_up(module, function.start);
        for (uint64_t step = 0; step < STEPS_IN_A_FUNCTION; step++)
            unwind_at(unwinder,
                      function.start + (function.end - function.start) * step / STEPS_IN_A_FUNCTION,
                      library);
    }
    unwinder_close(unwinder);
    target_close(target);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = PROGRAMS "/fuzzed-library-XXXXXX";
    if (size < sizeof(uint64_t))
        return 0;
    int file = mkstemp(path);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    void *start = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    if (start == MAP_FAILED)
        abort();
    struct span library = {(uintptr_t)start, (uintptr_t)start + size};
    examine(library);
    unlink(path);
    close(file);
    examine(library);
    munmap(start, size);
    return 0;
}
