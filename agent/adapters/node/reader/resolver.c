#include "agent/adapters/node/reader/resolver.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, LONGEST_SEARCH = 8 << 20, TABLES_LIMIT = 4 << 20, MOST_HINTS = 1 << 15 };

struct code_table {
    struct code code;
    position_table table;
};

void v8_resolver_init(struct resolver *resolver)
{
    resolver->catalog.heap = &resolver->heap;
    resolver->catalog.limit = 16 << 20;
    resolver->code_starts = ADDRESS_MAP(uint64_t);
    resolver->code_tables = ADDRESS_MAP(struct code_table);
    resolver->bytecode_tables = ADDRESS_MAP(position_table);
    resolver->owners = ADDRESS_MAP(uint64_t);
}

static void clear_tables(struct resolver *resolver)
{
    size_t cursor = 0;
    for (struct code_table *each; (each = address_map_next(&resolver->code_tables, &cursor, NULL));)
        free(each->table.items);
    cursor = 0;
    for (position_table *each;
         (each = address_map_next(&resolver->bytecode_tables, &cursor, NULL));)
        free(each->items);
    address_map_clear(&resolver->code_tables);
    address_map_clear(&resolver->bytecode_tables);
    resolver->table_bytes = 0;
}

void v8_resolver_clear(struct resolver *resolver)
{
    clear_tables(resolver);
    address_map_clear(&resolver->code_starts);
    address_map_clear(&resolver->owners);
    v8_catalog_clear(&resolver->catalog);
}

static void remember(struct address_map *hints, uint64_t key, uint64_t value)
{
    if (hints->count >= MOST_HINTS)
        address_map_clear(hints);
    *(uint64_t *)address_map_add(hints, key) = value;
}

static uint64_t recall(const struct address_map *hints, uint64_t key)
{
    const uint64_t *value = address_map_find(hints, key);
    return value ? *value : 0;
}

/* Finds the last code that starts in the page of `address`, and not after it. A header begins with
 * two pointers, which instructions hardly ever look like. */
static bool find_in_page(const struct heap *heap, uint64_t address, struct code *code)
{
    uint64_t page = address - address % PAGE, words[PAGE / 8];
    uint64_t first = page - (uint64_t)heap->layout.stream_header;
    size_t last = address % PAGE / CODE_ALIGNMENT, step = CODE_ALIGNMENT / 8;
    /* The page before the very first one may be unreadable. */
    size_t skipped = heap->read(heap->data, first, words, 8 * (last * step + 2)) ? 0 : 4;
    if (skipped > last ||
        (skipped && !heap->read(heap->data, first + skipped * CODE_ALIGNMENT,
                                words + skipped * step, 8 * ((last - skipped) * step + 2))))
        return false;
    for (size_t i = last + 1; i-- > skipped;)
        if (is_pointer(words[i * step]) && is_pointer(words[i * step + 1]) &&
            v8_read_code(heap, page + i * CODE_ALIGNMENT, code))
            return true;
    return false;
}

static bool holds(const struct code *code, uint64_t address)
{
    return address - code->start < code->size;
}

bool v8_find_code(struct resolver *resolver, uint64_t address, uint64_t lowest, struct code *code)
{
    for (uint64_t at = address; at >= lowest && at >= PAGE && address - at < LONGEST_SEARCH;
         at -= at % PAGE + 1) {
        uint64_t hint = recall(&resolver->code_starts, at / PAGE);
        if ((hint && v8_read_code(&resolver->heap, hint, code) && holds(code, address)) ||
            find_in_page(&resolver->heap, at, code)) {
            remember(&resolver->code_starts, address / PAGE, code->start);
            return holds(code, address);
        }
    }
    return false;
}

static void count_table(struct resolver *resolver, const position_table *table)
{
    resolver->table_bytes += 2 * sizeof(struct code_table) + table->capacity * sizeof *table->items;
}

static bool is_same(const struct code *a, const struct code *b)
{
    return a->size == b->size && a->data == b->data && a->positions == b->positions;
}

static struct position position_in_code(struct resolver *resolver, const struct code *code,
                                        uint64_t address)
{
    if (resolver->table_bytes > TABLES_LIMIT)
        clear_tables(resolver);
    struct code_table *cached = address_map_add(&resolver->code_tables, code->start);
    if (!is_same(&cached->code, code)) {
        cached->code = *code;
        cached->table.count = 0;
        if (code->tier == SPARKPLUG)
            v8_decode_sparkplug(&resolver->heap, code, &resolver->sizes, &cached->table);
        else if (code->tier == MAGLEV && v8_length(&resolver->heap, code->positions) == 0)
            v8_decode_maglev_calls(&resolver->heap, code, &cached->table);
        else
            v8_decode_positions(&resolver->heap, code->positions, code->size, &cached->table);
        count_table(resolver, &cached->table);
    }
    return v8_position_at(&cached->table, (int64_t)(address - code->start));
}

struct location v8_locate_optimized(struct resolver *resolver, const struct code *code,
                                    uint64_t address)
{
    struct position position = position_in_code(resolver, code, address), caller;
    uint64_t function = v8_function_at(&resolver->heap, code, position.inlining, &caller);
    return (struct location){v8_catalog_function(&resolver->catalog, function), position.offset,
                             function};
}

int32_t v8_sparkplug_offset(struct resolver *resolver, const struct code *code, uint64_t address)
{
    return position_in_code(resolver, code, address).offset;
}

static uint64_t find_owner(struct resolver *resolver, uint64_t bytecode, const uint64_t *candidates,
                           size_t count)
{
    uint64_t owner = recall(&resolver->owners, bytecode);
    for (size_t i = 0; v8_bytecode_of(&resolver->heap, owner) != bytecode; i++) {
        if (i == count)
            return 0;
        owner = candidates[i];
    }
    remember(&resolver->owners, bytecode, owner);
    return owner;
}

struct location v8_locate_bytecode(struct resolver *resolver, uint64_t bytecode, int32_t offset,
                                   const uint64_t *candidates, size_t count)
{
    const struct heap *heap = &resolver->heap;
    uint64_t owner = find_owner(resolver, bytecode, candidates, count);
    const struct function *function = v8_catalog_function(&resolver->catalog, owner);
    if (!function || offset < 0)
        return (struct location){function, -1, owner};

    if (resolver->table_bytes > TABLES_LIMIT)
        clear_tables(resolver);
    position_table *table = address_map_add(&resolver->bytecode_tables, (uintptr_t)function);
    uint64_t positions = v8_word(heap, bytecode, heap->layout.bytecode_positions);
    if (table->count == 0) {
        v8_decode_positions(heap, positions, v8_length(heap, bytecode), table);
        count_table(resolver, table);
    }
    return (struct location){function, v8_position_at(table, offset).offset, owner};
}
