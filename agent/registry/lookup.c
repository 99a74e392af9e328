/* The public look-ups: each turns its arguments into a table and a row request. */
#include "agent/registry/registry.h"

#include <errno.h>
#include <inttypes.h>
#include <jittop.h>
#include <stdio.h>

enum { OWN_TABLE = BUILTINS, NUMBER_SIZE = 24 };

static const char *or_placeholder(const char *name)
{
    return name ? name : "(null)";
}

static struct table *table_of(struct registry *registry, size_t builtin, const char *own,
                              enum kind kind)
{
    if (builtin != OWN_TABLE)
        return registry->rows.tables[builtin];
    return rows_table(&registry->rows, &registry->cells, or_placeholder(own), kind);
}

/* The index of the row's first cell, or NO_CELL if its value has no place in an overflow row. */
static uint32_t index_of(struct registry *registry, struct table *table,
                         const struct row_request *request)
{
    const struct row *row = rows_row(&registry->rows, &registry->cells, table, request);
    bool adds_up = request->kind == table->shape->values[0].kind && request->kind != KIND_RANKING &&
                   !request->within;
    return row != table->overflow || adds_up ? row->cell : NO_CELL;
}

static uint64_t *look_up(size_t builtin, const char *own, const struct row_request *request)
{
    struct registry *registry = registry_lock();
    struct table *table = table_of(registry, builtin, own, request->kind);
    uint32_t index = index_of(registry, table, request);
    uint64_t *cell = &registry->sink;
    if (index == table->overflow->cell)
        cell = registry_part(registry, index); /* rows that had one writer each now share a cell */
    else if (index != NO_CELL)
        cell = cells_address(&registry->cells, index);
    registry_unlock(registry);
    return cell;
}

static uint64_t *look_up_name(size_t builtin, const char *own, const char *name, enum kind kind)
{
    return look_up(builtin, own,
                   &(struct row_request){.labels = {or_placeholder(name)}, .kind = kind});
}

uint64_t *jittop_counter(const char *name)
{
    return look_up_name(TABLE_COUNTERS, NULL, name, KIND_COUNTER);
}

uint64_t *jittop_gauge(const char *name)
{
    return look_up_name(TABLE_COUNTERS, NULL, name, KIND_GAUGE);
}

uint64_t *jittop_peak(const char *name)
{
    return look_up_name(TABLE_COUNTERS, NULL, name, KIND_PEAK);
}

uint64_t *jittop_tally(const char *table, const char *key)
{
    return look_up_name(OWN_TABLE, table, key, KIND_COUNTER);
}

uint64_t *jittop_ranking(const char *table, const char *key)
{
    return look_up_name(OWN_TABLE, table, key, KIND_RANKING);
}

uint64_t *jittop_bucket(const char *histogram, int64_t bucket)
{
    char name[NUMBER_SIZE];
    snprintf(name, sizeof name, "%" PRId64, bucket);
    return look_up_name(OWN_TABLE, histogram, name, KIND_GAUGE);
}

uint64_t *jittop_timer(const char *phase, const char *within)
{
    return look_up(TABLE_TIMERS, NULL,
                   &(struct row_request){.labels = {or_placeholder(phase)}, .within = within});
}

uint64_t *jittop_recompilations(const char *function)
{
    return look_up_name(TABLE_RECOMPILATIONS, NULL, function, KIND_COUNTER);
}

uint64_t *jittop_code_gauge(const char *profile)
{
    return look_up_name(TABLE_CODE, NULL, profile, KIND_GAUGE);
}

enum code_event { CODE_ADDED, CODE_FREED, CODE_SET };

static void count_code(const char *profile, enum code_event event, uint64_t bytes, uint64_t count)
{
    struct registry *registry = registry_lock();
    struct table *table = registry->rows.tables[TABLE_CODE];
    struct row_request request = {.labels = {or_placeholder(profile)}};
    const struct row *row = rows_row(&registry->rows, &registry->cells, table, &request);

    /* A profile that began as a gauge has only a size, which is its live size. */
    uint64_t unused[CODE_VALUES] = {0}, *cells[CODE_VALUES];
    for (size_t i = 0; i < CODE_VALUES; i++)
        cells[i] = row->width > 1 ? cells_address(&registry->cells, row->cell + i) : &unused[i];
    if (row->width == 1)
        cells[CODE_LIVE] = cells_address(&registry->cells, row->cell);

    if (event == CODE_FREED) {
        rows_mark(&registry->rows, table, &table->knows_live);
        jittop_subtract(cells[CODE_LIVE], bytes);
    } else if (event == CODE_ADDED || row != table->overflow) {
        if (event == CODE_SET) {
            bytes -= *cells[row->width > 1 ? CODE_BYTES : CODE_LIVE];
            count -= *cells[CODE_COUNT];
        }
        jittop_add(cells[CODE_BYTES], bytes);
        jittop_add(cells[CODE_COUNT], count);
        jittop_add(cells[CODE_LIVE], bytes);
    }
    registry_unlock(registry);
}

void jittop_code_add(const char *profile, size_t bytes)
{
    count_code(profile, CODE_ADDED, bytes, bytes > 0);
}

void jittop_code_free(const char *profile, size_t bytes)
{
    count_code(profile, CODE_FREED, bytes, 0);
}

void jittop_code_set(const char *profile, uint64_t bytes, uint64_t count)
{
    count_code(profile, CODE_SET, bytes, count);
}

