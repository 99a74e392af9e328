#include "listing.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/javascript/names.h"
#include "objects/bytecode.h"
#include "objects/exits.h"
#include "objects/guards.h"
#include "objects/text.h"
#include "x86_64.h"

#include <stdio.h>

enum { MOST_LISTED_FUNCTIONS = 128, LONGEST_BYTECODE = 16384, LONGEST_CODE = 1 << 18 };

struct lister {
    struct jsc_vm *vm;
    struct jsc_code *code;
    struct listing *listing;
    const struct function *listed[MOST_LISTED_FUNCTIONS];
    size_t listed_count;
};

static int32_t bytecode_of(const struct jsc_level *level)
{
    return level->bytecode <= INT32_MAX ? (int32_t)level->bytecode : NO_BYTECODE;
}

static void add_bytecode(struct lister *lister, const struct jsc_known_function *known)
{
    struct jsc_vm *vm = lister->vm;
    for (size_t i = 0; i < lister->listed_count; i++)
        if (lister->listed[i] == known->function)
            return;
    if (lister->listed_count == MOST_LISTED_FUNCTIONS || !jsc_library_find_lengths(&vm->library))
        return;
    lister->listed[lister->listed_count++] = known->function;

    struct jsc_instruction instruction;
    for (uint32_t offset = 0; offset < LONGEST_BYTECODE &&
                              jsc_instruction_read(vm, &known->source, offset, &instruction);
         offset = instruction.next) {
        char name[JSC_NAME_SIZE], text[2 * JSC_NAME_SIZE];
        jsc_text_read(&vm->memory, jsc_instruction_name(vm, &known->source, &instruction), name,
                      sizeof name);
        snprintf(text, sizeof text, "%s%s%s", instruction.opcode, *name ? " " : "",
                 js_shown_name(name));
        if (!listing_add_bytecode(lister->listing, known->function, (int32_t)offset,
                                  jsc_level_at(vm, known, offset).line, text))
            return;
    }
}

/* Gives NULL for a place that is not known, and lists the bytecode of the functions there. */
static const struct jsc_site *visit_site(struct lister *lister, struct jsc_site_key key)
{
    bool is_known = key.origin.inlined || key.origin.bytecode != JSC_NO_BYTECODE;
    const struct jsc_site *site = is_known ? jsc_site_at(lister->vm, key) : NULL;
    for (size_t i = site ? site->depth : 0; i-- > 0;)
        add_bytecode(lister, site->levels[i].known);
    return site;
}

static bool add_position(struct lister *lister, uint64_t address, struct jsc_site_key key)
{
    struct stack_frame frames[JSC_MOST_INLINED];
    const struct jsc_site *site = visit_site(lister, key);
    size_t depth = site ? site->depth : 0;
    for (size_t i = 0; i < depth; i++)
        frames[i] = jsc_site_frame(site, i, jsc_tier_name(lister->code->type));
    return listing_add_position(lister->listing, address, frames, depth,
                                site ? bytecode_of(site->levels) : NO_BYTECODE);
}

/* Without a map, each mark has a position, and so has the code after it. */
static void add_positions(struct lister *lister)
{
    struct jsc_vm *vm = lister->vm;
    struct jsc_code *code = lister->code;
    size_t count = jsc_code_positions(vm, code);
    for (size_t i = 0; i < count; i++) {
        struct jsc_position position = code->positions.items[i];
        if (!add_position(lister, position.address,
                          (struct jsc_site_key){code, position.origin, JSC_AT_ORIGIN}))
            return;
    }
    for (size_t i = 0; !count && i < 2 * jsc_code_marks(vm, code); i++) {
        uint64_t address = code->marks.items[i / 2].address + i % 2;
        if (!add_position(lister, address, jsc_place_between_marks(vm, code, address)))
            return;
    }
}

static bool add_exit(struct lister *lister, const struct jsc_exit *exit)
{
    const struct jsc_site *site =
        visit_site(lister, (struct jsc_site_key){lister->code, exit->origin, JSC_AT_ORIGIN});
    struct listed_exit listed = {.address = exit->ramp,
                                 .reason = exit->kind,
                                 .bytecode = NO_BYTECODE,
                                 .count = exit->count,
                                 .has_count = exit->is_counted};
    if (site) {
        listed.opcode = site->levels->opcode;
        listed.function = site->levels->known->function;
        listed.bytecode = bytecode_of(site->levels);
        listed.line = site->levels->line;
    }
    return listing_add_exit(lister->listing, listed);
}

static void find_callees(struct jsc_vm *vm, const struct jsc_code *code,
                         struct jsc_callees *callees)
{
    struct jsc_block block;
    callees->count = 0;
    for (uint64_t at = code->span.start;
         at < code->span.end && at - code->span.start < LONGEST_CODE &&
         callees->count < COUNT_OF(callees->blocks);
         at++)
        if (jsc_block_read(&vm->memory, constant_loaded_at(vm->target, at), &block) &&
            block.address != code->block.address)
            callees->blocks[callees->count++] = block.address;
}

bool jsc_list_code(struct jsc_vm *vm, struct jsc_code *code, struct jsc_callees *callees,
                   struct listing *listing)
{
    const struct jsc_known_function *known = cache_get(vm->functions, code->block.baseline);
    if (!known)
        return false;
    struct lister lister = {vm, code, listing, .listed_count = 0};
    listing_name(listing, known->function, jsc_tier_name(code->type), NULL);
    listing_add_code(listing, code->span, NULL);
    add_bytecode(&lister, known);
    find_callees(vm, code, callees);

    add_positions(&lister);

    size_t count = jsc_exit_count(vm, code);
    struct jsc_exit exit;
    for (size_t id = 0; id < count; id++)
        if (jsc_exit_read(vm, code, id, &exit) && !add_exit(&lister, &exit))
            break;
    return true;
}

const char *jsc_name_code(struct jsc_vm *vm, const struct jsc_callees *callees, uint64_t address)
{
    for (size_t i = 0; i < callees->count; i++) {
        const struct jsc_code *code = cache_get(vm->codes, callees->blocks[i]);
        const struct jsc_known_function *known =
            code && span_has(code->span, address) ? cache_get(vm->functions, code->block.baseline)
                                                  : NULL;
        if (known)
            return store_format(vm->store, "%s (%s)", known->function->name,
                                jsc_tier_name(code->type));
    }
    return NULL;
}
