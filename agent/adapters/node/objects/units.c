#include "agent/adapters/node/objects/units.h"

#include "agent/adapters/node/x86_64.h"

#include <stdlib.h>

enum { LONGEST_SEARCH = 8 << 20, UNITS_IN_A_PAGE = 14, LONGEST_TRUST = 50, SEASONED = 8 };

/* Less machine code than this does not come from more bytecode than TurboFan takes on. */
enum { LARGE_CODE = 16 << 10 };

/* Where the code that reaches into one page started, when it was last met. */
struct page {
    size_t count;
    uint64_t failed; /* the drain in which a long search from here last found nothing, or 0 */
    struct span spans[UNITS_IN_A_PAGE];
};

static bool is_bytecode_key(uint64_t key)
{
    return key & HEAP_TAG;
}

/* This takes one system call, in which each word costs as much as a read. Code that has stayed for
 * long does not die in a crowd of its like, so its first witness is enough. */
static bool is_attested(const struct engine *engine, const struct code_unit *unit)
{
    uint64_t words[WITNESSES];
    struct target_piece pieces[WITNESSES];
    size_t count = 0;
    for (; count < (unit->checks < SEASONED ? WITNESSES : 1) && unit->witnesses[count]; count++)
        pieces[count] =
            (struct target_piece){unit->witnesses[count], &words[count], sizeof *words, false};
    target_read_many(engine->target, pieces, count);
    return memcmp(words, unit->testimony, count * sizeof *words) == 0;
}

/* The witnesses lead from the unit to a number that V8 gives out only once: that of optimised code,
 * or that of the function's script. Dead objects keep their contents, so each link is needed. */
static void choose_witnesses(const struct heap *heap, struct code_unit *unit)
{
    const struct layout *layout = &heap->layout;
    const struct code *code = &unit->code;
    uint64_t *at = unit->witnesses;
    memset(at, 0, sizeof unit->witnesses);
    *at++ = code->start ? code->start - (uint64_t)layout->stream_header + STREAM_CODE
                        : field_address(code->data, layout->bytecode_positions);
    if (is_optimized(code->tier)) {
        *at++ = field_address(code->object, layout->code_data);
        *at++ = field_address(code->data, ARRAY_ITEMS + 8 * (int64_t)layout->id_index);
    } else if (unit->function) {
        *at++ = field_address(unit->object, FUNCTION_DATA);
        *at++ = field_address(unit->object, layout->function_script);
        *at++ = field_address(v8_script_of(heap, unit->object), SCRIPT_ID);
    } else {
        *at++ = code->start ? field_address(code->object, layout->code_size)
                            : field_address(code->data, ARRAY_LENGTH);
    }
    for (size_t i = 0; unit->witnesses + i < at; i++)
        heap->read(heap->data, unit->witnesses[i], &unit->testimony[i], sizeof *unit->testimony);
}

static uint64_t script_id_of(const struct heap *heap, uint64_t function)
{
    return v8_word(heap, v8_script_of(heap, function), SCRIPT_ID);
}

static bool read_code(const struct heap *heap, uint64_t key, struct code *code)
{
    if (!is_bytecode_key(key))
        return v8_read_code(heap, key, code);
    *code = (struct code){.size = v8_length(heap, key), .tier = IGNITION, .data = key};
    return v8_type(heap, key) == heap->layout.bytecode_type;
}

/* Optimised code has a number of its own, and other code is the same while its function is. The
 * collector may have moved the objects that the unit points to, so this also follows them. */
static bool is_same(const struct heap *heap, uint64_t key, struct code_unit *unit)
{
    struct code code;
    if (!read_code(heap, key, &code) || code.size != unit->code.size ||
        code.tier != unit->code.tier)
        return false;
    bool is_equal = is_optimized(code.tier)
                        ? code.id == unit->code.id
                        : v8_bytecode_of(heap, unit->object) == code.data &&
                              script_id_of(heap, unit->object) == unit->script_id;
    if (is_equal) {
        unit->code = code;
        choose_witnesses(heap, unit);
    }
    return is_equal;
}

static position_table read_positions(const struct engine *engine, struct code_unit *unit)
{
    const struct heap *heap = &engine->heap;
    const struct code *code = &unit->code;
    if (is_optimized(code->tier))
        return v8_optimized_positions(heap, code);
    if (code->tier != SPARKPLUG)
        return code->tier == IGNITION ? v8_bytecode_positions(heap, code->data)
                                      : (position_table){0};

    position_table table = v8_sparkplug_bytecodes(heap, code, &engine->bytecodes),
                   places = v8_bytecode_positions(heap, code->data);
    unit->prologue = table.count > 1 ? (uint32_t)table.items[1].from : 0;
    for (size_t i = 0; i < table.count; i++)
        table.items[i].position = v8_position_at(&places, table.items[i].position.offset);
    free(places.items);
    return table;
}

static uint64_t function_of(const struct heap *heap, const struct code_unit *unit)
{
    struct position caller;
    return is_optimized(unit->code.tier) ? v8_function_at(heap, &unit->code, -1, &caller)
                                         : unit->object;
}

