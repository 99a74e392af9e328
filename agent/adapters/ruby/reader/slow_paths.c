#include "slow_paths.h"

#include "../jits/rules.h"
#include "../objects/callers.h"
#include "agent/adapters/common/declare.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ROWS = 4096, MANY_CALLS = 1000 };

/* The JITs leave these opcodes to the interpreter, and with them the rest of the call. */
#define NEVER_COMPILED                                                                             \
    "once", "defineclass", "definemethod", "definesmethod", "setblockparam", "setconstant",        \
        "setspecial"
static const char *const beyond_yjit[] = {NEVER_COMPILED, NULL};
static const char *const beyond_yjit_3_1[] = {
    NEVER_COMPILED,  "invokeblock",   "throw",  "getblockparam",    "checkmatch",
    "concatarray",   "opt_succ",      "intern", "opt_newarray_max", "opt_newarray_min",
    "opt_aref_with", "opt_aset_with", NULL};
static const char *const beyond_zjit[] = {NEVER_COMPILED, "checkmatch", "getblockparam", NULL};

struct slow_path {
    const char *reason, *function, *file;
    uint64_t line;
    const char *opcode;
};

struct recent_tiers {
    unsigned compiled, interpreted;
};

void ruby_slow_paths_open(struct slow_paths *paths)
{
    static const jittop_table table = {.name = SLOW_PATHS,
                                       .labels = {"reason", "function", "file", "line", "opcode"},
                                       .values = {{.name = "samples"}}};
    jittop_add_table(&table);
    *paths = (struct slow_paths){.cells = ADDRESS_MAP(uint64_t *),
                                 .callers = ADDRESS_MAP(uint64_t *),
                                 .tiers = ADDRESS_MAP(struct recent_tiers)};
}

void ruby_slow_paths_close(struct slow_paths *paths)
{
    address_map_clear(&paths->cells);
    address_map_clear(&paths->callers);
    address_map_clear(&paths->tiers);
}

static uint64_t *cell_for(struct slow_paths *paths, const struct slow_path *path)
{
    char line[24];
    snprintf(line, sizeof line, "%" PRIu64, path->line);
    const char *labels[] = {path->reason, path->function, path->file, path->line ? line : NULL,
                            path->opcode};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(labels); i++)
        hash = hash_text(hash, labels[i]);

    uint64_t **cell = address_map_find(&paths->cells, hash);
    if (!cell && paths->cells.count < MOST_ROWS) {
        cell = address_map_add(&paths->cells, hash);
        *cell = jittop_cell(SLOW_PATHS, "samples", labels, LENGTH(labels));
    }
    return cell ? *cell : jittop_cell(SLOW_PATHS, "samples", labels, 1);
}

static void explain_exit(const struct ruby_reader *reader, const struct ruby_sample *found,
                         struct slow_path *path)
{
    const struct ruby *ruby = &reader->ruby;
    const char *const *opcodes = reader->jit.jit == &ruby_zjit  ? beyond_zjit
                                 : ruby->layout->release == 301 ? beyond_yjit_3_1
                                                                : beyond_yjit;
    struct span so_far = {found->iseq.code.start, found->pc + 8};
    uint64_t pc = ruby_find_opcode(&reader->interpreter, ruby, so_far, opcodes, &path->opcode);
    path->reason = pc ? SLOW_OPCODE : SLOW_EXIT;
    if (pc)
        path->line = ruby_iseq_line(ruby, &found->iseq, pc);
}

static bool reads_constants(const struct ruby_reader *reader, const struct iseq *iseq)
{
    static const char *const opcodes[] = {"opt_getconstant_path", "opt_getinlinecache", NULL};
    const char *opcode;
    return ruby_find_opcode(&reader->interpreter, &reader->ruby, iseq->code, opcodes, &opcode);
}

static void explain_interpreting(const struct ruby_reader *reader, const struct ruby_sample *found,
                                 struct slow_path *path)
{
    if (!reader->jit.jit) {
        path->reason = reader->interpreter.lacks_yjit ? SLOW_NO_JIT : SLOW_JIT_OFF;
        return;
    }
    struct iseq_history history = ruby_iseq_history(&reader->ruby, &found->iseq);
    if (!history.has_entry && history.calls > reader->jit.call_threshold)
        path->reason = SLOW_REFUSED;
    else if (history.has_entry || history.is_known_to_jit)
        explain_exit(reader, found, path);
    else
        path->reason = history.calls >= MANY_CALLS ? SLOW_THRESHOLD : SLOW_FEW_CALLS;

