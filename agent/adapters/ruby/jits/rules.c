/* Of the findings in one function only the first rule's is shown, so causes precede symptoms.
 *
 * Stats mode lengthens only compiled code, and no reason in "slow paths" lies there. So that mode
 * can hide what the rules on that table look for, but cannot bring it about. */
#include "rules.h"

#include "agent/adapters/common/declare.h"

/* A rule of this form judges the share of all samples that have one reason. */
#define SAMPLES_OF(reason)                                                                         \
    .table = SLOW_PATHS, .where = "reason=" reason, .measure = JITTOP_SHARE, .min_denominator = 100
#define IN_ALL(reason) SAMPLES_OF(reason), .flags = JITTOP_TOTAL
#define IN_ONE_METHOD(reason) SAMPLES_OF(reason), .by = "function file", .cost = "tier=interpreter"

#define KEEP_IN_A_VARIABLE                                                                         \
    "Set each constant once, at boot. Keep a value that changes in a variable or an attribute."

static const struct help reasons[] = {
    {NULL, "Samples that show a known way of being slow, at the line to change."},
    {SLOW_NO_JIT, "Interpreted, since this Ruby was built without a JIT."},
    {SLOW_JIT_OFF, "Interpreted, since no JIT is on."},
    {SLOW_FEW_CALLS, "Interpreted, since the method has had too few calls to be compiled."},
    {SLOW_THRESHOLD, "Interpreted after many calls, since the call threshold is higher still."},
    {SLOW_REFUSED, "Interpreted, although the method has had enough calls."},
    {SLOW_OPCODE, "Interpreted from an opcode on that the JIT cannot compile."},
    {SLOW_STALE, "Reading constants, or interpreted after that, while constants keep changing."},
    {SLOW_EXIT, "Interpreted, although the method is compiled."},
    {SLOW_CONSTANTS, "Setting or removing a constant."},
    {SLOW_DEFINITIONS, "Defining a method or a class, or mixing a module in."},
    {SLOW_OPEN_STRUCT, "Making or using an OpenStruct."},
    {SLOW_EXCEPTIONS, "Making and raising an exception."},
    {SLOW_EVAL, "Compiling a string of Ruby."},
    {SLOW_REGEXPS, "Compiling a regular expression."},
    {SLOW_CALLS, "Looking a method up, where compiled code has not specialised the call."},
    {SLOW_VARIABLES, "Looking an instance variable up, where compiled code does not know it."},
    {SLOW_COLLECTING, "In the garbage collector, which this line set off."},
    {SLOW_NONE, "All other samples."},
};

static const struct help opcodes[] = {
    {"once", "A regexp with the flag o is at fault: build it once, and keep it in a constant."},
    {"defineclass", "A class body, or class << object, is at fault: move it out of the method."},
    {"definemethod", "A def is at fault: move it out of the method."},
    {"definesmethod", "A def on one object is at fault: define the method in its class."},
    {"setblockparam", "Assigning to the &block parameter is at fault: use another variable."},
    {"getblockparam", "Using &block as a value is at fault: call it with yield."},
    {"setconstant", KEEP_IN_A_VARIABLE},
    {"setspecial",
     "A flip-flop (a range as a condition) is at fault: keep its state in a variable."},
    {"checkmatch", "A when with a splat, or a pattern, is at fault: compare with if instead."},
    {"invokeblock", "A yield is at fault. Ruby 3.3 compiles it."},
    {"throw", "A break or return in a block is at fault. Ruby 3.3 compiles it."},
    {"concatarray", "A splat is at fault. Ruby 3.3 compiles it."},
    {"intern", "A symbol with interpolation is at fault. Ruby 3.3 compiles it."},
    {"opt_succ", "A call of succ is at fault: add 1 instead."},
    {"opt_newarray_max", "[a, b].max is at fault: compare with if instead."},
    {"opt_newarray_min", "[a, b].min is at fault: compare with if instead."},
    {"opt_aref_with", "A literal String as a key is at fault: use a Symbol or a constant."},
    {"opt_aset_with", "A literal String as a key is at fault: use a Symbol or a constant."},
};

