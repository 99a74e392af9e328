#include "agent/probe/profile/listings.h"

#include "agent/probe/profile/listing.h"
#include "agent/registry/registry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* The budget starts as spent, so that even the first code must be warm. Once half a megabyte
     * has been sent, a function needs a twentieth of the time. */
    BUDGET_BYTES = 2 << 20,
    MOST_BYTES = BUDGET_BYTES + (4 << 20),
    MOST_WISHED_BYTES = 2 << 20,
    MOST_CELLS = 20000, /* Half are kept for the code that is listed by then, or wished for. */
    COMPARED_BYTES = 64,
    MOST_PATCHED_BYTES = 20,
    ID_SIZE = 20
};

#define RECOUNT_INTERVAL (2 * SECOND)

struct listed_code {
    uint64_t id;
    uint64_t owner;        /* the hash of its function and tier */
    uint8_t *bytes;        /* A range's stamp is where its own begin in these. */
    uint64_t recount_time; /* when to ask for its exits again, or 0 if the VM does not count them */
};

struct listings listings_open(struct target *target, const struct vm_reader *reader,
                              struct stack_tree *tree)
{
    struct listings listings = {target, reader, tree, budget_of(BUDGET_BYTES),
                                .cells = ADDRESS_MAP(uint64_t *)};
    listings.budget.spent = BUDGET_BYTES;
    return listings;
}

void listings_close(struct listings *listings)
{
    for (size_t i = 0; i < listings->all.count; i++)
        free(listings->all.items[i].bytes);
    free(listings->all.items);
    budget_close(&listings->budget);
    ranges_clear(&listings->ranges);
    address_map_clear(&listings->cells);
}

static uint64_t *cell_at(struct listings *listings, uint64_t id, uint64_t address, size_t value)
{
    uint64_t key = hash_number(id, address) + value,
             **cell = address_map_find(&listings->cells, key);
    if (cell || listings->cells.count >= MOST_CELLS)
        return cell ? *cell : NULL;
    if (listings->cells.count + 1 == MOST_CELLS)
        jittop_note(
            profile_shapes[PROFILE_INSTRUCTIONS].name,
            "No more instructions fit, so some lack their time; attach again to start over.");
    char id_text[ID_SIZE], address_text[ID_SIZE];
    snprintf(id_text, sizeof id_text, "%" PRIx64, id);
    snprintf(address_text, sizeof address_text, "0x%" PRIx64, address);
    cell = address_map_add(&listings->cells, key);
    return *cell = shaped_cell(&profile_shapes[PROFILE_INSTRUCTIONS], value,
                               (const char *[]){id_text, address_text});
}

/* The compiled function is the first that was not inlined, from the sample's place outwards. */
static const struct stack_frame *compiled_frame(const struct stack *stack)
{
    const struct stack_frame *frame = stack_place(stack);
    while (frame && frame->is_inlined && frame + 1 < stack->frames + stack->count)
        frame++;
    return frame;
}

/* A JIT patches calls and caches in place, so a few bytes may differ in what is the same code. */
static bool is_same_code(const struct listings *listings, const struct range *range,
                         uint64_t address)
{
    uint8_t now[COMPARED_BYTES];
    uint64_t start = larger(range->span.start, address / COMPARED_BYTES * COMPARED_BYTES);
    size_t size = smaller(range->span.end, (start / COMPARED_BYTES + 1) * COMPARED_BYTES) - start,
           changed = 0;
    const uint8_t *then =
        listings->all.items[range->place].bytes + range->stamp + (start - range->span.start);
    if (!target_read(listings->target, start, now, size))
        return true;
    for (size_t i = 0; i < size; i++)
        changed += now[i] != then[i];
    return changed <= smaller(MOST_PATCHED_BYTES, size / 2);
}

static struct listed_code *find(struct listings *listings, uint64_t address, uint64_t owner)
{
    const struct range *range = ranges_find(&listings->ranges, address);
    struct listed_code *code = range ? &listings->all.items[range->place] : NULL;
    return code && code->owner == owner && is_same_code(listings, range, address) ? code : NULL;
}

