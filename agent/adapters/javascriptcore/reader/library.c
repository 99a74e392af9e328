#include "library.h"

#define DUMP_SIZES "_ZN3JSC10LinkBuffer21dumpProfileStatistics"
#define CLEAR_SIZES "_ZN3JSC10LinkBuffer22clearProfileStatisticsEv"

/* These are instructions of x86-64. The last two are followed by a distance from their own end. */
static const uint8_t END_BRANCH[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t STORE_16_BYTES[] = {0x0f, 0x29, 0x05};
enum { LOAD_CONSTANT = 0xb8, RETURN = 0xc3, LOAD_ADDRESS = 0x8d };

enum { MOST_CODE = 32768, MOST_CONSTANTS = 4 << 20 };

struct module *jsc_library_module(struct target *target)
{
    return target_module_exporting(target, "JSGlobalContextCreate");
}

/* The address that an instruction of 7 bytes refers to, by the distance in its last 4. */
static uint64_t operand_address(struct target *target, uint64_t instruction)
{
    return instruction + 7 + (uint64_t)(int64_t)(int32_t)target_u32(target, instruction + 3);
}

/* Gives the result of a function that only returns a constant, or 0. */
static unsigned constant_function(struct target *target, uint64_t function)
{
    uint8_t start[sizeof END_BRANCH];
    target_read(target, function, start, sizeof start);
    if (memcmp(start, END_BRANCH, sizeof start) == 0)
        function += sizeof start;
    bool is_constant =
        target_u8(target, function) == LOAD_CONSTANT && target_u8(target, function + 5) == RETURN;
    return is_constant ? target_u32(target, function + 1) : 0;
}

/* A program that refers to the library's variable may hold the copy of it that both use. */
static uint64_t find_config(struct module *library, struct module *program)
{
    uint64_t copy = program ? module_export(program, "g_config") : 0;
    return copy ? copy : module_export(library, "g_config");
}

void jsc_library_open(struct jsc_library *library, struct target *target)
{
    static const char *const parts[] = {"jsc_get_major_version", "jsc_get_minor_version",
                                        "jsc_get_micro_version"};
    library->module = jsc_library_module(target);
    library->is_parser = ADDRESS_MAP(bool);
    library->config = find_config(library->module, target_program(target));
    for (size_t i = 0; i < 3; i++)
        library->version[i] = constant_function(target, module_export(library->module, parts[i]));
}

void jsc_library_close(struct jsc_library *library)
{
    address_map_clear(&library->is_parser);
}

/* ---- The parser ---------------------------------------------------------------------------- */

static bool is_syntax_error(struct target *target, uint64_t address)
{
    static const char beginning[] = "Cannot parse ";
    char text[sizeof beginning - 1];
    return target_read(target, address, text, sizeof text) &&
           memcmp(text, beginning, sizeof text) == 0;
}

/* The parser has no symbols, but only it loads the addresses of its error messages. */
static bool has_syntax_errors(struct module *module, struct target *target, struct span function)
{
    struct span texts = module_section(module, ".rodata");
    for (uint64_t at = function.start; at < function.end && at - function.start < MOST_CODE; at++)
        if (target_u8(target, at + 1) == LOAD_ADDRESS &&
            span_has(texts, operand_address(target, at)) &&
            is_syntax_error(target, operand_address(target, at)))
            return true;
    return false;
}

bool jsc_library_is_parser(struct jsc_library *library, struct target *target, uint64_t address)
{
    struct span function;
    if (!module_function_at(library->module, address, &function))
        return false;
    bool *known = address_map_find(&library->is_parser, function.start);
    if (!known) {
        known = address_map_add(&library->is_parser, function.start);
        *known = has_syntax_errors(library->module, target, function);
    }
    return *known;
}

/* ---- Opcodes ------------------------------------------------------------------------------- */

/* An entry of the library's table of names is a pointer and a length, which counts the NUL. */
struct literal {
    uint64_t text, size;
};

static bool read_opcode_name(struct target *target, uint64_t entry, char name[JSC_NAME_SIZE])
{
    struct literal literal;
    if (target_read(target, entry, &literal, sizeof literal) &&
        target_string(target, literal.text, name, JSC_NAME_SIZE) &&
        strlen(name) + 1 == literal.size && strncmp(name, "op_", 3) == 0)
        return true;
    *name = '\0';
    return false;
}

static uint64_t find_opcode_entry(struct target *target, struct span section, const char *wanted)
{
    char name[JSC_NAME_SIZE];
    for (uint64_t at = section.start; at < section.end && at - section.start < MOST_CONSTANTS;
         at += sizeof at)
        if (target_u64(target, at + offsetof(struct literal, size)) == strlen(wanted) + 1 &&
            read_opcode_name(target, at, name) && strcmp(name, wanted) == 0)
            return at;
    return 0;
}

/* Clang makes the table a constant, and GCC fills it in as the library is loaded. */
static void find_opcodes(struct jsc_library *library, struct target *target, struct span constants)
{
    char name[JSC_NAME_SIZE];
    uint64_t entry = find_opcode_entry(target, constants, "op_enter");
    if (!entry)
        entry = find_opcode_entry(target, module_section(library->module, ".bss"), "op_enter");
    for (size_t i = 0; i < 256 && read_opcode_name(target, entry - sizeof(struct literal), name);
         i++)
        entry -= sizeof(struct literal);
    for (size_t i = 0; i < 256 && read_opcode_name(target, entry, library->opcodes[i]); i++)
        entry += sizeof(struct literal);
}

const char *jsc_library_opcode(const struct jsc_library *library, struct target *target,
                               uint64_t instruction)
{
    uint8_t bytes[2];
    if (!target_read(target, instruction, bytes, sizeof bytes))
        return NULL;
    const char *name = library->opcodes[bytes[0]];
    if (strncmp(name, "op_wide", strlen("op_wide")) == 0)
        name = library->opcodes[bytes[1]];
    return *name ? name : NULL;
}

/* ---- Code sizes ---------------------------------------------------------------------------- */

static size_t read_profile_names(struct jsc_library *library, struct target *target, uint64_t table)
{
    for (size_t i = 0; i < JSC_MOST_PROFILES; i++) {
        char *name = library->profiles[i];
        if (!target_string(target, target_u64(target, table + i * sizeof table), name,
                           JSC_NAME_SIZE) ||
            (i == 0 && strcmp(name, "Baseline") != 0))
            return 0;
        if (strcmp(name, "Total") == 0)
            return i;
    }
    return 0;
}

/* The function that prints the sizes loads the address of a table of names. */
static size_t find_profile_names(struct jsc_library *library, struct target *target,
                                 struct span constants)
{
    struct symbol function;
    size_t count = 0;
    if (!module_symbol_with_prefix(library->module, DUMP_SIZES, &function))
        return 0;
    for (uint64_t i = 0; i < function.size && i < MOST_CODE && !count; i++) {
        uint64_t at = function.address + i;
        if (target_u8(target, at + 1) == LOAD_ADDRESS &&
            span_has(constants, operand_address(target, at)))
            count = read_profile_names(library, target, operand_address(target, at));
    }
    return count;
}

/* The function that clears the sizes does nothing but store zeroes, over exactly two arrays. */
static bool find_profile_arrays(struct jsc_library *library, struct target *target, size_t count)
{
    struct symbol function;
    if (!module_symbol_with_prefix(library->module, CLEAR_SIZES, &function))
        return false;
    struct span stored = {UINT64_MAX, 0};
    uint64_t total = 0, array_size = (count + 1) * sizeof(uint64_t);
    for (uint64_t i = 0; i < function.size && i < MOST_CODE; i++) {
        uint8_t code[sizeof STORE_16_BYTES];
        target_read(target, function.address + i, code, sizeof code);
        if (memcmp(code, STORE_16_BYTES, sizeof code) != 0)
            continue;
        uint64_t address = operand_address(target, function.address + i);
        stored.start = address < stored.start ? address : stored.start;
        stored.end = address + 16 > stored.end ? address + 16 : stored.end;
        total += 16;
    }
    library->profile_arrays[0] = stored.start;
    library->profile_arrays[1] = stored.end - array_size;
    return total == 2 * array_size;
}

/* ---- Starting ------------------------------------------------------------------------------ */

/* The interpreter is written in assembly, and is the one long gap in the unwind data. */
static struct span find_interpreter(struct module *module)
{
    enum { SMALLEST = 64 * 1024 };
    struct span longest = {0}, before = module_function(module, 0);
    for (size_t i = 1; i < module_function_count(module); i++) {
        struct span after = module_function(module, i);
        if (before.end && after.start > before.end &&
            after.start - before.end > longest.end - longest.start)
            longest = (struct span){before.end, after.start};
        before = after;
    }
    return longest.end - longest.start >= SMALLEST ? longest : (struct span){0};
}

/* Until the VM starts, its configuration is zero, and the library may not even be relocated. */
static bool has_started(const struct jsc_library *library, struct target *target)
{
    static const uint8_t zeroes[256];
    uint8_t config[sizeof zeroes];
    return target_read(target, library->config, config, sizeof config) &&
           memcmp(config, zeroes, sizeof zeroes) != 0;
}

void jsc_library_update(struct jsc_library *library, struct target *target)
{
    if (library->has_started || !has_started(library, target))
        return;
    library->has_started = true;
    library->interpreter = find_interpreter(library->module);

    struct span constants = module_section(library->module, ".data.rel.ro");
    find_opcodes(library, target, constants);
    size_t count = find_profile_names(library, target, constants);
    if (count && find_profile_arrays(library, target, count))
        library->profile_count = count;
}
