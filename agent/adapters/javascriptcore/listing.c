#include "listing.h"

#include "agent/probe/kit/clock.h"
#include "objects/bytecode.h"
#include "objects/exits.h"
#include "objects/functions.h"
#include "objects/heaps.h"
#include "objects/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_LISTED_FUNCTIONS = 128, LONGEST_BYTECODE = 16384 };

#define NAMES_LAST UINT64_C(10000000000)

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
        snprintf(text, sizeof text, "%s%s%s", instruction.opcode, *name ? " " : "", name);
        if (!listing_add_bytecode(lister->listing, known->function, (int32_t)offset,
                                  jsc_level_at(vm, known, offset).line, text))
            return;
    }
}

/* Gives NULL for an origin that is not known, and lists the bytecode of the functions there. */
static const struct jsc_site *visit_site(struct lister *lister, struct jsc_origin origin)
{
    const struct jsc_site *site =
        jsc_site_at(lister->vm, (struct jsc_site_key){lister->code, origin, false});
    for (size_t i = site ? site->depth : 0; i-- > 0;)
        add_bytecode(lister, site->levels[i].known);
    return site && site->levels->bytecode != UINT32_MAX ? site : NULL;
}

static bool add_position(struct lister *lister, struct jsc_position position)
{
    struct stack_frame frames[JSC_MOST_INLINED];
    const struct jsc_site *site = visit_site(lister, position.origin);
    size_t depth = site ? site->depth : 0;
    for (size_t i = 0; i < depth; i++)
        frames[i] = jsc_site_frame(site, i, jsc_tier_name(lister->code->type));
    return listing_add_position(lister->listing, position.address, frames, depth,
                                site ? bytecode_of(site->levels) : NO_BYTECODE);
}

static bool add_exit(struct lister *lister, const struct jsc_exit *exit)
{
    const struct jsc_site *site = visit_site(lister, exit->origin);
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

bool jsc_list_code(struct jsc_vm *vm, struct jsc_code *code, struct listing *listing)
{
    const struct jsc_known_function *known = cache_get(vm->functions, code->block.baseline);
    if (!known)
        return false;
    struct lister lister = {vm, code, listing, .listed_count = 0};
    listing_name(listing, known->function, jsc_tier_name(code->type), NULL);
    listing_add_code(listing, code->span, NULL);
    add_bytecode(&lister, known);

    size_t count = jsc_code_positions(vm, code);
    for (size_t i = 0; i < count && add_position(&lister, code->positions[i]); i++)
        continue;
    count = jsc_exit_count(vm, code);
    struct jsc_exit exit;
    for (size_t id = 0; id < count; id++)
        if (jsc_exit_read(vm, code, id, &exit) && !add_exit(&lister, &exit))
            break;
    return true;
}

/* ---- The targets of calls ------------------------------------------------------------------ */

static void find_compiled_blocks(struct jsc_code_names *names, struct jsc_vm *vm)
{
    jsc_addresses blocks = jsc_all_blocks(vm);
    struct jsc_code code;
    names->blocks.count = 0;
    names->made_at = probe_now();
    for (size_t i = 0; i < blocks.count; i++)
        if (jsc_code_read(&vm->memory, blocks.items[i], &code) && code.span.start)
            PUSH(names->blocks) = (struct jsc_compiled_block){blocks.items[i], code.span};
    free(blocks.items);
}

const char *jsc_name_code(struct jsc_code_names *names, struct jsc_vm *vm, uint64_t address)
{
    if (!names->made_at || probe_now() - names->made_at > NAMES_LAST)
        find_compiled_blocks(names, vm);
    for (size_t i = 0; i < names->blocks.count; i++) {
        if (!span_has(names->blocks.items[i].span, address))
            continue;
        const struct jsc_code *code = cache_get(vm->codes, names->blocks.items[i].address);
        const struct jsc_known_function *known =
            code && span_has(code->span, address) ? cache_get(vm->functions, code->block.baseline)
                                                  : NULL;
        if (known)
            return store_format(vm->store, "%s (%s)", known->function->name,
                                jsc_tier_name(code->type));
    }
    return NULL;
}
