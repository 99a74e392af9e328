#include "rules.h"

#include "agent/adapters/common/declare.h"

#include <string.h>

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

static const jittop_rule rules[] = {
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
    {.id = "invalidations",
     .table = "invalidations",
     .where = "name=method_lookup|constant_state_bump|no_singleton_class",
     .measure = JITTOP_GROWTH,
     .limit = 1000,
     .window = 5,
     .cost = "state=compiler|interpreted|kernel & "
             "cause!=changing-constant|defining-methods|open-struct",
     .min_share = 0.15,
     .blame = "symbol=" IN_CONSTANTS "|" IN_DEFINITIONS,
     .hides = INTERPRETING_RULES "|*compiling",
     .message = "{place} keeps invalidating compiled code: {value} blocks in {window}",
     .advice = "{name.help} Define methods and constants once, at boot, and keep what changes in "
               "variables."},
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
};

void ruby_declare_rules(void)
{
    DECLARE_HELP("exits", opcodes);
    DECLARE_RULES(rules);
}

const char *ruby_opcode_help(const char *opcode)
{
    for (size_t i = 0; i < LENGTH(opcodes); i++) {
        if (strcmp(opcodes[i].name, opcode) == 0)
            return opcodes[i].text;
    }
    return NULL;
}