static void count_exits(struct listings *listings, struct listed_code *code,
                        const struct listing *listing, uint64_t now)
{
    code->recount_time = 0;
    for (size_t i = 0; i < listing->exits.count; i++) {
        const struct listed_exit *exit = &listing->exits.items[i];
        uint64_t *cell = exit->has_count && exit->count
                             ? cell_at(listings, code->id, exit->address, INSTRUCTIONS_EXITS)
                             : NULL;
        if (cell)
            *cell = exit->count;
        if (exit->has_count)
            code->recount_time = now + RECOUNT_INTERVAL;
    }
}

static bool describe(struct listings *listings, void *state, const struct stack *stack,
                     struct listing *listing)
{
    *listing = (struct listing){.target = listings->target};
    if (listings->reader->list_code(state, stack, listing) && listing->function &&
        listing->parts.count)
        return true;
    listing_close(listing);
    return false;
}

/* Forked workers share their parent's code, and so give it one id. Returns the bytes that it took.
 */
static size_t add(struct listings *listings, void *state, const struct sample *sample,
                  const struct stack *stack, uint64_t owner)
{
    enum { COST_OF_FAILURE = 1024 };
    struct listing listing;
    if (!describe(listings, state, stack, &listing))
        return COST_OF_FAILURE;
    struct listed_code code = {.owner = owner, .bytes = listing.code.items};
    code.id = hash_number(hash_number(owner, listing.parts.items[0].span.start),
                          hash_bytes(code.bytes, listing.code.count));
    char id[ID_SIZE];
    snprintf(id, sizeof id, "%" PRIx64, code.id);
    size_t bytes = listing_send(&listing, id, listings->tree, listings->reader, state, sample);
    for (size_t i = 0; i < listing.parts.count; i++) {
        const struct listed_part *part = &listing.parts.items[i];
        ranges_remove(&listings->ranges, part->span);
        ranges_add(&listings->ranges,
                   (struct range){part->span, listings->all.count, part->offset});
    }
    count_exits(listings, &code, &listing, sample->time);
    PUSH(listings->all) = code;
    listing.code.items = NULL;
    listing_close(&listing);
    return bytes;
}

static bool is_wished_for(const struct stack *stack, const struct stack_frame *compiled)
{
    struct registry *registry = registry_lock();
    const char *wish = registry->wished_code;
    bool is_wished = false;
    for (const struct stack_frame *frame = stack->frames; *wish && !is_wished && frame <= compiled;
         frame++)
        is_wished = is_wished_function(wish, frame->function->name, frame->function->file,
                                       frame->function->line) ||
                    is_wished_function(wish, NULL, frame->function->file, frame->line);
    registry_unlock(registry);
    return is_wished;
}

uint64_t *listings_cell(struct listings *listings, void *state, const struct sample *sample,
                        const struct stack *stack)
{
    const struct stack_frame *frame = compiled_frame(stack);
    uint64_t address = stack->code_address;
    budget_count_sample(&listings->budget);
    if (!address || !frame || !listings->reader->list_code)
        return NULL;
    uint64_t owner = hash_text(frame->function->hash, frame->tier);
    struct listed_code *code = find(listings, address, owner);
    struct listing listing;
    if (code && code->recount_time && sample->time > code->recount_time) {
        code->recount_time = sample->time + RECOUNT_INTERVAL;
        if (describe(listings, state, stack, &listing)) {
            count_exits(listings, code, &listing, sample->time);
            listing_close(&listing);
        }
    } else if (!code && listings->wished_bytes < MOST_WISHED_BYTES && is_wished_for(stack, frame)) {
        listings->wished_bytes += add(listings, state, sample, stack, owner);
    } else if (!code && listings->budget.spent < MOST_BYTES &&
               listings->cells.count < MOST_CELLS / 2 && budget_admits(&listings->budget, owner)) {
        address_map_remove(&listings->budget.requests, owner);
        listings->budget.spent += add(listings, state, sample, stack, owner);
    }
    code = code ? code : find(listings, address, owner);
    return code ? cell_at(listings, code->id, address, INSTRUCTIONS_NANOSECONDS) : NULL;
}
