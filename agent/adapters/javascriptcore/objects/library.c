#include "library.h"

#include "../x86_64.h"
#include "agent/adapters/common/declare.h"

#define DUMP_SIZES "_ZN3JSC10LinkBuffer21dumpProfileStatistics"
#define CLEAR_SIZES "_ZN3JSC10LinkBuffer22clearProfileStatisticsEv"
#define RECENT_VM "_ZN3JSC11VMInspector10m_recentVME"

enum { MOST_CODE = 32768, MOST_CONSTANTS = 16 << 20 };

/* ---- Helpers without symbols --------------------------------------------------------------- */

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
        if (span_has(texts, address_loaded_at(target, at)) &&
            is_syntax_error(target, address_loaded_at(target, at)))
            return true;
    return false;
}

static bool fill_helper(void *data, uint64_t address, void *value)
{
    struct jsc_library *library = data;
    struct span function;
    if (!module_function_at(library->module, address, &function))
        *(enum jsc_helper *)value = JSC_OTHER_HELPER;
    else if (function.start != address)
        *(enum jsc_helper *)value = jsc_library_helper(library, function.start);
    else if (is_truncation(library->target, function))
        *(enum jsc_helper *)value = JSC_TRUNCATION;
    else if (has_syntax_errors(library->module, library->target, function))
        *(enum jsc_helper *)value = JSC_PARSING;
    return true;
}

enum jsc_helper jsc_library_helper(struct jsc_library *library, uint64_t address)
{
    const enum jsc_helper *helper = cache_get(library->helpers, address);
    return helper ? *helper : JSC_OTHER_HELPER;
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
    for (size_t i = 0;
         i < JSC_OPCODES && read_opcode_name(target, entry - sizeof(struct literal), name); i++)
        entry -= sizeof(struct literal);
    for (size_t i = 0; i < JSC_OPCODES && read_opcode_name(target, entry, library->opcodes[i]); i++)
        entry += sizeof(struct literal);
}

/* Gives the highest value in the table of lengths that would begin at `table`, or UINT32_MAX if it
 * lacks a length that every release has. */
static uint32_t longest_in(const uint32_t *table, const int *known, size_t count)
{
    uint32_t longest = 0;
    for (size_t i = 0; i < count && longest <= JSC_MOST_OPERANDS; i++) {
        if (known[i] >= 0 && table[i] != (uint32_t)known[i])
            return UINT32_MAX;
        longest = table[i] > longest ? table[i] : longest;
    }
    return longest;
}

static size_t list_known_lengths(const struct jsc_library *library, int known[JSC_OPCODES])
{
    static const struct {
        const char *name;
        int operands;
    } lengths[] = {{"op_enter", 0}, {"op_ret", 1},   {"op_jmp", 1}, {"op_mov", 2},
                   {"op_jtrue", 2}, {"op_jless", 3}, {"op_nop", 0}, {"op_throw", 1}};
    size_t count = 0;
    for (; count < JSC_OPCODES && *library->opcodes[count]; count++) {
        known[count] = -1;
        for (size_t i = 0; i < COUNT_OF(lengths); i++)
            if (strcmp(library->opcodes[count], lengths[i].name) == 0)
                known[count] = lengths[i].operands;
    }
    return count;
}

bool jsc_library_find_lengths(struct jsc_library *library)
{
    enum { STEP = 4096 };
    if (library->sought_lengths || !library->has_started)
        return library->has_lengths;
    library->sought_lengths = true;
    int known[JSC_OPCODES];
    size_t count = list_known_lengths(library, known);
    uint32_t words[STEP + JSC_OPCODES];
    struct span section = module_section(library->module, ".rodata");
    for (uint64_t at = section.start;
         count > JSC_OPCODES / 2 && at < section.end && at - section.start < MOST_CONSTANTS &&
         target_read(library->target, at, words, sizeof words);
         at += STEP * sizeof *words) {
        for (size_t i = 0; i < STEP; i++) {
            if (longest_in(words + i, known, count) <= JSC_MOST_OPERANDS) {
                memcpy(library->lengths, words + i, count * sizeof *words);
                return library->has_lengths = true;
            }
        }
    }
    return false;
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
        uint64_t table = address_loaded_at(target, function.address + i);
        if (span_has(constants, table))
            count = read_profile_names(library, target, table);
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
        uint64_t address = address_cleared_at(target, function.address + i);
        if (!address)
            continue;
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

/* A program that refers to the library's variable may hold the copy of it that both use. */
static uint64_t find_variable(const struct jsc_library *library, const char *name)
{
    uint64_t copy = module_export(target_program(library->target), name);
    return copy ? copy : module_export(library->module, name);
}

void jsc_library_open(struct jsc_library *library, struct target *target, struct module *module)
{
    static const struct cache_type helpers = {sizeof(enum jsc_helper), NULL, fill_helper};
    library->target = target;
    library->module = module;
    library->helpers = cache_open(target_store(target), &helpers, library);
    library->config = find_variable(library, "g_config");
    library->recent_vm = find_variable(library, RECENT_VM);
}

void jsc_library_update(struct jsc_library *library)
{
    struct target *target = library->target;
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
