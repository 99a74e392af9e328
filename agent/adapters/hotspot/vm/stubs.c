#include "stubs.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_STUBS = 2048, NAME_SIZE = 96 };

/* The interpreter rewrites bytecodes into quicker ones of its own. They are shown as what javac
 * wrote. A codelet that is not listed keeps its name. */
static const struct codelet_kind {
    const char *pattern, *name;
    enum codelet_role role;
} codelet_kinds[] = {
    {"*fast_*getfield", "getfield", CODELET_PLAIN},
    {"*fast_*putfield", "putfield", CODELET_PLAIN},
    {"*fast_a*_0", "aload_0", CODELET_PLAIN},
    {"fast_?access_0", "aload_0", CODELET_PLAIN},
    {"*fast_i*load*", "iload", CODELET_PLAIN},
    {"fast_*switch", "lookupswitch", CODELET_PLAIN},
    {"fast_aldc", "ldc", CODELET_PLAIN},
    {"fast_aldc_w", "ldc_w", CODELET_PLAIN},
    {"fast_invokevfinal", "invokevirtual", CODELET_PLAIN},
    {"invokehandle", "invokevirtual", CODELET_PLAIN},
    {"return_register_finalizer", "return", CODELET_LEAVES},
    {"*return", NULL, CODELET_LEAVES},
    {"*method entry point*", "method entry", CODELET_ENTERS},
    {"*return entry points", "after a call", CODELET_PLAIN},
    {"deoptimization entry points", "after a trap", CODELET_PLAIN},
    {"*exception*", "exception handling", CODELET_THROWS},
    {"*", NULL, CODELET_PLAIN},
};

static void add_codelet(struct stubs *stubs, struct span code)
{
    const struct jvm *jvm = stubs->jvm;
    char name[NAME_SIZE];
    target_string(jvm->target, target_u64(jvm->target, code.start + jvm->at.codelet_name), name,
                  sizeof name);
    const struct codelet_kind *kind = codelet_kinds;
    while (kind < codelet_kinds + LENGTH(codelet_kinds) - 1 && fnmatch(kind->pattern, name, 0) != 0)
        kind++;
    struct stub codelet = {code, kind->name, kind->role};
    if (!codelet.name && name[0])
        codelet.name = texts_intern(&stubs->texts, name);
    APPEND(stubs->codelets) = codelet;

    uint32_t bytecode = target_u32(jvm->target, code.start + jvm->at.codelet_bytecode);
    if (bytecode < LENGTH(stubs->opcodes))
        stubs->opcodes[bytecode] = codelet.name;
}

void hotspot_stubs_open(struct stubs *stubs, struct jvm *jvm)
{
    const struct layout *at = &jvm->at;
    *stubs = (struct stubs){
        .jvm = jvm, .routine_list = module_symbol(jvm->library, "_ZN12StubCodeDesc5_listE")};
    if (!at->has[PART_INTERPRETER])
        return;
    uint64_t queue = target_u64(jvm->target, at->interpreter),
             buffer = target_u64(jvm->target, queue + at->queue_buffer),
             address = buffer + target_u32(jvm->target, queue + at->queue_start),
             end = buffer + target_u32(jvm->target, queue + at->queue_end);
    while (address < end && stubs->codelets.count < MOST_STUBS) {
        uint64_t size = target_u32(jvm->target, address + at->codelet_size);
        if (size == 0 || size > end - address)
            break;
        add_codelet(stubs, (struct span){address, address + size});
        address += size;
    }
}

void hotspot_stubs_close(struct stubs *stubs)
{
    free(stubs->codelets.items);
    free(stubs->routines.items);
    texts_clear(&stubs->texts);
}

static int compare_with_stub(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct stub *stub = item;
    return (address >= stub->code.end) - (address < stub->code.start);
}

const struct stub *hotspot_codelet_at(const struct stubs *stubs, uint64_t address)
{
    if (!stubs->codelets.count)
        return NULL;
    return bsearch(&address, stubs->codelets.items, stubs->codelets.count, sizeof(struct stub),
                   compare_with_stub);
}

/* The JVM puts each new routine at the head of its list, and some come late. */
static void read_routines(struct stubs *stubs, uint64_t newest)
{
    struct target *target = stubs->jvm->target;
    struct routine_fields routine = {.next = newest};
    stubs->newest_routine = newest;
    stubs->routines.count = 0;
    while (stubs->routines.count < MOST_STUBS &&
           target_read(target, routine.next, &routine, sizeof routine)) {
        char name[NAME_SIZE];
        bool is_named = target_string(target, routine.name, name, sizeof name);
        APPEND(stubs->routines) = (struct stub){
            .code = routine.code, .name = is_named ? texts_intern(&stubs->texts, name) : NULL};
    }
}

const char *hotspot_routine_at(struct stubs *stubs, uint64_t address)
{
    uint64_t newest = target_u64(stubs->jvm->target, stubs->routine_list);
    if (newest != stubs->newest_routine)
        read_routines(stubs, newest);
    for (size_t i = 0; i < stubs->routines.count; i++)
        if (span_has(stubs->routines.items[i].code, address))
            return stubs->routines.items[i].name;
    return NULL;
}
