#include "causes.h"

#include "agent/adapters/common/declare.h"
#include "names.h"
#include "x86_64.h"

#include "agent/adapters/common/javascript/names.h"
#include "agent/adapters/common/javascript/troubles.h"
#include <stdio.h>

/* ---- What keeps code from being compiled --------------------------------------------------- */

#define OPTION_IS_OFF(option, consequence)                                                         \
    .message = option " is off, so " consequence,                                                  \
    .advice = "Remove JSC_" option "=0 from the environment, or --" option "=0 from jsc's "        \
              "options. Otherwise the program sets it itself, or may not map executable memory."

static const struct cause turned_off[JSC_OPTIONS] = {
    [JSC_USE_JIT] = {CAUSE_JIT_OFF, OPTION_IS_OFF("useJIT", "nothing is compiled")},
    [JSC_USE_BASELINE] = {CAUSE_JIT_OFF,
                          OPTION_IS_OFF("useBaselineJIT", "no JavaScript is compiled")},
    [JSC_USE_DFG] = {CAUSE_JIT_OFF, OPTION_IS_OFF("useDFGJIT", "no JavaScript is optimised")},
    [JSC_USE_REGEXP_JIT] = {.id = "regexp-jit-off",
                            .limit = 0.1,
                            OPTION_IS_OFF("useRegExpJIT", "regular expressions are interpreted")}};

static const struct cause memory_full = {
    .id = "code-cache-full",
    .limit = 0.1,
    .message = "Executable memory is full, so hot code is no longer compiled",
    .advice = "Raise JSC_jitMemoryReservationSize (in bytes), or unset it. Otherwise see under "
              "Code which profile grows, and make less code with eval and new Function."};

#define REGEXP_INTERPRETED(cure)                                                                   \
    .id = "regexp-interpreted", .limit = 0.1,                                                      \
    .message = "{place} runs a regular expression that the JIT cannot compile",                    \
    .advice = "The pattern is interpreted. " cure

static const struct cause interpreted_regexps[JSC_REFUSALS] = {
    [JSC_UNKNOWN_REFUSAL] = {REGEXP_INTERPRETED("Split it into simpler ones, with fewer groups.")},
    [JSC_LOOKBEHIND] = {REGEXP_INTERPRETED(
        "Replace its lookbehind, (?<=a)b or (?<!a)b, by a capturing group, as in a(b).")},
    [JSC_REFERENCE] = {REGEXP_INTERPRETED(
        "Refer back only to groups that came earlier, or compare the groups in code.")},
    [JSC_COUNTED_GROUP] = {REGEXP_INTERPRETED(
        "Write its group with a count, such as (ab){3} or (ab){2,5}, out in full.")}};

/* ---- What sends compiled code to a helper -------------------------------------------------- */

static const struct cause collecting = {
    CAUSE_COLLECTING,
    .message = "The garbage collector is busy, most of all for what {place} allocates",
    .advice = "Make fewer objects, arrays, closures and strings there, or reuse them. Keep fewer "
              "alive: a typed array holds many numbers as one object."};

static const struct cause parsing = {
    .id = "parsing",
    .limit = 0.3,
    .warm_up = 10,
    .message = "Source text is parsed again and again, most of all for {place}",
    .advice = "Look for eval, new Function, or a script that is loaded for each use. Make each "
              "function once, and keep it."};

static const struct cause many_shapes = {
    CAUSE_MANY_SHAPES, .message = "{place} is not specialised: it meets objects of too many shapes",
    .advice = "Give the objects the same properties in the same order, from one class, or sort "
              "the work by kind and give each kind its own loop."};

static const struct cause many_callees = {
    CAUSE_MANY_CALLEES,
    .message = "{place} is not specialised: it calls too many different functions",
    .advice = "Sort the work by kind, and give each kind its own loop and its own call."};

static const struct cause large_integers = {
    .id = "large-integers",
    .message = "{place} keeps turning doubles into 32-bit integers, by way of a helper",
    .advice = "A number of 2^31 or more is kept as a double, and each bitwise operator must cut it "
              "again. Store such numbers as signed integers, with | 0 or in an Int32Array."};

/* The symbols are the shell's patterns, joined by "|". The first row that matches counts. */
struct helper {
    const char *symbols;
    struct cause cause;
};

#define SPOILERS "changing-shapes|slow-copies|slow-prototypes|slow-definitions"

