#include "agent/adapters/php/objects/functions.h"

#include "agent/adapters/php/objects/values.h"

enum { TYPE_BUILTIN = 1, TYPE_USER = 2, TYPE_EVALUATED = 4, MOST_INSTRUCTIONS = 1 << 20 };

static uint64_t word_at(const uint8_t *head, size_t offset, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, head + offset, size);
    return word;
}

/* Composer keeps a package in vendor/MAKER/NAME, and Debian in /usr/share/php/NAME. */
static const char *package_of(struct store *store, const char *file)
{
    static const struct {
        const char *folder;
        int parts;
    } homes[] = {{"/vendor/", 2}, {"/usr/share/php/", 1}};
    for (size_t i = 0; i < sizeof homes / sizeof *homes; i++) {
        const char *start = strstr(file, homes[i].folder);
        if (!start)
            continue;
        const char *end = start += strlen(homes[i].folder);
        for (int part = 0; part < homes[i].parts && strchr(end, '/'); part++)
            end = strchr(end, '/') + 1;
        return end > start ? store_format(store, "%.*s", (int)(end - start - 1), start)
                           : "composer";
    }
    return NULL;
}

/* A closure is "{closure}" after its namespace, and from PHP 8.4 on has its whole path within. */
static const char *name_of(struct target *target, const uint8_t *head)
{
    const char *name = php_string_text(target, word_at(head, FUNCTION_NAME, 8));
    const char *class =
        php_string_text(target, target_u64(target, word_at(head, FUNCTION_CLASS, 8) + CLASS_NAME));
    if (name && strstr(name, "{closure"))
        name = "{closure}";
    return name && class ? store_format(target_store(target), "%s::%s", class, name) : name;
}

static bool fill(void *data, uint64_t identity, void *value)
{
    struct functions *functions = data;
    const struct release *release = functions->layout->release;
    struct target *target = functions->layout->target;
    struct store *store = target_store(target);
    const uint8_t *head = functions->head;
    struct php_function *found = value;
    struct function function = {.name = name_of(target, head)};
    bool is_named = word_at(head, FUNCTION_NAME, 8) != 0;
    if (is_named && !function.name)
        return false;
    if (head[FUNCTION_TYPE] == TYPE_BUILTIN) {
        function.is_builtin = true;
        return (found->function = store_function(store, function)) || !is_named;
    }
    uint64_t start = word_at(head, release->instructions, 8),
             count = word_at(head, release->instruction_count, 4);
    function.file = php_string_text(target, word_at(head, release->file, 8));
    if (!function.file || !start || count > MOST_INSTRUCTIONS)
        return false;
    function.name = is_named ? function.name : "{main}";
    function.line = (uint32_t)word_at(head, release->first_line, 4);
    function.package = package_of(store, function.file);
    function.is_own = !function.package;
    found->instructions = (struct span){start, start + count * sizeof(struct instruction)};
    found->extension = word_at(head, release->extension, 8);
    ranges_remove(&functions->by_instructions, found->instructions);
    ranges_add(&functions->by_instructions, (struct range){found->instructions, identity, 0});
    return (found->function = store_function(store, function)) != NULL;
}

void php_functions_open(struct functions *functions, const struct layout *layout)
{
    static const struct cache_type type = {sizeof(struct php_function), NULL, fill};
    functions->layout = layout;
    functions->by_identity = cache_open(target_store(layout->target), &type, functions);
}

void php_functions_close(struct functions *functions)
{
    ranges_clear(&functions->by_instructions);
}

/* Each closure has a copy of its function, and without OPcache each request has. So a function is
 * known by what it points to, and not by its address. A restart of OPcache uses those anew. */
const struct php_function *php_function_at(struct functions *functions, const struct sample *sample,
                                           uint64_t address)
{
    const struct release *release = functions->layout->release;
    uint8_t *head = functions->head;
    if (!sample_read(sample, address, head, FUNCTION_HEAD) &&
        !copies_read(&functions->layout->heads, address, head))
        return NULL;
    uint8_t type = head[FUNCTION_TYPE];
    uint64_t identity = hash_number(functions->layout->opcache.generation, type);
    identity = hash_number(hash_number(identity, word_at(head, FUNCTION_NAME, 8)),
                           word_at(head, FUNCTION_CLASS, 8));
    if (type == TYPE_USER || type == TYPE_EVALUATED) {
        identity = hash_number(hash_number(identity, word_at(head, release->instructions, 8)),
                               word_at(head, release->file, 8));
        identity = hash_number(identity, word_at(head, release->first_line, 8));
    } else if (type != TYPE_BUILTIN) {
        return NULL;
    }
    return cache_get(functions->by_identity, identity);
}

const struct php_function *function_around(const struct functions *functions, uint64_t instruction)
{
    const struct range *range = ranges_find(&functions->by_instructions, instruction);
    const struct php_function *function =
        range ? cache_peek(functions->by_identity, range->place) : NULL;
    return function_has(function, instruction) ? function : NULL;
}

struct instruction php_instruction_at(const struct layout *layout, uint64_t address)
{
    struct instruction instruction;
    copies_read(&layout->instructions, address, &instruction);
    return instruction;
}

uint64_t jump_destination(const struct layout *layout, uint64_t address)
{
    struct instruction instruction = php_instruction_at(layout, address);
    if (instruction.opcode < OPCODE_JMP || instruction.opcode > OPCODE_JMPNZ)
        return 0;
    return address + (uint64_t)(int64_t)instruction.operands[instruction.opcode != OPCODE_JMP];
}
