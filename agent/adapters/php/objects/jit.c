#include "agent/adapters/php/objects/jit.h"

#include "agent/adapters/php/objects/values.h"
#include "proto/protocol.h"

#include <stdlib.h>
#include <strings.h>

enum {
    SETTING_GLOBALS = 24,
    SETTING_VALUE = 40,
    TRIGGER_TRACING = 5,

    SHARED_BUFFER = 64,
    SHARED_BUFFER_SIZE = 72,
    GLOBALS_TRACES_FROM = 144,
    GLOBALS_TRACES_TO = 192,
    SMALLEST_EXIT = 32,
    LARGEST_EXIT = 64,
    BUFFER_TRAILER = 16, /* which begins with the next free address */
    ROOM_OF_A_FULL_BUFFER = 2048,
    MOST_TRACES = 200000,
    MOST_EXITS = 512,
    EXIT_FLAGS = 16,
    EXIT_IS_LINKED = 1,

    /* The JIT keeps a record beside each instruction, at one distance for a whole function. */
    RECORD_FLAGS = 24,
    FLAG_BLACKLISTED = 32
};

struct jit_globals {
    uint8_t is_enabled, is_on, trigger, level;
};

struct trace_record {
    uint32_t id, root, parent, link, exit_count, child_count, code_size, unread[5];
    uint64_t function, first_instruction, code, exits, stack_map;
};

static uint64_t entry_named(const struct jit *jit, const char *name)
{
    return php_table_find(jit->layout->target, jit->layout->settings, name);
}

const char *php_jit_setting(const struct jit *jit, const char *name)
{
    struct target *target = jit->layout->target;
    return php_string_text(target, target_u64(target, entry_named(jit, name) + SETTING_VALUE));
}

/* The parser of php.ini has made "1" of the usual words, but a pool's settings come as typed. */
static bool is_set(const struct jit *jit, const char *name)
{
    const char *value = php_jit_setting(jit, name);
    return value && (strtol(value, NULL, 10) || strcasecmp(value, "on") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0);
}

static bool is_command_line(const struct layout *layout)
{
    char name[4];
    uint64_t text = target_u64(layout->target, module_export(layout->module, "sapi_module"));
    return target_string(layout->target, text, name, sizeof name) && strcmp(name, "cli") == 0;
}

static enum jit_mode read_mode(struct jit *jit)
{
    const struct layout *layout = jit->layout;
    struct target *target = layout->target;
    uint64_t entry = entry_named(jit, "opcache.jit_buffer_size");
    struct jit_globals globals;
    if (!target_read(target, target_u64(target, entry + SETTING_GLOBALS), &globals, sizeof globals))
        return entry_named(jit, "opcache.enable") ? JIT_UNKNOWN : JIT_WITHOUT_OPCACHE;
    if (!is_set(jit, "opcache.enable"))
        return JIT_OPCACHE_DISABLED;
    if (is_command_line(layout) && !is_set(jit, "opcache.enable_cli"))
        return JIT_DISABLED_IN_CLI;
    if (globals.is_enabled && globals.is_on)
        return globals.trigger == TRIGGER_TRACING ? JIT_TRACING : JIT_FUNCTIONS;
    uint64_t executor = target_u64(target, module_export(layout->module, "zend_execute_ex"));
    const struct module *replacer = target_module_at(target, executor);
    if (replacer && replacer != layout->module) {
        jit->replacer = replacer->name;
        return JIT_EXECUTOR_REPLACED;
    }
    const char *wish = php_jit_setting(jit, "opcache.jit");
    bool is_wished = wish && strcasecmp(wish, "off") != 0 && strcasecmp(wish, "disable") != 0 &&
                     strcmp(wish, "0") != 0;
    return !is_wished                               ? JIT_SETTING_OFF
           : is_set(jit, "opcache.jit_buffer_size") ? JIT_UNKNOWN
                                                    : JIT_WITHOUT_BUFFER;
}

static void find_buffer(struct jit *jit)
{
    struct target *target = jit->layout->target;
    uint64_t start = jit->layout->opcache.memory.start,
             buffer = target_u64(target, start + SHARED_BUFFER);
    const struct mapping *shared = target_mapping_at(target, start),
                         *code = target_mapping_at(target, buffer);
    if (shared && code && code->inode == shared->inode)
        jit->buffer = (struct span){
            buffer, buffer + target_u64(target, start + SHARED_BUFFER_SIZE) - BUFFER_TRAILER};
}

/* Patch releases have added fields before this pointer, so it is told by its first trace. */
static uint64_t find_records(const struct jit *jit)
{
    struct target *target = jit->layout->target;
    const struct opcache *opcache = &jit->layout->opcache;
    struct trace_record first;
    for (uint64_t at = GLOBALS_TRACES_FROM; at < GLOBALS_TRACES_TO; at += sizeof at) {
        uint64_t records = target_u64(target, opcache->globals + at);
        if (span_has(opcache->memory, records) &&
            target_read(target, records + jit->layout->release->trace_size, &first, sizeof first) &&
            first.id == 1 && first.root == 1 && span_has(jit->buffer, first.code))
            return records;
    }
    return 0;
}

