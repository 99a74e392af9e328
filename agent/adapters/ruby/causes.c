#include "causes.h"

#include "agent/probe/kit/patterns.h"
#include "objects/values.h"
#include "tables/rules.h"

const struct cause ruby_cause_rows[RUBY_CAUSES] = {
    [JIT_IS_OFF] = {CAUSE_JIT_OFF, .message = "Ruby's JIT is off, so all code is interpreted",
                    .advice =
                        "Start Ruby with --yjit, or with RUBY_YJIT_ENABLE=1 in its environment."},
    [JIT_IS_MISSING] =
        {"no-jit", "This Ruby was built without a JIT, so all code is interpreted",
         "Install a Ruby with YJIT, or build one with rustc installed. Then pass --yjit.",
         .limit = 0.25},
    [HIGH_THRESHOLD] = {"call-threshold",
                        "Hot methods stay interpreted, since the call threshold is too high",
                        "Remove or lower --yjit-call-threshold, or --zjit-call-threshold.",
                        .limit = 0.2},
    [NOT_COMPILED] =
        {"not-compiled",
         "Hot code is not compiled: the JIT is out of code memory, or gave up on it",
         "Raise --yjit-mem-size (in MB; before Ruby 3.4 --yjit-exec-mem-size) or "
         "--zjit-mem-size. If one method has the time, split it into smaller, plainer ones.",
         .limit = USUAL_LIMIT},
    [LONG_CALL] = {"long-call",
                   "{place} loops within one call of {function}, and Ruby compiles only at a call",
                   "Move the body of the loop, or an inner loop, into a method or a block that is "
                   "called many times.",
                   .limit = 0.25},
    [UNCOMPILABLE] =
        {"uncompilable",
         "{place} is interpreted, since an earlier opcode of {function} is never compiled",
         "The rest of each call is interpreted from that opcode on. Move it out of the method, or "
         "the loop into a method of its own.",
         .limit = USUAL_LIMIT},
    [SIDE_EXIT] =
        {"side-exit", "{place} is interpreted, since {function} keeps leaving its compiled code",
         "In it or in a method that it calls, a value changes type, an Integer outgrows 62 "
         "bits, or threads switch. Keep these steady, or move the body of the loop into a "
         "method. \"jittop run --exact\" counts the exits and gives their reasons.",
         .limit = 0.2},
    [CHANGING_CONSTANT] = {"changing-constant",
                           "{place} is slowed by a constant that keeps being set, which throws "
                           "away the code that reads it",
                           KEEP_IN_A_VARIABLE " Look for const_set and remove_const.",
                           .limit = USUAL_LIMIT},
    [DEFINING_METHODS] =
        {"defining-methods",
         "{place} keeps defining methods or classes, which defeats the caches of calls",
         "Define them once, at boot. Instead of extend or def on one object, give its class "
         "the method, or wrap it in an object of a class that has it.",
         .limit = 0.2},
    [OPEN_STRUCT] =
        {"open-struct", "{place} uses OpenStruct, which defines methods for each object",
         "Use a Struct, Data.define, a class or a Hash. Their objects share one class, so "
         "calls on them stay cached and compiled.",
         .limit = USUAL_LIMIT},
    [EVALUATING] = {"eval", "{place} keeps evaluating strings, whose code never gets hot",
                    "Evaluate the string once into a method or a lambda, and call that. Compile a "
                    "template once, as with ERB#def_method.",
                    .limit = 0.35},
    [THROWING] =
        {CAUSE_THROWING, .message = "{place} raises exceptions all the time",
         .advice = "Each one records a backtrace and leaves compiled code. Where failing is usual, "
                   "return nil or check first, as with Integer(text, exception: false)."},
    [BUILDING_REGEXPS] = {"building-regexps",
                          "{place} compiles a regular expression again and again",
                          "Build it once, and keep it in a constant, or in a Hash by its source.",
                          .limit = 0.3},
    [WIDE_TEXT] =
        {"non-ascii-text",
         "{place} counts characters from the start of a text that is not all ASCII",
         "In UTF-8 each index, slice and size walks the text. Work with byte offsets (byteslice, "
         "byteindex, bytesize, StringScanner), or split it once with chars or lines.",
         .limit = 0.25},
    [GENERIC_CALLS] =
        {"generic-calls", "{place} makes calls that the JIT cannot specialise",
         "Let each call meet few classes, with none of one object's own. Call methods by "
         "name, not through send or method_missing, and without splats.",
         .limit = 0.25},
    [GENERIC_VARIABLES] =
        {"generic-variables", "{place} meets objects with too many layouts of instance variables",
         "Set every instance variable in initialize, in one order, also those that ||= "
         "fills later.",
         .limit = 0.25},
    [COLLECTING] =
        {CAUSE_COLLECTING, .message = "The garbage collector is busy with what {place} allocates",
         .advice =
             "Make fewer objects there: reuse them, freeze string literals, and append with <<. "
             "For a large heap, raise RUBY_GC_HEAP_FREE_SLOTS so that collections are rarer."},
    [COMPILING] =
        {"endless-compiling", "The JIT is still compiling, long after the start",
         "Look for methods that are made or redefined while the program runs, and make them "
         "once, at boot.",
         .limit = 0.3, .warm_up = 60},
};