static const char *number_label(char text[NUMBER_SIZE], uint64_t value, bool present)
{
    if (!value && !present)
        return NULL;
    snprintf(text, NUMBER_SIZE, "%" PRIu64, value);
    return text;
}

uint64_t *jittop_exit_counter_sized(const jittop_exit_site *given, size_t size)
{
    jittop_exit_site site;
    copy_sized(&site, sizeof site, given, size);
    char bytecode[NUMBER_SIZE], id[NUMBER_SIZE], address[NUMBER_SIZE], line[NUMBER_SIZE];
    struct row_request request = {
        .labels = {
            [EXIT_OPCODE] = site.opcode,
            [EXIT_REASON] = site.reason,
            [EXIT_ORIGIN] = site.origin,
            [EXIT_FUNCTION] = site.function,
            [EXIT_TIER] = site.tier,
            [EXIT_BYTECODE] =
                number_label(bytecode, site.bytecode, site.flags & JITTOP_HAS_BYTECODE),
            [EXIT_ID] = number_label(id, site.id, site.flags & JITTOP_HAS_ID),
            [EXIT_FILE] = site.file,
            [EXIT_ACTION] = site.action,
            [EXIT_LINE] = number_label(line, site.line, false),
        }};
    if (site.address) {
        snprintf(address, sizeof address, "0x%" PRIx64, site.address);
        request.labels[EXIT_ADDRESS] = address;
    }
    if (site.flags & (JITTOP_WATCHPOINT | JITTOP_NO_WATCHPOINT))
        request.labels[EXIT_WATCHPOINT] = site.flags & JITTOP_WATCHPOINT ? "true" : "false";
    return look_up(TABLE_EXITS, NULL, &request);
}

static const struct target {
    size_t builtin;
    enum kind kind;
} targets[] = {
    [JITTOP_AS_COUNTERS] = {TABLE_COUNTERS, KIND_COUNTER},
    [JITTOP_AS_GAUGES] = {TABLE_COUNTERS, KIND_GAUGE},
    [JITTOP_AS_PEAKS] = {TABLE_COUNTERS, KIND_PEAK},
    [JITTOP_AS_OPCODES] = {TABLE_OPCODES, KIND_COUNTER},
    [JITTOP_AS_EXITS] = {TABLE_EXITS, KIND_COUNTER},
    [JITTOP_AS_CODE] = {TABLE_CODE, KIND_GAUGE},
    [JITTOP_AS_TALLY] = {OWN_TABLE, KIND_COUNTER},
    [JITTOP_AS_HISTOGRAM] = {OWN_TABLE, KIND_GAUGE},
};

static bool is_valid(const jittop_binding *binding)
{
    return binding->base && binding->as < COUNT_OF(targets) &&
           (binding->width == 4 || binding->width == 8) &&
           ((uintptr_t)binding->base | binding->stride) % binding->width == 0 &&
           (binding->names || binding->as == JITTOP_AS_HISTOGRAM) &&
           (binding->table || targets[binding->as].builtin != OWN_TABLE) &&
           binding->count < NO_CELL;
}

/* Makes each item's row, and drops an item that an earlier binding already adds to that row. */
static void name_items(struct registry *registry, const jittop_binding *binding,
                       struct input *input)
{
    struct row_request request = {.kind = targets[binding->as].kind};
    struct table *table =
        table_of(registry, targets[binding->as].builtin, binding->table, request.kind);
    char number[NUMBER_SIZE];
    for (size_t i = 0; i < input->count; i++) {
        request.labels[0] =
            binding->as == JITTOP_AS_HISTOGRAM ? number_label(number, i, true) : binding->names[i];
        input->cells[i] = request.labels[0] ? index_of(registry, table, &request) : NO_CELL;
    }
    for (const struct input *old = inputs_bucket(&registry->inputs, input->key); old;
         old = old->next) {
        if (old->base != input->base || old->stride != input->stride)
            continue;
        for (size_t i = 0; i < smaller(old->count, input->count); i++)
            if (old->cells[i] == input->cells[i])
                input->cells[i] = NO_CELL;
    }
}

int jittop_bind_sized(const jittop_binding *given, size_t size)
{
    jittop_binding binding;
    copy_sized(&binding, sizeof binding, given, size);
    binding.width = binding.width ? binding.width : sizeof(uint64_t);
    binding.stride = binding.stride ? binding.stride : binding.width;
    if (!is_valid(&binding))
        return -EINVAL;

    struct registry *registry = registry_lock();
    struct input *input = inputs_allocate(&registry->inputs, binding.count);
    if (input) {
        input->key = input->base = binding.base;
        input->stride = binding.stride;
        input->are_peaks = binding.as == JITTOP_AS_PEAKS;
        if (binding.width == 4)
            input->type =
                targets[binding.as].kind == KIND_COUNTER ? ITEM_WRAPPING_32 : ITEM_SIGNED_32;
        name_items(registry, &binding, input);
        inputs_insert(&registry->inputs, &registry->cells, input);
    }
    registry_unlock(registry);
    return input ? 0 : -ENOMEM;
}

void jittop_bind_opcodes(const uint64_t *counts, const char *const *names, size_t n)
{
    jittop_bind(
        &(jittop_binding){.base = counts, .names = names, .count = n, .as = JITTOP_AS_OPCODES});
}
