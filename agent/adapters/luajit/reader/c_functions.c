#include "c_functions.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "interpreter.h"

enum { MOST_KEYS = 1 << 14, NAME_SIZE = 128 };

void luajit_c_functions_open(struct c_functions *self, const struct functions *functions)
{
    *self = (struct c_functions){functions, .callers = ADDRESS_MAP(struct c_caller),
                                 .names = ADDRESS_MAP(const char *)};
}

void luajit_c_functions_free(struct c_functions *self)
{
    address_map_clear(&self->callers);
    address_map_clear(&self->names);
    texts_clear(&self->texts);
}

/* Returns 0 for a value that has no key. */
static uint64_t key_of(const struct functions *functions, uint64_t global, uint64_t value,
                       struct closure *closure)
{
    const struct states *states = functions->states;
    uint64_t address = object_in(value, CLOSURE_TAG);
    if (!address || !target_read(states->target, address, closure, sizeof *closure) ||
        closure->tag != CLOSURE_TAG)
        return 0;
    uint64_t prototype = closure->bytecode - sizeof(struct prototype);
    if (!closure->builtin)
        return luajit_is_builtin(functions, prototype) ? prototype : 0;
    bool is_assembly = closure->bytecode - global >= states->layout.dispatch;
    return is_assembly ? closure->bytecode : closure->c_function;
}

/* ---- Callers ------------------------------------------------------------------------------ */

/* These words lie below the first slot of a call. The first two are only a continuation's. */
struct frame {
    uint64_t continuation, continues_at, function;
    uint64_t link; /* the caller's next instruction, or the kind and size of the frame */
};

enum { KIND_BITS = 7, CONTINUATION_FRAME = 2, FIRST_PCALL_FRAME = 6 };

static bool read_frame(struct target *target, uint64_t base, struct frame *frame)
{
    return target_read_fresh(target, base - sizeof *frame, frame, sizeof *frame) == sizeof *frame;
}

static uint64_t running_frame(const struct states *states, uint64_t global)
{
    struct c_calls calls = {0};
    target_read_fresh(states->target, global + states->layout.c_calls, &calls, sizeof calls);
    uint64_t base = calls.trace_base;
    if (!base)
        target_read_fresh(states->target, calls.running_thread + offsetof(struct thread, base),
                          &base, sizeof base);
    return base;
}

static void look_for_caller(struct c_functions *self, uint64_t global)
{
    struct target *target = self->functions->states->target;
    uint64_t base = running_frame(self->functions->states, global);
    struct frame frame;
    struct closure closure;
    uint64_t key = read_frame(target, base, &frame)
                       ? key_of(self->functions, global, frame.function, &closure)
                       : 0;
    if (!key || ((frame.link & KIND_BITS) >= FIRST_PCALL_FRAME &&
                 !read_frame(target, base - (frame.link & ~(uint64_t)KIND_BITS), &frame)))
        return;

    bool continues = (frame.link & KIND_BITS) == CONTINUATION_FRAME;
    uint64_t call = (continues ? frame.continues_at : frame.link) - sizeof(instruction);
    /* The call may be over, and its frame written over in part. A metamethod has a continuation
     * too, but no call leads to it. */
    if (!luajit_position_of(self->functions, call).function)
        return;
    bool is_call = luajit_is_call(target_u32(target, call));
    if (!is_call && !continues)
        return;
    struct c_caller caller = {.call = call,
                              .callee = key,
                              .seen = clock_nanoseconds(CLOCK_MONOTONIC),
                              .is_stitched = is_call && continues,
                              .builtin = closure.builtin};
    if (self->callers.count >= MOST_KEYS)
        address_map_clear(&self->callers);
    *(struct c_caller *)address_map_add(&self->callers, key) = caller;
    *(struct c_caller *)address_map_add(&self->callers, base) = caller;
}

void luajit_c_functions_poll(struct c_functions *self)
{
    enum { LOOKS_A_DRAIN = 4 };
    self->looks_left = LOOKS_A_DRAIN;
    if (self->wanted_state &&
        clock_nanoseconds(CLOCK_MONOTONIC) - self->wanted_at < NANOSECONDS_PER_SECOND)
        look_for_caller(self, self->wanted_state);
}

/* A function that has moved to another caller and takes much time there is soon seen there. */
const struct c_caller *luajit_caller_of(struct c_functions *self, uint64_t global, uint64_t key,
                                        uint64_t time)
{
    const uint64_t memory = 10 * (uint64_t)NANOSECONDS_PER_SECOND;
    const struct c_caller *caller = address_map_find(&self->callers, key);
    for (; self->looks_left && (!caller || caller->seen < time); self->looks_left--) {
        look_for_caller(self, global);
        caller = address_map_find(&self->callers, key);
    }
    self->wanted_state = global;
    self->wanted_at = time;
    return caller && caller->seen + memory > time ? caller : NULL;
}

/* ---- Names -------------------------------------------------------------------------------- */