/* A cause shows in a method of Ruby's own, or in a native function. A Ruby without symbols names
 * only those that it exports. */
static const struct sign {
    enum ruby_cause cause;
    const char *names;
} signs[] = {
    {CHANGING_CONSTANT, "Module#const_set|Module#remove_const|" IN_CONSTANTS},
    {DEFINING_METHODS, "Module#define_method|Kernel#define_singleton_method|Kernel#extend|Class#"
                       "initialize|Struct.new|" IN_DEFINITIONS},
    {THROWING, "Kernel?raise|Kernel?fail|rb_f_raise|rb_raise|rb_exc_raise|rb_make_exception|"
               "rb_ec_backtrace_object|rb_longjmp*|setup_exception*|raise_method_missing"},
    {EVALUATING, "Kernel?eval|Binding#eval|eval_make_iseq*|rb_iseq_new_eval|pm_iseq_new_eval|rb_"
                 "parser_compile_string*"},
    {BUILDING_REGEXPS,
     "Regexp#initialize|Regexp.union|rb_reg_new_*|rb_reg_init_str|onig_new|onig_compile*"},
    {WIDE_TEXT, "str_utf8_nth*|str_nth_len*|enc_strlen*|rb_str_sublen"},
};

/* Compiled code calls these where it has given up on specialising. */
static const struct sign generic_helpers[] = {
    {GENERIC_CALLS,
     "rb_vm_opt_send_without_block|rb_vm_send|rb_vm_sendforward|rb_vm_invokesuper|"
     "rb_vm_exec|callable_method_entry*|rb_callable_method_entry*|rb_id_table_lookup"},
    {GENERIC_VARIABLES, "rb_ivar_get*|rb_ivar_set|rb_vm_[gs]etinstancevariable|rb_vm_set_ivar_id|"
                        "rb_shape_*|rb_ivar_lookup|rb_attr_get"},
};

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

/* ---- What is remembered -------------------------------------------------------------------- */

static bool fill_habits(void *data, uint64_t stamp, void *value)
{
    static const char *const constants[] = {"opt_getconstant_path", "opt_getinlinecache", NULL};
    static const char *const variables[] = {"getinstancevariable", "setinstancevariable", NULL};
    (void)stamp;
    const struct walker *walker = data;
    const struct ruby *ruby = &walker->ruby;
    struct span code = walker->last.iseq->code;
    const char *const *beyond = walker->jit.jit == &ruby_zjit  ? beyond_zjit
                                : ruby->layout->release == 301 ? beyond_yjit_3_1
                                                               : beyond_yjit;
    *(struct habits *)value = (struct habits){
        .uncompilable = ruby_find_opcode(&walker->interpreter, ruby, code, beyond),
        .reads_constants = ruby_find_opcode(&walker->interpreter, ruby, code, constants).opcode,
        .has_variables = ruby_find_opcode(&walker->interpreter, ruby, code, variables).opcode};
    return true;
}

struct meaning {
    bool is_known;
    enum ruby_cause cause, generic;
};

void ruby_causes_open(struct causes *causes, struct walker *walker)
{
    static const struct cache_type habits = {sizeof(struct habits), .fill = fill_habits};
    static const struct cache_type meanings = {.size = sizeof(struct meaning)};
    *causes = (struct causes){.walker = walker,
                              .habits = cache_open(walker->ruby.store, &habits, walker),
                              .by_symbol = cache_open(walker->ruby.store, &meanings, NULL)};
}