static const struct helper helpers[] = {
    {JSC_THROWING "|" JSC_MAKING_EXCEPTION "|Error|[A-Z]*Error|*op_throw*|*op_catch",
     {CAUSE_THROWING, .message = "{place} makes, throws or catches exceptions all the time",
      .advice = JSC_THROW_LESS}},
    {"*op_call_direct_eval|eval|Function",
     {.id = "eval",
      .message = "{place} evaluates source text again and again",
      .advice = "Code from eval and new Function is parsed or looked up at each call, and starts "
                "in the interpreter. Make the function once and call it with arguments; for data, "
                "use JSON.parse."}},
    {"RegExp",
     {.id = "regexp-rebuilt",
      .limit = 0.2,
      .message = "{place} builds a regular expression again and again",
      .advice =
          "Build it once, outside the loop or function, or keep it in a Map by its pattern."}},
    {"setPrototypeOf|*__proto__|*op_define_*_property|*op_create_this",
     {.id = "slow-prototypes",
      .limit = 0.3,
      .message = "{place} makes a new class or changes a prototype every time",
      .advice =
          "Define each class once, at the top level, and give an object its prototype when it "
          "is made, with new or Object.create."}},
    {"definePropert*|__define?etter__|freeze|seal|preventExtensions",
     {.id = "slow-definitions",
      .limit = 0.3,
      .message = "{place} defines or locks the properties of one object after another",
      .advice = "Assign plain properties in the constructor, put getters and setters in the class, "
                "and freeze only what is made once."}},
    {"performProxyObject*",
     {CAUSE_PROXY, .message = "{place} goes through a Proxy at every access",
      .advice = "Read the values once before the loop, or use the object behind the Proxy."}},
    {"*op_del_by_*",
     {CAUSE_CHANGING_SHAPES,
      .message = "{place} keeps deleting properties, which changes the object's shape",
      .advice = "Set the property to undefined instead, or use a Map for keys that come and go."}},
    {"*op_get_property_enumerator|*op_enumerator_next",
     {.id = "slow-enumeration",
      .limit = 0.2,
      .message = "{place} makes a string of every key in its for-in loop",
      .advice = "Loop over an array by index or with for-of, and over changing keys with a Map."}},
    {"*op_create_*_arguments|*op_*_varargs|*op_spread|*op_new_array_with_spread",
     {.id = "slow-arguments",
      .limit = 0.3,
      .message = "{place} copies an argument list or a spread array every time",
      .advice = "Pass the array itself, name the parameters, and grow an array with push, not "
                "[...all, one]."}},
    {"cloneObject|copyDataProperties|assign",
     {.id = "slow-copies",
      .limit = 0.4,
      .message = "{place} copies a whole object every time",
      .advice = "Add to one object or Map in place, instead of building {...all, one} anew."}},
    {"toLocale*String|localeCompare|NumberFormat|DateTimeFormat|Collator",
     {.id = "slow-locale",
      .limit = 0.4,
      .message = "{place} sets up a locale's rules for every value",
      .advice = "Make one Intl.NumberFormat, Intl.DateTimeFormat or Intl.Collator, keep it, and "
                "call its format or compare."}},
    {JSC_JOINING_STRINGS "*",
     {.id = "slow-strings",
      .limit = 0.4,
      .message = "{place} reads a string that is still being joined, which copies it each time",
      .advice = "Collect the pieces, and read the string only when it is complete."}},
};

/* Until it is optimised, any code takes these helpers to fill its caches. */
static const struct helper generic_helpers[] = {
    {"*op_resolve_scope|*op_get_from_scope|*op_put_to_scope|*op_push_with_scope",
     {CAUSE_DYNAMIC_SCOPE, .message = "{place} looks its variables up by name at every use",
      .advice = "That happens inside a with block, and in a function that calls eval. Write "
                "object.name instead of using with, and move eval out or add \"use strict\"."}},
    {"*op_get_by_id*|*op_put_by_id*|*op_in_by_id|*op_get_length|*op_instanceof",
     {.id = "slow-property",
      .limit = 0.2,
      .message = "{place} looks a property up by name at every access",
      .advice = "The objects there come in too many shapes, or in one that cannot be cached. Give "
                "them the same properties in the same order, from one class, and avoid delete, "
                "Proxy and changes to prototypes."}},
    {"*op_get_by_val*|*op_put_by_val*|*op_in_by_val|*op_enumerator_*_val",
     {CAUSE_UNCACHED_ACCESS,
      .message = "{place} takes the generic path for object[key] at every access",
      .advice = "For keys that vary, use a Map. Keep arrays dense and not frozen, and index them "
                "only by integers from 0 to their length. Avoid Proxy here, and numbered "
                "properties on any prototype."}},
    {"*op_sub|*op_mul|*op_div|*op_mod|*op_bit*|*op_?shift|*op_urshift|*op_negate|*op_inc|*op_dec|"
     "*op_to_num*",
     {CAUSE_MIXED_TYPES, .message = "{place} does arithmetic on values that are not plain numbers",
      .advice = "Convert strings and objects once, with Number(), before the loop. Use BigInt only "
                "where 53 bits are too few."}},
};