/* No module holds these built-in functions, but each is numbered just before one that it does. */
static const struct {
    const char *next;
    uint8_t from, to; /* how far before */
    const char *name;
} hidden_builtins[] = {
    {"ipairs", 1, 1, "ipairs"},
    {"coroutine.wrap", 1, 1, "coroutine.resume"},
    {"string.gmatch", 1, 1, "string.gmatch"},
    {"ffi.cdef", 23, 4, FFI_OPERATION},
    {"ffi.cdef", 16, 16, FFI_CALL},
};

struct listing {
    struct c_functions *self;
    uint64_t global;
    size_t budget; /* of table entries that may still be read */
    int rank;      /* of the modules whose turn it is */
};

static void add_name(struct listing *listing, uint64_t value, const char *text)
{
    struct c_functions *self = listing->self;
    struct closure closure;
    uint64_t key = key_of(self->functions, listing->global, value, &closure);
    if (!key || self->names.count >= MOST_KEYS)
        return;
    const char **name = address_map_add(&self->names, key);
    if (!*name)
        *name = texts_intern(&self->texts, text);
    for (size_t i = 0; i < LENGTH(hidden_builtins); i++)
        if (strcmp(text, hidden_builtins[i].next) == 0)
            for (int before = hidden_builtins[i].from; before >= hidden_builtins[i].to; before--)
                self->builtin_names[(uint8_t)(closure.builtin - before)] = hidden_builtins[i].name;
}

typedef void field_visitor(struct listing *listing, const char *table, const char *key,
                           uint64_t value);

/* Visits the fields that have a name, and hold an object with this tag. */
static void each_field(struct listing *listing, uint64_t value, const char *name, unsigned tag,
                       field_visitor *visit)
{
    struct target *target = listing->self->functions->states->target;
    struct table table;
    if (!target_read(target, object_in(value, TABLE_TAG), &table, sizeof table) ||
        table.tag != TABLE_TAG)
        return;
    for (uint64_t i = 0; i <= table.last_node && listing->budget; i++) {
        struct node node;
        char key[NAME_SIZE];
        listing->budget--;
        target_read(target, table.nodes + i * sizeof node, &node, sizeof node);
        uint64_t string = object_in(node.key, STRING_TAG);
        if (string && object_in(node.value, tag) &&
            target_string(target, string + sizeof(struct string), key, sizeof key))
            visit(listing, name, key, node.value);
    }
}

static void visit_function(struct listing *listing, const char *table, const char *key,
                           uint64_t value)
{
    char name[2 * NAME_SIZE];
    bool is_global = strcmp(table, "_G") == 0;
    snprintf(name, sizeof name, "%s%s%s", is_global ? "" : table, is_global ? "" : ".", key);
    add_name(listing, value, name);
}

/* Other modules and the globals may hold the same functions under names of their own. */
static int rank_of(const char *module)
{
    static const char *const libraries[] = {"string", "table", "math",  "bit", "coroutine",
                                            "io",     "os",    "debug", "jit", "ffi"};
    for (size_t i = 0; i < LENGTH(libraries); i++)
        if (strcmp(module, libraries[i]) == 0)
            return 0;
    return strcmp(module, "_G") == 0 ? 1 : 2;
}

static void visit_module(struct listing *listing, const char *table, const char *key,
                         uint64_t value)
{
    (void)table;
    if (rank_of(key) == listing->rank)
        each_field(listing, value, key, CLOSURE_TAG, visit_function);
}

/* The registry holds the loaded modules, and the methods of types such as "FILE*". */
static void visit_registry(struct listing *listing, const char *table, const char *key,
                           uint64_t value)
{
    (void)table;
    if (strcmp(key, "_LOADED") == 0)
        each_field(listing, value, key, TABLE_TAG, visit_module);
    else if (*key != '_')
        visit_module(listing, table, key, value);
}

/* Modules may be loaded at any time, so the listing is repeated, in a small part of the time. */
static void list_modules(struct c_functions *self, uint64_t global)
{
    enum { RANKS = 3, MOST_ENTRIES = 1 << 16, REST = 2000 };
    uint64_t began = clock_nanoseconds(CLOCK_MONOTONIC);
    if (began < self->next_listing)
        return;
    struct listing listing = {self, global, MOST_ENTRIES, 0};
    uint64_t registry = target_u64(self->functions->states->target,
                                   global + offsetof(struct global_state, registry));
    for (; listing.rank < RANKS; listing.rank++)
        each_field(&listing, registry, "", TABLE_TAG, visit_registry);
    self->next_listing = began + (clock_nanoseconds(CLOCK_MONOTONIC) - began) * REST;
}

static const char *known_name(const struct c_functions *self, uint64_t key)
{
    const char *const *name = address_map_find(&self->names, key);
    const struct c_caller *caller = address_map_find(&self->callers, key);
    return name                            ? *name
           : caller && caller->builtin > 1 ? self->builtin_names[caller->builtin]
                                           : NULL;
}

const char *luajit_c_function_name(struct c_functions *self, uint64_t global, uint64_t key)
{
    if (!known_name(self, key))
        list_modules(self, global);
    return known_name(self, key);
}
