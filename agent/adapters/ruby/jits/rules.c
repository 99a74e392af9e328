/* Of the findings in one function only the first rule's is shown, so causes precede symptoms. */
#include "rules.h"

#include "agent/adapters/common/declare.h"

static const jittop_rule rules[] = {
    {.id = "tracepoint",
     .table = "counters",
     .row = "traced_event_kinds",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .message = "A TracePoint has ruined compiled code (kinds of event traced: {value})",
     .advice = "Disabling it does not bring the code back. Remove the TracePoint, debugger or "
               "coverage tool, or pass target: to TracePoint#enable, and restart."},
};

void ruby_declare_rules(void)
{
    DECLARE_RULES(rules);
}
