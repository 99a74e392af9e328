#include "agent/adapters/node/listing.h"

#include "agent/adapters/node/objects/exits.h"
#include "agent/adapters/node/x86_64.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FUNCTIONS = 256 };

struct lister {
    struct engine *engine;
    struct listing *listing;
    struct code code;
    struct address_map tables; /* the positions of each function's bytecode, by its object */
};

static struct stack_frame frame_at(struct engine *engine, uint64_t function, int32_t offset)
{
    return v8_frame_at(engine, v8_catalog_function(&engine->catalog, function), offset);
}

static void list_bytecode(struct lister *lister, uint64_t function, const position_table *table)
{
    struct engine *engine = lister->engine;
    const struct heap *heap = &engine->heap;
    const struct js_function *record = v8_catalog_function(&engine->catalog, function);
    uint64_t array = v8_bytecode_of(heap, function);
    struct bytes code = v8_read_bytes(heap, array, heap->layout.bytecode_start);
    char text[INSTRUCTION_TEXT];
    for (size_t size; (size = v8_instruction_size(&engine->bytecodes, &code)); code.next += size) {
        struct stack_frame frame =
            v8_frame_at(engine, record, v8_position_at(table, (int64_t)code.next).offset);
        if (!frame.function ||
            !v8_write_instruction(&engine->bytecodes, heap, array, &code, text) ||
            !listing_add_bytecode(lister->listing, frame.function, (int32_t)code.next, frame.line,
                                  text))
            break;
    }
    free(code.data);
}

/* Lists a function's bytecode when it is first met. Optimised code knows only places in the source,
 * so its bytecode is the one that has the same place. */
static int32_t bytecode_at(struct lister *lister, uint64_t function, int32_t offset)
{
    const struct heap *heap = &lister->engine->heap;
    position_table *table = address_map_find(&lister->tables, function);
    if (!table && lister->tables.count < MOST_FUNCTIONS) {
        table = address_map_add(&lister->tables, function);
        *table = v8_bytecode_positions(heap, v8_bytecode_of(heap, function));
        list_bytecode(lister, function, table);
    }
    return table && offset >= 0 ? v8_offset_of(table, offset) : NO_BYTECODE;
}

static bool add_position(struct lister *lister, const struct stretch *stretch, int32_t from,
                         int32_t bytecode)
{
    return listing_add_position(
        lister->listing, lister->code.start + (uint32_t)(from < 0 ? 0 : from),
        stretch ? stretch->frames : NULL, stretch ? stretch->frame_count : 0, bytecode);
}

static void list_sparkplug(struct lister *lister, struct units *units, struct code_unit *unit)
{
    position_table table =
        v8_sparkplug_bytecodes(&lister->engine->heap, &lister->code, &lister->engine->bytecodes);
    for (size_t i = 0; i < table.count; i++) {
        struct position_entry entry = table.items[i];
        if (!add_position(lister, v8_unit_stretch(units, unit, entry.from), entry.from,
                          entry.position.offset))
            break;
    }
    free(table.items);
    listing_add_code(lister->listing,
                     (struct span){lister->code.start, lister->code.start + lister->code.size},
                     NULL);
}

static bool list_exit(struct lister *lister, const struct exits *exits, size_t index,
                      struct symbol reasons)
{
    struct engine *engine = lister->engine;
    const struct heap *heap = &engine->heap;
    struct exit exit = exits->all.items[index];
    struct position caller;
    char reason[REASON_SIZE];
    v8_write_reason(engine->target, reasons, exit, reason);
    uint64_t function = v8_function_at(heap, &lister->code, exit.position.inlining, &caller);
    struct stack_frame frame = frame_at(engine, function, exit.position.offset);
    struct resumption_point point = v8_exit_resumption(heap, &lister->code, index, exit.position);
    const char *opcode =
        v8_opcode_at(&engine->bytecodes, heap, v8_bytecode_of(heap, point.function), point.offset);
    return listing_add_exit(
        lister->listing,
        (struct listed_exit){.address = exits->first + index * EXIT_SIZE,
                             .opcode = opcode,
                             .reason = store_text(engine->store, *reason ? reason : NULL),
                             .function = frame.function,
                             .bytecode =
                                 opcode && point.function == function ? point.offset : NO_BYTECODE,
                             .line = frame.line});
}

/* Tables of jumps, which are data, may follow the exits. */
static void list_optimized(struct lister *lister, struct units *units, struct code_unit *unit,
                           struct symbol reasons)
{
    const struct heap *heap = &lister->engine->heap;
    for (size_t i = 0; i < unit->stretch_count; i++) {
        const struct stretch *stretch = &unit->stretches[i];
        struct position caller;
        uint64_t function =
            v8_function_at(heap, &lister->code, stretch->position.inlining, &caller);
        if (!add_position(lister, v8_unit_stretch(units, unit, stretch->from), stretch->from,
                          bytecode_at(lister, function, stretch->position.offset)))
            break;
    }
    struct exits exits = v8_read_exits(heap, &lister->code);
    uint64_t end = exits.all.count ? exits.first : lister->code.start + lister->code.size;
    listing_add_code(lister->listing, (struct span){lister->code.start, end}, NULL);
    if (exits.all.count) {
        listing_add_position(lister->listing, end, NULL, 0, NO_BYTECODE);
        listing_add_code(lister->listing, (struct span){end, end + exits.all.count * EXIT_SIZE},
                         "exits");
    }
    for (size_t i = 0; i < exits.all.count && list_exit(lister, &exits, i, reasons); i++)
        continue;
    free(exits.all.items);
}

bool v8_list_code(struct units *units, struct code_unit *unit, struct symbol reasons,
                  struct listing *listing)
{
    struct engine *engine = units->engine;
    const struct heap *heap = &engine->heap;
    struct lister lister = {engine, listing, .tables = ADDRESS_MAP(position_table)};
    const struct function *function = v8_frame_at(engine, unit->function, -1).function;
    if (!function || !v8_read_code(heap, unit->code.start, &lister.code))
        return false;

    char version[48] = "";
    struct position caller;
    bool has_exits = is_optimized(lister.code.tier);
    int32_t loop = has_exits ? v8_code_loop(heap, &lister.code) : -1;
    int length = snprintf(version, sizeof version, "number %d", lister.code.id);
    if (loop >= 0)
        snprintf(version + length, sizeof version - (size_t)length, ", OSR at %d", loop);
    listing_name(listing, function, v8_tier_names[lister.code.tier], has_exits ? version : NULL);
    bytecode_at(&lister, has_exits ? v8_function_at(heap, &lister.code, -1, &caller) : unit->object,
                -1);
    if (has_exits)
        list_optimized(&lister, units, unit, reasons);
    else
        list_sparkplug(&lister, units, unit);

    size_t cursor = 0;
    for (position_table *table; (table = address_map_next(&lister.tables, &cursor, NULL));)
        free(table->items);
    address_map_clear(&lister.tables);
    return true;
}
