/* The log names things by the address of a code block, and never says that one has died. Entries
 * are replaced when an address comes back, as it soon does: code blocks have a heap of their own.
 */
#include "exits.h"

#include "../names.h"
#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "places.h"

#include "agent/adapters/common/javascript/records.h"
#include <inttypes.h>
#include <jittop.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct key {
    uintptr_t code_block;
    unsigned exit_id;
};

struct known_function {
    struct key key;
    char *name;
    double created;  /* when its code block was */
    bool is_settled; /* No later block can have that time too. */
    bool was_optimised;
    bool was_recompiled;
    uint64_t type_exits, other_exits; /* since it was last optimised; its stubs add to these */
};

struct known_site {
    struct key key;
    uint64_t *cell;
    uint64_t *function_exits; /* one of its function's two counts, or NULL */
};

/* The VM throws code away for no fewer exits than this. */
enum { FEWEST_FATAL_EXITS = 5 };

/* These are the nanoseconds that the VM and we take for a message, as measured. A byte includes its
 * share of what the VM works out for the text, such as the hash of a function's source. */
enum { MESSAGE_COST = 1000, BYTE_COST = 25, EXIT_COST = 3000 };

static int compare_keys(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    if (a->code_block != b->code_block)
        return a->code_block < b->code_block ? -1 : 1;
    return (a->exit_id > b->exit_id) - (a->exit_id < b->exit_id);
}

static void *find_entry(void *const *tree, struct key key)
{
    void **node = tfind(&key, tree, compare_keys);
    return node ? *node : NULL;
}

/* ---- Functions ----------------------------------------------------------------------------- */

static void forget_function(struct known_function *known)
{
    free(known->name);
    *known = (struct known_function){.key = known->key};
}

static struct known_function *find_function(struct exits *exits, const struct function *function)
{
    struct key key = {.code_block = function->baseline};
    struct known_function *known =
        js_record(&exits->functions, &key, sizeof key, sizeof *known, compare_keys);
    if (known && (!known->name || strcmp(known->name, function->name) != 0)) {
        forget_function(known);
        known->name = strdup(function->name);
    }
    return known;
}

/* The log's name of a method lacks the class, which the reader gives it. */
static const char *full_name(struct exits *exits, const struct function *function,
                             char name[LABEL_SIZE])
{
    struct jsc_block block;
    struct jsc_function source;
    snprintf(name, LABEL_SIZE, "%s", function->name);
    if (jsc_block_read(&exits->memory, function->baseline, &block) &&
        jsc_function_read(&exits->memory, &block, &source)) {
        pthread_mutex_lock(&exits->lock);
        jsc_add_class(&exits->classes, &exits->memory, &source, name, LABEL_SIZE);
        pthread_mutex_unlock(&exits->lock);
    }
    return name;
}

static void count_type_change(const struct exits *exits, const struct function *function,
                              const char *name)
{
    struct place place;
    char line[24] = "";
    place_find(&exits->memory, function->baseline, function->name, 0, &place);
    if (place.line)
        snprintf(line, sizeof line, "%" PRIu64, place.line);
    const char *labels[] = {name, name, *place.file ? place.file : NULL, *line ? line : NULL};
    jittop_add_atomic(jittop_cell(JSC_TYPE_CHANGES_TABLE, "count", labels, COUNT_OF(labels)), 1);
}

/* A script that is loaded again shares its Baseline code, so the log tells nothing of its new code
 * blocks. Only a block itself tells that it is not a dead one of the same name and address. */
static bool is_newcomer(const struct exits *exits, const struct known_function *known,
                        const struct jsc_block *block)
{
    struct jsc_function proof;
    bool is_same = known->created == block->created && (known->is_settled || block->discards);
    return !is_same && jsc_function_read(&exits->memory, block, &proof);
}

/* Optimised code that is thrown away starts over in the DFG, whereas the FTL compiles a healthy
 * function a second time to enter its loop. So a recompilation is a DFG compilation but the first.
 */
static void compiled_in_dfg(struct exits *exits, const struct function *function)
{
    struct jsc_block block;
    bool is_read = jsc_block_read(&exits->memory, function->baseline, &block);
    char name[LABEL_SIZE];
    bool again = false, for_type = false, has_new_row = false;
    pthread_mutex_lock(&exits->lock);
    struct known_function *known = find_function(exits, function);
    if (known) {
        again = known->was_optimised && !(is_read && is_newcomer(exits, known, &block));
        for_type = again && known->type_exits >= FEWEST_FATAL_EXITS &&
                   known->type_exits > known->other_exits;
        has_new_row = again && !known->was_recompiled;
        known->was_recompiled |= again;
        known->created = is_read ? block.created : 0;
        known->is_settled =
            is_read && jsc_block_existed(&block, clock_nanoseconds(CLOCK_MONOTONIC));
        known->was_optimised = true;
        known->type_exits = known->other_exits = 0;
    }
    pthread_mutex_unlock(&exits->lock);

    if (again)
        jittop_add_atomic(jittop_recompilations(full_name(exits, function, name)), 1);
    if (for_type)
        count_type_change(exits, function, name);
    budget_charge(&exits->budget, 0, has_new_row);
}

static void compiled_in_baseline(struct exits *exits, const struct function *function)
{
    pthread_mutex_lock(&exits->lock);
    struct key key = {.code_block = function->baseline};
    struct known_function *predecessor = find_entry(&exits->functions, key);
    if (predecessor)
        forget_function(predecessor);
    pthread_mutex_unlock(&exits->lock);
}

static void code_made(void *data, size_t message_size)
{
    struct exits *exits = data;
    budget_charge(&exits->budget, MESSAGE_COST + BYTE_COST * message_size, 0);
}

