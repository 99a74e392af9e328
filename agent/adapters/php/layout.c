#include "agent/adapters/php/layout.h"

#include "agent/adapters/php/objects/values.h"
#include "agent/probe/arch/code.h"
#include "proto/protocol.h"

static const struct release releases[] = {
    {20220829, 80, 88, 152, 160, 200, 168, 88},   /* 8.2 */
    {20230831, 76, 80, 144, 152, 192, 168, 88},   /* 8.3 */
    {20240924, 96, 104, 168, 176, 208, 160, 104}, /* 8.4 */
    {20250925, 96, 104, 168, 176, 208, 160, 104}  /* 8.5 */
};

enum { MODULE_API = 4, MODULE_VERSION = 88, SEARCHED_GLOBALS = 1280, STACK_PAGE_SIZE = 256 * 1024 };

#define OPCODE_PREFIX "ZEND_"

struct module *php_module(struct target *target)
{
    return target_module_exporting(target, "executor_globals");
}

/* The table of names is not exported, but the one function that reads it is. */
static uint64_t find_opcode_names(struct target *target, uint64_t function)
{
    char first[16];
    struct instruction_facts facts;
    for (uint64_t at = function; at < function + 48 && code_facts(target, at, &facts);
         at += facts.size)
        if (target_string(target, target_u64(target, facts.constant), first, sizeof first) &&
            strcmp(first, OPCODE_PREFIX "NOP") == 0)
            return facts.constant;
    return 0;
}

void php_layout_open(struct layout *layout, struct target *target)
{
    struct symbol interpreter;
    struct module *module = layout->module = php_module(target);
    layout->target = layout->opcache.target = target;
    copies_open(&layout->heads, &layout->opcache, FUNCTION_HEAD);
    copies_open(&layout->instructions, &layout->opcache, sizeof(struct instruction));
    if (module_symbol_at(module, module_export(module, "execute_ex"), &interpreter))
        layout->interpreter =
            (struct span){interpreter.address, interpreter.address + interpreter.size};
    layout->opcode_names = find_opcode_names(target, module_export(module, "zend_get_opcode_name"));
    layout->frameless_functions = module_export(module, "zend_flf_functions");
    php_layout_complete(layout);
}

static void find_release(struct layout *layout)
{
    struct target *target = layout->target;
    uint64_t core =
        php_table_find(target, module_export(layout->module, "module_registry"), "core");
    if (!target_string(target, target_u64(target, core + MODULE_VERSION), layout->version,
                       sizeof layout->version))
        return;
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].api == target_u32(target, core + MODULE_API))
            layout->release = &releases[i];
}

/* The executor's globals change with every release, so both fields are told by what they hold. */
void php_layout_complete(struct layout *layout)
{
    struct target *target = layout->target;
    if (!*layout->version)
        find_release(layout);
    if (!layout->release || (layout->executor && layout->settings))
        return;
    uint64_t globals = module_export(layout->module, "executor_globals");
    for (uint64_t at = globals; at < globals + SEARCHED_GLOBALS; at += sizeof at) {
        struct executor found;
        target_read(target, at, &found, sizeof found);
        uint64_t size = found.stack_end - found.stack_page;
        if (!layout->executor && found.stack_page && found.stack_top - found.stack_page <= size &&
            found.page_size == size && size >= PAGE && STACK_PAGE_SIZE % size == 0)
            layout->executor = at;
        if (!layout->settings && php_table_find(target, found.stack_top, "error_reporting") &&
            php_table_find(target, found.stack_top, "memory_limit"))
            layout->settings = found.stack_top;
    }
}

const char *php_layout_opcode_name(const struct layout *layout, uint8_t opcode)
{
    char name[64];
    uint64_t text = target_u64(layout->target, layout->opcode_names + opcode * sizeof text);
    if (!target_string(layout->target, text, name, sizeof name) ||
        strncmp(name, OPCODE_PREFIX, strlen(OPCODE_PREFIX)) != 0)
        return NULL;
    return store_text(target_store(layout->target), name + strlen(OPCODE_PREFIX));
}
