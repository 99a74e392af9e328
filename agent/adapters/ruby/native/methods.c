#include "methods.h"

#include "agent/adapters/common/declare.h"

#include <stdlib.h>

enum { CALL = 0xe8, CALL_SIZE = 5, MOVE_SIZE = 3, LOAD_SIZE = 7, MOST_METHODS = 1 << 14 };

/* An argument is set just before its call, perhaps from a register that was loaded earlier. */
enum { NEAR_BYTES = 40, FAR_BYTES = 256 };

/* Registers have these numbers in machine code. */
enum { IN_RDX = 2, IN_RSI = 6, IN_RDI = 7 };

static const struct definer {
    const char *symbol;
    uint8_t name, function;
} definers[] = {
    {"rb_define_method", IN_RSI, IN_RDX},           {"rb_define_private_method", IN_RSI, IN_RDX},
    {"rb_define_singleton_method", IN_RSI, IN_RDX}, {"rb_define_module_function", IN_RSI, IN_RDX},
    {"rb_define_global_function", IN_RDI, IN_RSI},
};

struct text {
    const uint8_t *bytes;
    uint64_t address;
};

/* Gives the address in an instruction that ends at `end` with its distance from there. */
static uint64_t relative_address(struct text text, size_t end)
{
    int32_t distance;
    memcpy(&distance, &text.bytes[end - sizeof distance], sizeof distance);
    return text.address + end + (uint64_t)(int64_t)distance;
}

static bool is_load(const uint8_t *bytes, unsigned reg)
{
    return bytes[0] == (reg < 8 ? 0x48 : 0x4c) && bytes[1] == 0x8d &&
           bytes[2] == ((reg % 8) << 3 | 5);
}

/* Gives the address that was last loaded into a register, or 0. */
static uint64_t last_load(struct text text, size_t before, unsigned reg)
{
    for (size_t back = LOAD_SIZE; back <= FAR_BYTES; back++) {
        if (is_load(&text.bytes[before - back], reg))
            return relative_address(text, before - back + LOAD_SIZE);
    }
    return 0;
}

/* An argument does not outlast a call, so the search ends at any bytes that may be one. */
static uint64_t argument_of(struct text text, size_t call, unsigned reg, struct span code)
{
    for (size_t back = MOVE_SIZE; back <= NEAR_BYTES; back++) {
        const uint8_t *start = &text.bytes[call - back];
        if (start[0] == CALL && span_has(code, relative_address(text, call - back + CALL_SIZE)))
            break;
        if (back >= LOAD_SIZE && is_load(start, reg))
            return relative_address(text, call - back + LOAD_SIZE);
        if ((start[0] & ~4) == 0x48 && start[1] == 0x89 && (start[2] & 0xc7) == (0xc0 | reg))
            return last_load(text, call - back, (start[2] >> 3 & 7U) | (start[0] & 4U) << 1);
    }
    return 0;
}

/* Of several methods with one function, such as map and collect, the first names it. */
static void add(struct methods *methods, const struct ruby *ruby, uint64_t function, uint64_t name)
{
    char text[64];
    if (function && methods->names.count < MOST_METHODS &&
        !address_map_find(&methods->names, function) &&
        target_string(ruby->target, name, text, sizeof text) && *text)
        *(const char **)address_map_add(&methods->names, function) =
            texts_intern(&methods->texts, text);
}

/* A library may call its own exported functions through stubs, which jump to a stored address. */
static uint64_t past_stub(const struct ruby *ruby, uint64_t callee)
{
    static const uint8_t jump[] = {0xff, 0x25};
    uint8_t bytes[16];
    target_read(ruby->target, callee, bytes, sizeof bytes);
    const uint8_t *found = memmem(bytes, sizeof bytes - sizeof(int32_t), jump, sizeof jump);
    if (!found)
        return 0;
    size_t end = (size_t)(found - bytes) + sizeof jump + sizeof(int32_t);
    return target_u64(ruby->target, relative_address((struct text){bytes, callee}, end));
}

void ruby_methods_find(struct methods *methods, const struct ruby *ruby)
{
    uint64_t addresses[LENGTH(definers)];
    for (size_t i = 0; i < LENGTH(definers); i++)
        addresses[i] = module_export(ruby->module, definers[i].symbol);

    size_t size;
    uint8_t *bytes = ruby_read_section(ruby, ".text", &size);
    struct text text = {bytes, module_section(ruby->module, ".text").start};
    methods->names = ADDRESS_MAP(const char *);
    for (size_t call = NEAR_BYTES + FAR_BYTES; call + CALL_SIZE <= size; call++) {
        uint64_t callee = bytes[call] == CALL ? relative_address(text, call + CALL_SIZE) : 0;
        if (callee < text.address && span_has(ruby->module->text, callee))
            callee = past_stub(ruby, callee);
        for (size_t i = 0; callee && i < LENGTH(definers); i++) {
            if (callee == addresses[i])
                add(methods, ruby,
                    argument_of(text, call, definers[i].function, ruby->module->text),
                    argument_of(text, call, definers[i].name, ruby->module->text));
        }
    }
    free(bytes);
}

void ruby_methods_close(struct methods *methods)
{
    address_map_clear(&methods->names);
    texts_clear(&methods->texts);
}

const char *ruby_method_at(const struct methods *methods, const struct ruby *ruby, uint64_t address)
{
    struct span function;
    if (!methods->names.count || !module_function_at(ruby->module, address, &function))
        return NULL;
    const char *const *name = address_map_find(&methods->names, function.start);
    return name ? *name : NULL;
}