static void compiled(void *data, const struct compilation *compilation)
{
    struct exits *exits = data;
    jittop_add_atomic(exits->compilations[compilation->tier], 1);
    if (compilation->tier == TIER_BASELINE)
        compiled_in_baseline(exits, &compilation->function);
    else if (compilation->tier == TIER_DFG)
        compiled_in_dfg(exits, &compilation->function);
}

/* ---- Sites --------------------------------------------------------------------------------- */

static bool find_opcode(struct exits *exits, const struct site *site, char opcode[WORD_SIZE])
{
    uintptr_t code_block = site->innermost_code_block;
    pthread_mutex_lock(&exits->lock);
    bool found = opcodes_recall(&exits->opcodes, code_block, site->innermost_bytecode, opcode);
    pthread_mutex_unlock(&exits->lock);
    if (found)
        return true;

    char *listing = listing_make(exits->library, code_block);
    if (listing) {
        found = listing_find(listing, site->innermost_bytecode, opcode);
        pthread_mutex_lock(&exits->lock);
        opcodes_learn(&exits->opcodes, code_block, listing);
        pthread_mutex_unlock(&exits->lock);
        free(listing);
    }
    if (!found)
        jittop_note("exits",
                    "Some exits have no opcode: finding it takes /proc, two free "
                    "descriptors, no limit on file size, and a profiler that jittop can read.");
    return found;
}

static uint64_t *site_cell(struct exits *exits, unsigned id, const struct site *site,
                           const char *name)
{
    char opcode[WORD_SIZE];
    struct place place;
    if (!place_find(&exits->memory, site->innermost_code_block, site->origin,
                    site->innermost_bytecode, &place))
        jittop_note("exits", "Some exits have no file and line: jittop cannot read their function "
                             "in this JavaScriptCore.");
    /* JavaScriptCore's profiler makes the same test. */
    bool watchpoint = !strcmp(site->kind, "UncountableInvalidation");
    return jittop_exit_counter(&(jittop_exit_site){
        .opcode = exits->with_opcodes && find_opcode(exits, site, opcode) ? opcode : NULL,
        .reason = site->kind,
        .origin = site->origin,
        .function = name,
        .tier = tier_names[site->tier],
        .bytecode = site->compiled_bytecode,
        .id = id,
        .address = site->stub,
        .flags = JITTOP_HAS_BYTECODE | JITTOP_HAS_ID |
                 (watchpoint ? JITTOP_WATCHPOINT : JITTOP_NO_WATCHPOINT),
        .file = *place.file ? place.file : NULL,
        .line = place.line,
    });
}

/* An exit whose site is unknown is counted all the same, which keeps the total right. */
static uint64_t *unknown_site_cell(void)
{
    jittop_note("exits", "Some exits have no site: this JavaScriptCore describes them in a way "
                         "that jittop cannot read.");
    return jittop_exit_counter(&(jittop_exit_site){0});
}

static uint64_t *function_exits(struct exits *exits, const struct site *site)
{
    struct known_function *function = find_function(exits, &site->compiled);
    if (!function)
        return NULL;
    bool about_types = !strcmp(site->kind, "BadType") || !strcmp(site->kind, "BadIndexingType");
    return about_types ? &function->type_exits : &function->other_exits;
}

/* The exit that is being logged is counted afterwards, and the later ones by their stub. */
static void site_made(void *data, const struct exit *exit, const struct site *site)
{
    struct exits *exits = data;
    char name[LABEL_SIZE];
    if (!site && budget_is_spent(&exits->budget))
        return; /* The description is that of a later stub, which does not log. */
    /* A script is scanned for its classes only once, and the VM took far longer to parse it. */
    if (site)
        full_name(exits, &site->compiled, name);
    uint64_t began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    uint64_t *cell = site ? site_cell(exits, exit->id, site, name) : unknown_site_cell();

    pthread_mutex_lock(&exits->lock);
    struct key key = {exit->code_block, exit->id};
    struct known_site *known =
        js_record(&exits->sites, &key, sizeof key, sizeof *known, compare_keys);
    uint64_t *counters[] = {cell, site ? function_exits(exits, site) : NULL};
    if (known)
        *known = (struct known_site){key, cell, counters[1]};
    pthread_mutex_unlock(&exits->lock);

    if (!exits->keeps_logging && !(counters[1] && stub_count_in_place(site->stub, counters)))
        budget_spend(&exits->budget);
    budget_charge(&exits->budget, clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began, 1);
}

static void exited(void *data, const struct exit *exit)
{
    struct exits *exits = data;
    pthread_mutex_lock(&exits->lock);
    struct known_site *known = find_entry(&exits->sites, (struct key){exit->code_block, exit->id});
    uint64_t *cell = known ? known->cell : NULL;
    if (known && known->function_exits)
        ++*known->function_exits;
    pthread_mutex_unlock(&exits->lock);
    jittop_add_atomic(cell ? cell : unknown_site_cell(), 1);
    budget_charge(&exits->budget, EXIT_COST, 0);
}

struct log_listener exits_listen(struct exits *exits, const struct library *library)
{
    static const char *const tables[] = {JSC_LOGGED_TABLES};
    exits->library = library;
    exits->memory = own_memory(library->minor_version());
    exits->with_opcodes = !library_lacks(library, FEATURE_OPCODES);
    for (enum tier tier = 0; tier < TIERS; tier++)
        exits->compilations[tier] = jittop_tally(JSC_COMPILATIONS_TABLE, tier_names[tier]);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_complete(tables[i], 0);
    return (struct log_listener){code_made, compiled, site_made, exited, exits};
}