/* What is read while the collector moves objects may lack its function, a name or its places. */
static bool was_misread(struct engine *engine, uint64_t key, struct code_unit *unit)
{
    if (!is_same(&engine->heap, key, unit))
        return false;
    const struct js_function *function =
        v8_catalog_function(&engine->catalog, function_of(&engine->heap, unit));
    position_table table = unit->has_positions ? (position_table){0} : read_positions(engine, unit);
    free(table.items);
    return table.count > 0 || (function && function != unit->function);
}

/* Code that has stayed for long, and runs for the very closure that it did before, is checked ever
 * more seldom. A program that keeps making new code never earns that trust. */
static uint64_t stamp_unit(void *data, uint64_t key)
{
    struct units *units = data;
    struct engine *engine = units->engine;
    struct code_unit *unit = cache_peek(units->by_start, key);
    uint64_t closure = units->visit.closure;
    if (!unit)
        return ++units->stamps;
    if (engine->drain < unit->trusted && closure && closure == unit->closure)
        return unit->stamp;
    if (!is_attested(engine, unit) && (!unit->function || !is_same(&engine->heap, key, unit)))
        return ++units->stamps;
    if ((!unit->function || unit->checks == SEASONED) && was_misread(engine, key, unit))
        return ++units->stamps;
    unit->closure = closure;
    unit->trusted = engine->drain + smaller(++unit->checks / 2, LONGEST_TRUST);
    return unit->stamp;
}

static bool read_stretches(const struct engine *engine, struct code_unit *unit)
{
    position_table table = read_positions(engine, unit);
    struct position last = {-1, -1};
    size_t count = 0;
    unit->has_positions = table.count > 0;
    for (size_t i = 0; i < table.count; i++) {
        if (memcmp(&table.items[i].position, &last, sizeof last) != 0)
            table.items[count++] = table.items[i];
        last = table.items[i].position;
    }
    unit->stretches = store_allocate(engine->store, count + 1, sizeof *unit->stretches);
    unit->stretch_count = count + 1;
    for (size_t i = 0; unit->stretches && i <= count; i++)
        unit->stretches[i] = i ? (struct stretch){.from = table.items[i - 1].from,
                                                  .position = table.items[i - 1].position}
                               : (struct stretch){.from = -1, .position = {-1, -1}};
    free(table.items);
    return unit->stretches != NULL;
}

static bool fill_unit(void *data, uint64_t key, void *value)
{
    struct units *units = data;
    struct engine *engine = units->engine;
    const struct heap *heap = &engine->heap;
    struct code_unit *unit = value;
    if (!read_code(heap, key, &unit->code))
        return false;
    unit->stamp = units->stamps;
    uint64_t bytecode = unit->code.data;
    if (is_optimized(unit->code.tier)) {
        uint8_t start[CODE_ALIGNMENT];
        target_read(engine->target, key, start, sizeof start);
        unit->prologue = prologue_size(start, sizeof start);
        unit->object = function_of(heap, unit);
        unit->function = v8_catalog_function(&engine->catalog, unit->object);
        bytecode = unit->code.tier == MAGLEV && unit->code.size > LARGE_CODE
                       ? v8_bytecode_of(heap, unit->object)
                       : 0;
    }
    unit->bytecode_size = v8_length(heap, bytecode);
    choose_witnesses(heap, unit);
    return read_stretches(engine, unit);
}

void v8_units_open(struct units *units, struct engine *engine)
{
    static const struct cache_type unit_type = {sizeof(struct code_unit), stamp_unit, fill_unit},
                                   page_type = {.size = sizeof(struct page)},
                                   call_type = {.size = sizeof(struct stretch)};
    units->engine = engine;
    units->by_start = v8_engine_cache(engine, &unit_type, units);
    units->by_page = v8_engine_cache(engine, &page_type, NULL);
    units->by_call = v8_engine_cache(engine, &call_type, NULL);
}

/* Gives the start of the last code in the page of `address` that is not after it, or 0. */
static uint64_t find_in_page(const struct heap *heap, uint64_t address)
{
    struct code code;
    for (uint64_t start = address - address % CODE_ALIGNMENT; start / PAGE == address / PAGE;
         start -= CODE_ALIGNMENT) {
        uint64_t words[2];
        heap->read(heap->data, start - (uint64_t)heap->layout.stream_header, words, sizeof words);
        if (v8_read_header(heap, start, words, &code))
            return start;
    }
    return 0;
}

static bool holds(const struct code_unit *unit, uint64_t address)
{
    return unit && address - unit->code.start < unit->code.size;
}

struct code_unit *v8_machine_unit(struct units *units, uint64_t address, uint64_t lowest,
                                  struct visit visit)
{
    units->visit = visit;
    struct page *page = cache_get(units->by_page, address / PAGE);
    for (size_t i = 0; page && i < smaller(page->count, UNITS_IN_A_PAGE); i++) {
        if (!span_has(page->spans[i], address))
            continue;
        struct code_unit *unit = cache_get_at(units->by_start, page->spans[i].start, visit.time);
        if (holds(unit, address))
            return unit;
        page->spans[i] = (struct span){0};
    }

