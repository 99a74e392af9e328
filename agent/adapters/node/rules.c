#include "agent/adapters/node/rules.h"
void node_add_rules(void)
{
}