static const jittop_rule whole_process[] = {
    {.id = "tracepoint",
     .table = "counters",
     .row = "traced_event_kinds",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "tier=interpreter",
     .hides = INTERPRETING_RULES,
     .message = "A TracePoint has ruined compiled code (kinds of event traced: {value})",
     .advice = "Disabling it does not bring the code back. Remove the TracePoint, debugger or "
               "coverage tool, or pass target: to TracePoint#enable, and restart."},
    {.id = "jit-off",
     IN_ALL(SLOW_JIT_OFF),
     .limit = 0.3,
     .cost = "state=interpreted",
     .message = "Ruby's JIT is off, so all code is interpreted",
     .advice = "Start Ruby with --yjit, or with RUBY_YJIT_ENABLE=1 in its environment."},
    {.id = "no-jit",
     IN_ALL(SLOW_NO_JIT),
     .limit = 0.3,
     .cost = "state=interpreted",
     .message = "This Ruby was built without a JIT, so all code is interpreted",
     .advice = "Install a Ruby with YJIT, or build one with rustc installed. Then pass --yjit."},
    {.id = "call-threshold",
     IN_ALL(SLOW_THRESHOLD),
     .limit = 0.2,
     .cost = "state=interpreted",
     .hides = "long-call",
     .message = "Hot methods stay interpreted, since the call threshold is too high",
     .advice = "Remove or lower --yjit-call-threshold, or --zjit-call-threshold."},
};

static const jittop_rule changing_program[] = {
    {.id = "open-struct",
     IN_ALL(SLOW_OPEN_STRUCT),
     .limit = 0.15,
     .cost = "file=*/ostruct.rb|<internal:ractor>",
     .hides = "defining-methods|invalidations|generic-*|collecting|*compiling|exit-storm",
     .message = "{place} uses OpenStruct, which defines methods for each object",
     .advice = "Use a Struct, Data.define, a class or a Hash. Their objects share one class, so "
               "calls on them stay cached and compiled."},
    {.id = "changing-constant",
     .table = SLOW_PATHS,
     .where = "reason=" SLOW_STALE,
     .measure = JITTOP_SHARE,
     .min_denominator =
         40, /* In Ruby 3.1 most of its time is the kernel's, which has no samples. */
     .by = "function file",
     .cost = "state=interpreted|runtime",
     .limit = 0.15,
     .hides = "setting-constants|invalidations|exit-storm",
     .message = "{place} loses its compiled code, since a constant that it reads keeps being set",
     .advice = KEEP_IN_A_VARIABLE " Look for const_set and remove_const."},
    {.id = "setting-constants",
     IN_ALL(SLOW_CONSTANTS),
     .limit = 0.15,
     .cost = "symbol=" IN_CONSTANTS,
     .hides = "*compiling|exit-storm",
     .message = "{place} keeps setting constants, which throws away the code that reads them",
     .advice = KEEP_IN_A_VARIABLE},
    {.id = "defining-methods",
     IN_ALL(SLOW_DEFINITIONS),
     .limit = 0.2,
     .cost = "symbol=" IN_DEFINITIONS,
     .hides = "invalidations|generic-calls|collecting|*compiling|exit-storm",
     .message = "{place} keeps defining methods or classes, which defeats the caches of calls",
     .advice = "Define them once, at boot. Instead of extend or def on one object, give its class "
               "the method, or wrap it in an object of a class that has it."},
    {.id = "eval",
     IN_ALL(SLOW_EVAL),
     .limit = 0.45,
     .cost = "symbol=" IN_EVAL,
     .hides = "long-call|collecting|*compiling",
     .message = "{place} keeps evaluating strings, whose code never gets hot",
     .advice = "Evaluate the string once into a method or a lambda, and call that. Compile a "
               "template once, as with ERB#def_method."},
    {.id = "invalidations",
     .table = "invalidations",
     .where = "name=method_lookup|constant_state_bump|no_singleton_class",
     .measure = JITTOP_GROWTH,
     .limit = 1000,
     .window = 5,
     .cost = "state=compiler|interpreted|kernel",
     .min_share = 0.15,
     .blame = "symbol=" IN_CONSTANTS "|" IN_DEFINITIONS,
     .hides = INTERPRETING_RULES "|*compiling|setting-constants",
     .message = "{place} keeps invalidating compiled code: {value} blocks in {window}",
     .advice = "{name.help} Define methods and constants once, at boot, and keep what changes in "
               "variables."},
};