/* An exit's size differs between patch releases too. A trace's exits end where its stack map
 * begins.
 */
static void learn_exit_size(struct jit *jit, const struct trace_record *record)
{
    uint64_t all = record->stack_map - record->exits,
             size = record->exit_count ? all / record->exit_count : 0;
    if (size * record->exit_count == all && size % sizeof size == 0 && size >= SMALLEST_EXIT &&
        size <= LARGEST_EXIT)
        jit->exit_size = size;
}

/* The first record holds only the next id. A reset of OPcache starts the ids and addresses anew. */
static void read_traces(struct jit *jit, bool may_go_on)
{
    struct target *target = jit->layout->target;
    size_t size = jit->layout->release->trace_size;
    uint64_t records = jit->records = jit->records ? jit->records : find_records(jit);
    size_t next_id = smaller(target_u32(target, records), MOST_TRACES);
    struct trace_record record;
    target_read(target, records + jit->traces.count * size, &record, sizeof record);
    if (!may_go_on || next_id <= jit->traces.count ||
        (jit->traces.count && record.code != jit->traces.items[jit->traces.count - 1].code.start))
        jit->traces.count = 0;
    for (size_t id = jit->traces.count + 1; id < next_id; id++) {
        if (!target_read(target, records + id * size, &record, sizeof record) || record.id != id ||
            !span_has(jit->buffer, record.code) || record.code_size > jit->buffer.end - record.code)
            break;
        if (!jit->exit_size)
            learn_exit_size(jit, &record);
        jit->largest_trace = larger(jit->largest_trace, record.code_size);
        PUSH(jit->traces) =
            (struct trace){record.id,         record.parent,
                           record.exit_count, {record.code, record.code + record.code_size},
                           record.function,   record.first_instruction,
                           record.exits};
    }
}

void php_jit_read_mode(struct jit *jit)
{
    /* A worker has the executor's globals only once it has served a request, and by then PHP has
     * loaded its extensions. */
    if (!jit->layout->settings || !entry_named(jit, "memory_limit"))
        return;
    jit->mode = read_mode(jit);
    if (jit_is_off(jit) && !jit->layout->executor)
        jit->mode = JIT_UNKNOWN;
}

void php_jit_poll(struct jit *jit)
{
    if (jit->mode == JIT_UNKNOWN)
        php_jit_read_mode(jit);
    if (!jit->buffer.start && (jit->mode == JIT_TRACING || jit->mode == JIT_FUNCTIONS))
        find_buffer(jit);
    uint64_t next_free = jit->buffer.start ? target_u64(jit->layout->target, jit->buffer.end) : 0;
    if (next_free < jit->buffer.start || next_free > jit->buffer.end || !next_free)
        return;
    if (jit->mode == JIT_TRACING)
        read_traces(jit, next_free >= jit->next_free);
    jit->next_free = next_free;
}

void php_jit_close(struct jit *jit)
{
    free(jit->traces.items);
}

bool php_jit_is_full(const struct jit *jit)
{
    return jit->next_free &&
           jit->buffer.end - jit->next_free < larger(jit->largest_trace, ROOM_OF_A_FULL_BUFFER);
}

static int compare_to_trace(const void *address, const void *trace)
{
    struct span code = ((const struct trace *)trace)->code;
    return *(const uint64_t *)address < code.start ? -1 : *(const uint64_t *)address >= code.end;
}

const struct trace *php_jit_trace_at(const struct jit *jit, uint64_t address)
{
    return jit->traces.count ? bsearch(&address, jit->traces.items, jit->traces.count,
                                       sizeof(struct trace), compare_to_trace)
                             : NULL;
}

uint64_t trace_exit_instruction(const struct jit *jit, const struct trace *trace, uint32_t number)
{
    uint64_t size = jit->exit_size;
    return size && number < trace->exit_count
               ? target_u64(jit->layout->target, trace->exits + number * size)
               : 0;
}

uint32_t trace_next_linked_exit(const struct jit *jit, const struct trace *trace, uint32_t number)
{
    uint64_t size = jit->exit_size;
    while (number < smaller(trace->exit_count, MOST_EXITS) &&
           !(target_u32(jit->layout->target, trace->exits + number * size + EXIT_FLAGS) &
             EXIT_IS_LINKED))
        number++;
    return number;
}

/* The records follow the field that holds their distance, which proves that field's offset. */
bool php_jit_has_blacklisted(const struct jit *jit, const struct php_function *function,
                             uint64_t instruction)
{
    struct target *target = jit->layout->target;
    const struct release *release = jit->layout->release;
    uint64_t field = function->extension + release->trace_distance;
    uint64_t distance = target_u64(target, field);
    return jit->mode == JIT_TRACING && function->extension &&
           function->instructions.start + distance == field + sizeof distance &&
           target_u8(target, instruction + distance + RECORD_FLAGS) & FLAG_BLACKLISTED;
}
