#include "builtins.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/adapters/common/declare.h"
#include "agent/probe/kit/clock.h"

enum { MOST_KEYS = 1 << 14, NAME_SIZE = 128, C_CLOSURE = 1, LARGEST_MODULE = 1 << 13 };

void luajit_builtins_open(struct builtins *self, const struct states *states)
{
    *self = (struct builtins){states, .names = ADDRESS_MAP(char *)};
}

void luajit_builtins_free(struct builtins *self)
{
    size_t cursor = 0;
    for (char **name; (name = address_map_next(&self->names, &cursor, NULL));)
        free(*name);
    address_map_clear(&self->names);
}

/* Returns 0 for a function of the program's. */
static uint64_t key_of(struct target *target, const struct closure *closure)
{
    uint64_t prototype = closure->bytecode - sizeof(struct prototype);
    if (closure->builtin)
        return closure->builtin == C_CLOSURE ? closure->c_function : closure->builtin;
    int32_t line = (int32_t)target_u32(target, prototype + offsetof(struct prototype, first_line));
    return line < 0 ? prototype : 0;
}

/* No module holds these built-in functions, but each is numbered just before one that it does. */
static const struct {
    const char *next;
    uint8_t from, to; /* how far before */
    const char *name;
} hidden_builtins[] = {
    {"ipairs", 1, 1, "ipairs"},
    {"coroutine.wrap", 1, 1, "coroutine.resume"},
    {"string.gmatch", 1, 1, "string.gmatch"},
    {"ffi.cdef", 16, 16, FFI_CALL},
    {"ffi.cdef", 23, 4, FFI_OPERATION},
};

struct survey {
    struct builtins *self;
    size_t budget; /* of table entries that may still be read */
    int rank;      /* of the modules whose turn it is */
};

static void keep_name(struct builtins *self, uint64_t key, const char *text)
{
    if (key && self->names.count < MOST_KEYS && !address_map_find(&self->names, key))
        *(char **)address_map_add(&self->names, key) = xstrdup(text);
}

static void add_name(struct builtins *self, uint64_t value, const char *text)
{
    struct closure closure;
    target_read(self->states->target, object_in(value, CLOSURE_TAG), &closure, sizeof closure);
    if (closure.tag != CLOSURE_TAG)
        return;
    keep_name(self, key_of(self->states->target, &closure), text);
    for (size_t i = 0; i < COUNT_OF(hidden_builtins); i++)
        if (strcmp(text, hidden_builtins[i].next) == 0 && closure.builtin > hidden_builtins[i].from)
            for (unsigned back = hidden_builtins[i].from; back >= hidden_builtins[i].to; back--)
                keep_name(self, closure.builtin - back, hidden_builtins[i].name);
}

typedef void field_visitor(struct survey *survey, const char *table, const char *key,
                           uint64_t value);

/* Visits the fields that have a name, and hold an object with this tag. */
static void each_field(struct survey *survey, uint64_t value, const char *name, unsigned tag,
                       field_visitor *visit)
{
    struct target *target = survey->self->states->target;
    struct table table;
    if (!target_read(target, object_in(value, TABLE_TAG), &table, sizeof table) ||
        table.tag != TABLE_TAG || table.last_node >= LARGEST_MODULE)
        return;
    for (uint64_t i = 0; i <= table.last_node && survey->budget; i++) {
        struct node node;
        char key[NAME_SIZE];
        survey->budget--;
        target_read(target, table.nodes + i * sizeof node, &node, sizeof node);
        uint64_t string = object_in(node.key, STRING_TAG);
        if (string && object_in(node.value, tag) &&
            target_string(target, string + sizeof(struct string), key, sizeof key))
            visit(survey, name, key, node.value);
    }
}

static void visit_function(struct survey *survey, const char *table, const char *key,
                           uint64_t value)
{
    char name[2 * NAME_SIZE];
    if (strcmp(table, "FILE*") == 0)
        snprintf(name, sizeof name, "file:%s", key);
    else if (strcmp(table, "_G") == 0)
        snprintf(name, sizeof name, "%s", key);
    else
        snprintf(name, sizeof name, "%s.%s", table, key);
    add_name(survey->self, value, name);
}

/* A function may be held under several names. These are where its best one is, in that order. */
enum { LIBRARY, GLOBAL, MODULE, GLOBAL_TABLE, SUBMODULE, RANKS };

static int rank_of(const char *module)
{
    static const char *const libraries[] = {"string", "table", "math",  "bit", "coroutine",
                                            "io",     "os",    "debug", "jit", "ffi"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (strcmp(module, libraries[i]) == 0)
            return LIBRARY;
    return strcmp(module, "_G") == 0 ? GLOBAL : strchr(module, '.') ? SUBMODULE : MODULE;
}

static void visit_table(struct survey *survey, const char *table, const char *key, uint64_t value)
{
    (void)table;
    each_field(survey, value, key, CLOSURE_TAG, visit_function);
}

static void visit_module(struct survey *survey, const char *table, const char *key, uint64_t value)
{
    if (rank_of(key) == survey->rank)
        visit_table(survey, table, key, value);
    else if (rank_of(key) == GLOBAL && survey->rank == GLOBAL_TABLE)
        each_field(survey, value, key, TABLE_TAG, visit_table);
}

/* The registry holds the loaded modules, and the methods of types such as "FILE*". */
static void visit_registry(struct survey *survey, const char *table, const char *key,
                           uint64_t value)
{
    (void)table;
    if (strcmp(key, "_LOADED") == 0)
        each_field(survey, value, key, TABLE_TAG, visit_module);
    else if (*key != '_')
        visit_module(survey, table, key, value);
}

/* Modules may be loaded at any time, so the listing is repeated, in a small part of the time. */
static void list_modules(struct builtins *self)
{
    enum { MOST_ENTRIES = 1 << 16, REST = 2000 };
    const struct states *states = self->states;
    uint64_t began = probe_now();
    if (began < self->next_listing)
        return;
    struct survey survey = {self, MOST_ENTRIES, 0};
    for (size_t i = 0; i < states->count; i++) {
        uint64_t registry = target_u64(states->target, states->globals[i] +
                                                           offsetof(struct global_state, registry));
        for (survey.rank = 0; survey.rank < RANKS; survey.rank++)
            each_field(&survey, registry, "", TABLE_TAG, visit_registry);
    }
    self->next_listing = began + (probe_now() - began) * REST;
}

const char *luajit_name_of_code(struct builtins *self, uint64_t address)
{
    if (!address_map_find(&self->names, address))
        list_modules(self);
    const char *const *name = address_map_find(&self->names, address);
    return name ? *name : NULL;
}

const char *luajit_name_of_closure(struct builtins *self, const struct closure *closure)
{
    return luajit_name_of_code(self, key_of(self->states->target, closure));
}