static const jittop_rule interpreting[] = {
    {.id = "not-compiled",
     IN_ALL(SLOW_REFUSED),
     .limit = 0.15,
     .cost = "state=interpreted",
     .hides = "side-exit|long-call",
     .message = "Hot code is not compiled: the JIT is out of code memory, or gave up on it",
     .advice = "Raise --yjit-mem-size (in MB; before Ruby 3.4 --yjit-exec-mem-size) or "
               "--zjit-mem-size. If one method has the time, split it into smaller, plainer ones."},
    {.id = "uncompilable",
     IN_ONE_METHOD(SLOW_OPCODE),
     .limit = 0.15,
     .hides = "exit-storm",
     .message = "{place} has an opcode that is never compiled ({opcode}), so the rest of "
                "{function} is interpreted",
     .advice = "{opcode.help}"},
    {.id = "failing-guard",
     .table = "exit_reasons",
     .where = "name=opt_plus_overflow|opt_mult_overflow|fixnum_add_overflow|fixnum_mult_overflow|"
              "guard_send_not_fixnums|guard_send_klass_megamorphic|?etivar_megamorphic",
     .measure = JITTOP_GROWTH,
     .limit = 50000,
     .window = 5,
     .blame = IN_OWN_INTERPRETED_CODE,
     .hides = "side-exit|exit-storm",
     .message = "{place} is interpreted after {value} exits from compiled code in {window}",
     .advice = "{name.help}"},
    {.id = "side-exit",
     IN_ONE_METHOD(SLOW_EXIT),
     .limit = 0.2,
     .hides = "exit-storm",
     .message = "{place} is interpreted, since {function} keeps leaving its compiled code",
     .advice = "In it or in a method that it calls, a value changes type, an Integer outgrows 62 "
               "bits, a constant changes, or threads switch. Keep these steady, or move the body "
               "of the loop into a method. In stats mode, the table exit_reasons has the cause."},
    {.id = "long-call",
     IN_ONE_METHOD(SLOW_FEW_CALLS),
     .limit = 0.25,
     .message = "{place} loops within one call of {function}, and Ruby compiles only at a call",
     .advice = "Move the body of the loop, or an inner loop, into a method or a block that is "
               "called many times."},
};

static const jittop_rule in_helpers[] = {
    {.id = "exceptions",
     IN_ALL(SLOW_EXCEPTIONS),
     .limit = 0.2,
     .cost = "symbol=" IN_EXCEPTIONS,
     .hides = "collecting|exit-storm",
     .message = "{place} raises exceptions all the time",
     .advice = "Each one records a backtrace and leaves compiled code. Where failing is usual, "
               "return nil or check first, as with Integer(text, exception: false)."},
    {.id = "building-regexps",
     IN_ALL(SLOW_REGEXPS),
     .limit = 0.4,
     .cost = "symbol=" IN_REGEXPS,
     .hides = "collecting",
     .message = "{place} compiles a regular expression again and again",
     .advice = "Build it once, and keep it in a constant, or in a Hash by its source."},
    {.id = "generic-calls",
     SAMPLES_OF(SLOW_CALLS),
     .by = "function file",
     .limit = 0.25,
     .cost = "symbol=" IN_GENERIC_CALLS,
     .message = "{place} makes calls that the JIT cannot specialise",
     .advice = "Let each call meet few classes, with none of one object's own. Call methods by "
               "name, not through send or method_missing, and without splats."},
    {.id = "generic-variables",
     SAMPLES_OF(SLOW_VARIABLES),
     .by = "function file",
     .limit = 0.25,
     .cost = "symbol=" IN_VARIABLES,
     .message = "{place} meets objects with too many layouts of instance variables",
     .advice = "Set every instance variable in initialize, in one order, also those that ||= "
               "fills later."},
    {.id = "collecting",
     IN_ALL(SLOW_COLLECTING),
     .cost = "state=gc",
     .limit = 0.5,
     .message = "The garbage collector is busy with what {place} allocates",
     .advice = "Make fewer objects there: reuse them, freeze string literals, and append with <<. "
               "For a large heap, raise RUBY_GC_HEAP_FREE_SLOTS so that collections are rarer."},
    {.id = "busy-compiling",
     .table = "jittop.cpu",
     .where = "state=compiler",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.3,
     .warm_up = 60,
     .hides = "endless-compiling",
     .message = "The JIT is still compiling, long after the start",
     .advice = "Look for methods that are made or redefined while the program runs, and make them "
               "once, at boot."},
};

void ruby_declare_rules(void)
{
    DECLARE_HELP(SLOW_PATHS, reasons);
    DECLARE_HELP(SLOW_PATHS, opcodes);
    DECLARE_HELP("exits", opcodes);
    DECLARE_RULES(whole_process);
    DECLARE_RULES(changing_program);
    DECLARE_RULES(interpreting);
    DECLARE_RULES(in_helpers);
}