struct habits *ruby_habits(struct causes *causes)
{
    const struct iseq *iseq = causes->walker->last.iseq;
    return iseq ? cache_get(causes->habits, iseq->age.stamp) : NULL;
}

/* Every large program has a little of each trouble in hundreds of methods, which no change cures.
 * So this counts a sample, and tells whether its iseq has a noticeable part of the recent ones. */
static bool is_hot(struct causes *causes, struct habits *habits)
{
    enum { PERIOD = 1024, FEWEST = 6, SMALLEST_PART = 64 };
    uint64_t period = causes->samples / PERIOD;
    habits->heat = (habits->heat >> smaller(period - habits->period, 63)) + 1;
    habits->period = period;
    return habits->heat >= FEWEST &&
           habits->heat * SMALLEST_PART >= smaller(causes->samples, PERIOD);
}

static enum ruby_cause first_fit(const struct sign *rows, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (name_fits(rows[i].names, name))
            return rows[i].cause;
    }
    return NO_CAUSE;
}

static struct meaning meaning_of(struct causes *causes, const char *name)
{
    struct meaning *meaning = name ? cache_get(causes->by_symbol, hash_text(0, name)) : NULL;
    if (meaning && !meaning->is_known)
        *meaning = (struct meaning){true, first_fit(signs, COUNT_OF(signs), name),
                                    first_fit(generic_helpers, COUNT_OF(generic_helpers), name)};
    return meaning ? *meaning : (struct meaning){0};
}

/* ---- What the code does -------------------------------------------------------------------- */

/* The outermost sign counts, since an exception or a definition does much else on its way. */
static enum ruby_cause sign_in(struct causes *causes, const struct stack *stack)
{
    enum ruby_cause cause = NO_CAUSE;
    const struct stack_frame *place = stack_place(stack);
    for (size_t i = place ? (size_t)(place - stack->frames) : stack->count; i-- > 0 && !cause;)
        cause = meaning_of(causes, stack->frames[i].function->name).cause;
    for (size_t i = stack->native.count; i-- > 0 && !cause;) {
        if (stack->native.calls[i].module == causes->walker->ruby.module)
            cause = meaning_of(causes, stack->native.calls[i].symbol).cause;
    }
    return cause;
}

bool ruby_sets_constant(struct causes *causes, const struct stack *stack)
{
    return sign_in(causes, stack) == CHANGING_CONSTANT;
}

/* Ruby notes what range of characters a String has only once something has needed to know. */
bool ruby_is_wide_text(const struct ruby *ruby, uint64_t value)
{
    enum { RANGE_SHIFT = 20, RANGE_MASK = 3, NOT_SCANNED = 0, NOT_ASCII = 2 };
    enum { ENCODING_SHIFT = 22, ENCODING_MASK = 0x7f, UTF_8 = 1, LONG = 256 };
    struct span bytes = ruby_string_bytes(ruby, value);
    uint64_t flags = bytes.end - bytes.start >= LONG ? target_u64(ruby->target, value) : 0;
    uint64_t range = flags >> RANGE_SHIFT & RANGE_MASK;
    if ((flags >> ENCODING_SHIFT & ENCODING_MASK) != UTF_8)
        return false;
    int8_t start[PAGE];
    size_t size = range == NOT_SCANNED ? smaller(bytes.end - bytes.start, sizeof start) : 0;
    target_read(ruby->target, bytes.start, start, size);
    for (size_t i = 0; i < size; i++)
        range = start[i] < 0 ? NOT_ASCII : range;
    return range == NOT_ASCII;
}

static bool is_in_open_struct(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count && !stack->frames[i].function->is_own; i++) {
        const char *package = stack->frames[i].function->package;
        if (package && strcmp(package, "ostruct") == 0)
            return true;
    }
    return false;
}

static enum ruby_cause cause_in_code(struct causes *causes, const struct stack *stack)
{
    const struct walker *walker = causes->walker;
    if (is_in_open_struct(stack))
        return OPEN_STRUCT;
    enum ruby_cause cause = sign_in(causes, stack);
    if (cause)
        return cause;
    if (stack->state == CPU_RUNTIME && walker->last.c_frame.self &&
        name_fits("String#\\[]|String#slice|String#size|String#length",
                  stack->frames[0].function->name) &&
        ruby_is_wide_text(&walker->ruby, walker->last.c_frame.self))
        return WIDE_TEXT;
    return NO_CAUSE;
}

/* ---- What the JIT has made of it ----------------------------------------------------------- */