    uint64_t start = 0, drain = units->engine->drain;
    bool has_failed = page && page->failed && drain - page->failed < LONGEST_TRUST;
    uint64_t reach = has_failed ? PAGE : LONGEST_SEARCH;
    for (uint64_t at = address; !start && at >= lowest && at >= PAGE && address - at < reach;
         at -= at % PAGE + 1)
        start = find_in_page(&units->engine->heap, at);
    if (page && !start && !has_failed)
        page->failed = drain;
    struct code_unit *unit = start ? cache_get_at(units->by_start, start, visit.time) : NULL;
    if (!holds(unit, address))
        return NULL;
    if (page)
        page->spans[page->count++ % UNITS_IN_A_PAGE] =
            (struct span){start, start + unit->code.size};
    return unit;
}

struct code_unit *v8_bytecode_unit(struct units *units, uint64_t bytecode, struct visit visit)
{
    units->visit = visit;
    return is_pointer(bytecode) ? cache_get_at(units->by_start, bytecode, visit.time) : NULL;
}

bool v8_unit_adopt(struct units *units, struct code_unit *unit, uint64_t candidate)
{
    const struct heap *heap = &units->engine->heap;
    if (!unit->function && v8_bytecode_of(heap, candidate) == unit->code.data) {
        unit->object = candidate;
        unit->script_id = script_id_of(heap, candidate);
        unit->function = v8_catalog_function(&units->engine->catalog, candidate);
        choose_witnesses(heap, unit);
    }
    return unit->function != NULL;
}

/* Node 26's Maglev gives all of a loop's later turns the place of the loop's own jump. */
static bool is_loop_jump(struct engine *engine, uint64_t function, int32_t offset)
{
    uint64_t bytecode = v8_bytecode_of(&engine->heap, function);
    position_table table = v8_bytecode_positions(&engine->heap, bytecode);
    const char *opcode =
        v8_opcode_at(&engine->bytecodes, &engine->heap, bytecode, v8_offset_of(&table, offset));
    free(table.items);
    return opcode && strcmp(opcode, "JumpLoop") == 0;
}

/* What comes before a table's first place is the function's entry. */
static void make_frames(struct engine *engine, struct code_unit *unit, struct stretch *stretch)
{
    struct stack_frame frames[MOST_INLININGS];
    struct position position = stretch->position;
    size_t count = 0;
    bool is_maglev = unit->code.tier == MAGLEV;
    bool is_entry = stretch == unit->stretches && unit->stretch_count > 1;
    if ((position.inlining >= 0 || is_maglev) && !is_same(&engine->heap, unit->code.start, unit))
        return;
    for (bool is_inlined = true; is_inlined; count++) {
        int32_t offset = position.offset;
        is_inlined = position.inlining >= 0;
        uint64_t object = is_inlined || is_maglev ? v8_function_at(&engine->heap, &unit->code,
                                                                   position.inlining, &position)
                                                  : 0;
        const struct js_function *function =
            is_inlined ? v8_catalog_function(&engine->catalog, object) : unit->function;
        if (!function || count == MOST_INLININGS)
            return;
        frames[count] = v8_frame_at(engine, function, offset);
        frames[count].tier = v8_tier_names[unit->code.tier];
        frames[count].is_inlined = is_inlined;
        frames[count].is_near = offset >= 0 && is_maglev && is_loop_jump(engine, object, offset);
        if (offset < 0 && !is_entry)
            frames[count].line = 0;
    }
    if ((stretch->frames = store_allocate(engine->store, count, sizeof *frames)))
        memcpy(stretch->frames, frames, count * sizeof *frames);
    stretch->frame_count = (uint32_t)count;
}

static struct stretch *find_stretch(const struct code_unit *unit, int64_t offset)
{
    size_t low = 0, high = unit->stretch_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(unit->stretches[middle].from <= offset ? &low : &high) = middle;
    }
    return &unit->stretches[low];
}

const struct stretch *v8_unit_stretch(struct units *units, struct code_unit *unit, int64_t offset)
{
    struct stretch *stretch = find_stretch(unit, offset);
    if (!stretch->frames)
        make_frames(units->engine, unit, stretch);
    return stretch->frames ? stretch : NULL;
}

const struct stretch *v8_unit_call(struct units *units, struct code_unit *unit, int64_t offset)
{
    const struct heap *heap = &units->engine->heap;
    if (unit->code.tier != MAGLEV || !heap->layout.safepoints_header)
        return v8_unit_stretch(units, unit, offset);
    struct stretch *call = cache_get(units->by_call, hash_number(unit->stamp, (uint64_t)offset));
    if (call && !call->frames && is_same(heap, unit->code.start, unit)) {
        call->position = v8_maglev_call_position(heap, &unit->code, (uint32_t)offset + 1,
                                                 find_stretch(unit, offset)->position);
        make_frames(units->engine, unit, call);
    }
    return call && call->frames ? call : NULL;
}
