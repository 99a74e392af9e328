#include "declare.h"

void declare_help(const char *table, const struct help *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jittop_describe(table, rows[i].name, JITTOP_COUNT, rows[i].text);
}

void declare_rules(const jittop_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jittop_add_rule(&rules[i]);
}