/* ---- Classifying --------------------------------------------------------------------------- */

struct symbol_causes {
    const struct cause *always, *if_optimised;
};

static const struct cause *find_helper(const struct helper *rows, size_t count, const char *symbol)
{
    for (size_t i = 0; i < count; i++)
        if (js_name_matches(rows[i].symbols, symbol))
            return &rows[i].cause;
    return NULL;
}

/* The key is a text of the store. */
static bool fill_symbol(void *data, uint64_t key, void *value)
{
    (void)data;
    const char *symbol = (const char *)(uintptr_t)key;
    *(struct symbol_causes *)value =
        (struct symbol_causes){find_helper(helpers, COUNT_OF(helpers), symbol),
                               find_helper(generic_helpers, COUNT_OF(generic_helpers), symbol)};
    return true;
}

/* This is what earlier samples have shown of one block's code. */
struct habits {
    struct span truncations[32]; /* the parts that lead to the helper which truncates */
    size_t count;

    /* A cause that leaves objects with shapes of which nothing can be cached. The generic helpers
     * that follow from it are its victims. */
    const struct cause *spoiler;
    uint32_t spoiler_line;
    uint64_t spoiling_samples, victims;

    /* A cache that mostly fails is only the way to its generic helper or to a Proxy's trap, and
     * has that one's cause. */
    const struct cause *generic;
    uint64_t generic_samples, cache_samples;
};

struct jsc_causes jsc_causes_open(struct jsc_vm *vm)
{
    static const struct cache_type symbols = {sizeof(struct symbol_causes), NULL, fill_symbol};
    static const struct cache_type habits = {.size = sizeof(struct habits)};
    return (struct jsc_causes){vm, cache_open(vm->store, &symbols, NULL),
                               cache_open(vm->store, &habits, NULL)};
}

static bool has_symbol(const struct stack *stack, const char *symbol)
{
    return stack->symbol && strcmp(stack->symbol, symbol) == 0;
}

static bool is_within_truncation(const struct habits *habits, uint64_t address)
{
    for (size_t i = 0; habits && i < habits->count; i++)
        if (span_has(habits->truncations[i], address))
            return true;
    return false;
}

static struct habits *learn_habits(struct jsc_causes *causes, const struct jsc_sighting *sighting,
                                   const struct stack *stack, const struct cause *cause)
{
    bool truncates = has_symbol(stack, JSC_TRUNCATING),
         spoils = cause && strstr(SPOILERS, cause->id);
    uint64_t key = (uintptr_t)sighting->code;
    struct habits *habits =
        truncates || spoils ? cache_get(causes->habits, key) : cache_peek(causes->habits, key);
    if (habits && truncates && habits->count < COUNT_OF(habits->truncations) &&
        !is_within_truncation(habits, stack->code_address) &&
        find_truncation(causes->vm->target, stack->code_address,
                        habits->truncations + habits->count))
        habits->count += 2;
    if (habits && spoils) {
        habits->spoiler = cause;
        habits->spoiler_line = sighting->level->line;
        habits->spoiling_samples++;
    }
    return habits;
}

static struct habits *note_generic_helper(struct jsc_causes *causes,
                                          const struct jsc_sighting *sighting,
                                          const struct cause *cause)
{
    struct habits *habits = cache_get(causes->habits, (uintptr_t)sighting->code);
    if (habits) {
        habits->generic = cause;
        habits->generic_samples++;
    }
    return habits;
}