    if (reader->jit.are_constants_changing && (history.has_entry || history.is_known_to_jit) &&
        !path->opcode && reads_constants(reader, &found->iseq))
        path->reason = SLOW_STALE;
}

/* Gives a reason that lies in what the code does, whether or not it is compiled. */
static const char *cause_of(const struct ruby_sample *found, const struct cpu_labels *labels)
{
    const char *slash = labels->file ? strrchr(labels->file, '/') : NULL;
    if (slash && strcmp(slash, "/ostruct.rb") == 0)
        return SLOW_OPEN_STRUCT;
    return found->cause || labels->state != CPU_GC ? found->cause : SLOW_COLLECTING;
}

/* If the method is not running just now, it takes the caller that it last had at this depth. */
static uint64_t *callers_cell(struct slow_paths *paths, const struct ruby *ruby,
                              const struct sample *sample, const struct ruby_sample *found,
                              const char *reason)
{
    struct iseq_names names;
    paths->context =
        ruby_context_of(ruby, sample, &found->native.frame, found->frame, paths->context);
    uint64_t line =
        ruby_application_caller(ruby, paths->context, found->frame, &found->iseq, &names);

    if (paths->callers.count >= MOST_ROWS)
        address_map_clear(&paths->callers);
    uint64_t key = hash_text(hash_text(found->frame, reason) ^ found->iseq.address, reason);
    uint64_t **cell = address_map_add(&paths->callers, key);
    if (line)
        *cell =
            cell_for(paths, &(struct slow_path){reason, names.function, names.file, line, NULL});
    return *cell ? *cell : cell_for(paths, &(struct slow_path){.reason = reason});
}

/* Each sample by jittop's adapter interrupts compiled code, and the rest of that call is then
 * interpreted. So where the adapter is, a method that also runs compiled may be without fault.
 * The first samples may all fall in one such call, so a method begins with a few to its credit. */
static bool may_be_interrupted(struct slow_paths *paths, const struct ruby_reader *reader,
                               const struct ruby_sample *found, enum cpu_state state)
{
    enum { RECENT_SAMPLES = 1024, INTERPRETER_SLOWDOWN = 10, CREDIT = 15 };
    if (!reader->has_adapter || (state != CPU_COMPILED && state != CPU_INTERPRETED))
        return false;
    if (paths->tiers.count >= MOST_ROWS)
        address_map_clear(&paths->tiers);
    struct recent_tiers *recent = address_map_add(&paths->tiers, found->iseq.address);
    ++*(state == CPU_COMPILED ? &recent->compiled : &recent->interpreted);
    if (recent->compiled + recent->interpreted >= RECENT_SAMPLES)
        *recent = (struct recent_tiers){recent->compiled / 2, recent->interpreted / 2};
    return (recent->compiled + CREDIT) * INTERPRETER_SLOWDOWN > recent->interpreted;
}

void ruby_slow_paths_add(struct slow_paths *paths, const struct ruby_reader *reader,
                         const struct sample *sample, const struct ruby_sample *found,
                         const struct cpu_labels *labels)
{
    struct slow_path path = {cause_of(found, labels), labels->function, labels->file, labels->line,
                             NULL};
    if (path.reason && path.file && ruby_is_library(path.file)) {
        jittop_add(callers_cell(paths, &reader->ruby, sample, found, path.reason), sample->weight);
        return;
    }
    if (!path.reason && labels->state == CPU_INTERPRETED && labels->function)
        explain_interpreting(reader, found, &path);
    bool is_excused = labels->function && may_be_interrupted(paths, reader, found, labels->state);
    if (!path.reason || (is_excused && strcmp(path.reason, SLOW_EXIT) == 0))
        path = (struct slow_path){.reason = SLOW_NONE};
    jittop_add(cell_for(paths, &path), sample->weight);
}