/* Without symbols Ruby's count of changes is not known, and only samples show them. */
static bool are_constants_changing(const struct causes *causes)
{
    enum { FEWEST_SAMPLES = 3 };
    const struct walker *walker = causes->walker;
    if (walker->jit.constant_counter)
        return walker->jit.are_constants_changing;
    return causes->constants_set >= FEWEST_SAMPLES &&
           walker->ruby.now - causes->constant_set_at < SECOND;
}

static enum ruby_cause why_interpreted(struct causes *causes, struct habits *habits)
{
    enum { MANY_CALLS = 1000 };
    const struct walker *walker = causes->walker;
    struct iseq_history history = ruby_iseq_history(&walker->ruby, walker->last.iseq);
    if (!history.has_entry && history.calls > walker->jit.call_threshold)
        return NOT_COMPILED;
    bool is_compiled = history.has_entry || history.is_known_to_jit;
    if (!is_compiled && history.calls >= MANY_CALLS)
        return HIGH_THRESHOLD;
    if (!is_hot(causes, habits))
        return NO_CAUSE;
    if (!is_compiled)
        return LONG_CALL;
    if (habits->uncompilable.opcode && habits->uncompilable.address <= walker->last.pc)
        return UNCOMPILABLE;
    return habits->reads_constants && are_constants_changing(causes) ? CHANGING_CONSTANT
                                                                     : SIDE_EXIT;
}

/* ZJIT calls generic helpers for much that no change to the program would help. A class or a module
 * always has its instance variables looked up. */
static enum ruby_cause why_in_helper(struct causes *causes, const struct stack *stack,
                                     struct habits *habits)
{
    const struct walker *walker = causes->walker;
    if (name_fits("*opt_getconstant_path", stack->symbol) && are_constants_changing(causes))
        return CHANGING_CONSTANT;
    enum ruby_cause cause = meaning_of(causes, stack->symbol).generic;
    if (walker->jit.jit != &ruby_yjit || walker->last.c_frame.env || !cause)
        return NO_CAUSE;
    if (cause == GENERIC_VARIABLES && walker->last.frame.self)
        habits->is_on_object = ruby_type_of(&walker->ruby, walker->last.frame.self) == TYPE_OBJECT;
    if (cause == GENERIC_VARIABLES && (!habits->has_variables || !habits->is_on_object))
        return NO_CAUSE;
    return is_hot(causes, habits) ? cause : NO_CAUSE;
}

static enum ruby_cause cause_in_jit(struct causes *causes, const struct stack *stack)
{
    const struct walker *walker = causes->walker;
    if (!walker->jit.jit)
        return stack->state != CPU_INTERPRETED  ? NO_CAUSE
               : walker->interpreter.lacks_yjit ? JIT_IS_MISSING
                                                : JIT_IS_OFF;
    struct habits *habits = stack->state == CPU_COMPILED ? NULL : ruby_habits(causes);
    if (stack->state == CPU_COMPILER)
        return habits && habits->reads_constants && are_constants_changing(causes) &&
                       is_hot(causes, habits)
                   ? CHANGING_CONSTANT
                   : COMPILING;
    if (!habits || walker->last.iseq->function->is_builtin)
        return NO_CAUSE;
    /* Rules on the JIT's counters have these troubles, with all of the interpreter's time. */
    if (stack->state == CPU_INTERPRETED && !ruby_jit_is_ruined(&walker->jit))
        return why_interpreted(causes, habits);
    return stack->state == CPU_RUNTIME && walker->last.has_compiled_call
               ? why_in_helper(causes, stack, habits)
               : NO_CAUSE;
}

enum ruby_cause ruby_classify(struct causes *causes, const struct stack *stack)
{
    const struct walker *walker = causes->walker;
    causes->samples++;
    enum ruby_cause cause = cause_in_code(causes, stack);
    /* A file that is being loaded is meant to define, to set and to evaluate. */
    if (cause && cause != WIDE_TEXT && walker->ruby.now - walker->last.youngest_file < SECOND / 2)
        cause = NO_CAUSE;
    if (cause == CHANGING_CONSTANT) {
        causes->constants_set =
            walker->ruby.now - causes->constant_set_at < SECOND ? causes->constants_set + 1 : 1;
        causes->constant_set_at = walker->ruby.now;
    }
    if (cause)
        return cause;
    return stack->state == CPU_GC ? COLLECTING : cause_in_jit(causes, stack);
}