/* A victim on another line has no cause, lest it draw the finding away from the spoiler's. */
static const struct cause *blame_generic_helper(struct habits *habits, const struct cause *own,
                                                uint32_t line)
{
    enum { MOST_VICTIMS_OF_A_SAMPLE = 10 };
    if (!habits || ++habits->victims > MOST_VICTIMS_OF_A_SAMPLE * habits->spoiling_samples)
        return own;
    return line == habits->spoiler_line ? habits->spoiler : NULL;
}

static const struct cause *why_interpreted(const struct jsc_vm *vm, const struct jsc_regexp *regexp)
{
    enum jsc_refusal refusal = regexp ? regexp->refusal : JSC_UNKNOWN_REFUSAL;
    if (vm->is_off[JSC_USE_JIT] || vm->is_off[JSC_USE_REGEXP_JIT])
        return &turned_off[vm->is_off[JSC_USE_JIT] ? JSC_USE_JIT : JSC_USE_REGEXP_JIT];
    if (vm->is_memory_full && refusal != JSC_LOOKBEHIND)
        return &memory_full;
    return &interpreted_regexps[refusal];
}

static const struct cause *why_not_optimised(const struct jsc_vm *vm, const struct jsc_code *code)
{
    struct jsc_block block;
    for (enum jsc_option option = JSC_USE_JIT; option <= JSC_USE_DFG; option++)
        if (vm->is_off[option])
            return &turned_off[option];
    bool has_failed = jsc_block_read(&vm->memory, code->block.baseline, &block) &&
                      block.flags & BLOCK_FAILED_TO_COMPILE;
    return has_failed || vm->is_memory_full ? &memory_full : NULL;
}

/* The FTL leaves its own code only for a site that has met too much to choose among in line. */
static const struct cause *why_not_specialised(const struct jsc_vm *vm,
                                               const struct jsc_sighting *sighting,
                                               const struct stack *stack, uint64_t pc)
{
    const char *opcode = sighting->level->opcode;
    if (stack->state != CPU_COMPILED || sighting->tier != FTL_CODE)
        return NULL;
    if (has_symbol(stack, JSC_STUB))
        return is_in_virtual_call(vm->target, pc)  ? &many_callees
               : !opcode || strstr(opcode, "_by_") ? &many_shapes
                                                   : NULL;
    bool is_own_code = !stack->symbol && !stack->frames->function->is_builtin;
    return is_own_code && is_in_lookup(vm->target, stack->code_address, &(uint64_t){0})
               ? &many_shapes
               : NULL;
}

const struct cause *jsc_classify(struct jsc_causes *causes, const struct jsc_sighting *sighting,
                                 const struct sample *sample, const struct stack *stack)
{
    struct jsc_vm *vm = causes->vm;
    if (stack->state == CPU_GC || stack->state == CPU_COMPILER)
        return stack->state == CPU_GC ? &collecting : NULL;
    if (has_symbol(stack, JSC_REGEXP_INTERPRETER))
        return why_interpreted(vm, sighting->regexp);
    const char *symbol = store_text(vm->store, stack->symbol);
    const struct symbol_causes *known =
        symbol ? cache_get(causes->symbols, (uintptr_t)symbol) : NULL;
    if (!stack_place(stack))
        return known && known->always ? known->always : sighting->is_parsing ? &parsing : NULL;
    struct habits *habits = learn_habits(causes, sighting, stack, known ? known->always : NULL);
    if (known && known->always) {
        if (strcmp(known->always->id, "proxy") == 0)
            note_generic_helper(causes, sighting, known->always);
        return known->always;
    }
    if (sighting->is_parsing)
        return &parsing;
    /* The helper that truncates is brief. Most of the cost is around its call. */
    if (has_symbol(stack, JSC_TRUNCATING) || is_within_truncation(habits, stack->code_address))
        return &large_integers;

    bool is_in_builtin = stack->state == CPU_RUNTIME && stack->frames->function->is_builtin;
    if (sighting->tier < DFG_CODE)
        return is_in_builtin ? NULL : why_not_optimised(vm, sighting->code);
    if (known && known->if_optimised)
        return blame_generic_helper(note_generic_helper(causes, sighting, known->if_optimised),
                                    known->if_optimised, sighting->level->line);
    const struct cause *cause = why_not_specialised(vm, sighting, stack, sample->registers[PC]);
    if (cause == &many_shapes && habits && ++habits->cache_samples <= habits->generic_samples)
        return blame_generic_helper(habits, habits->generic, sighting->level->line);
    return cause;
}
