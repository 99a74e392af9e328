#include "cells.h"

#include "agent/adapters/common/path.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 1024 };

static const char METHODS[] = "iseq_calls";

static void name_row(const struct key_pattern *fit, const char *key, char *name)
{
    size_t head = fit->shorten ? strcspn(fit->pattern, "*") : 0;
    size_t tail = fit->as == AS_TIMER ? strlen("_time_ns") : 0;
    const char *whole = fit->name ? fit->name : key;
    snprintf(name, LONGEST_NAME, "%.*s", (int)(strlen(whole) - head - tail), whole + head);
}

static const struct key_pattern *first_fit(const struct key_pattern *patterns,
                                           const struct ruby_facts *ruby, const char *key,
                                           char *name)
{
    for (const struct key_pattern *fit = patterns; fit->pattern; fit++) {
        if ((fit->until && ruby->release > fit->until) || fnmatch(fit->pattern, key, 0) != 0)
            continue;
        name_row(fit, key, name);
        if (fit->as != AS_OPCODE_EXIT || ruby->is_opcode(ruby->opcodes, name))
            return fit;
    }
    return NULL;
}

static bool is_in_a_ratio(const struct jit *jit, const char *key)
{
    for (const struct ratio *ratio = jit->ratios; ratio->name; ratio++) {
        if (strcmp(key, ratio->numerator) == 0 || strcmp(key, ratio->denominator) == 0)
            return true;
    }
    return false;
}

static uint64_t *exit_cell(const char *opcode, const char *reason)
{
    jittop_exit_site site = {.opcode = opcode, .reason = reason};
    return jittop_exit_counter(&site);
}

const char *ruby_whole_path(char *buffer, size_t size, const char *folder, const char *path)
{
    static const char hidden[] = "<internal:/";
    if (strncmp(path, hidden, strlen(hidden)) == 0) {
        const char *file = path + strlen(hidden) - 1;
        snprintf(buffer, size, "%.*s", (int)strcspn(file, ">"), file);
        return buffer;
    }
    return strchr("-(<", path[0]) ? path : path_absolute(buffer, size, folder, path);
}

/* Ruby names a method "label@file:line". */
static uint64_t *method_cell(const char *folder, const char *name, bool is_ranked)
{
    jittop_table methods = {.name = METHODS,
                            .labels = {"name", "function", "file", "line"},
                            .values = {{.name = "count", .flags = is_ranked ? JITTOP_RANKING : 0}}};
    jittop_add_table(&methods);

    char function[LONGEST_NAME], path[PATH_MAX];
    snprintf(function, sizeof function, "%s", name);
    char *file = strchr(function, '@'), *line = strrchr(function, ':');
    if (!file || !line || line < file)
        return jittop_cell(METHODS, "count", &name, 1);
    file += file[1] == '@'; /* as in the method -@ */
    *file++ = *line++ = '\0';
    const char *labels[] = {name, function, ruby_whole_path(path, sizeof path, folder, file), line};
    return jittop_cell(METHODS, "count", labels, 4);
}

static uint64_t *tally_cell(const struct ruby_facts *ruby, const char *table, const char *name,
                            bool is_ranked)
{
    if (strcmp(table, METHODS) == 0)
        return method_cell(ruby->folder, name, is_ranked);
    return is_ranked ? jittop_ranking(table, name) : jittop_tally(table, name);
}

static struct cells cells_as(const struct ruby_facts *ruby, const struct key_pattern *fit,
                             const char *name)
{
    switch (fit->as) {
    case AS_COUNTER:
    case AS_NANOSECONDS:
        return (struct cells){{jittop_counter(name)}, 1, false};
    case AS_GAUGE:
    case AS_BYTES:
        return (struct cells){{jittop_gauge(name)}, 1, true};
    case AS_PEAK:
        return (struct cells){{jittop_peak(name)}, 1, true};
    case AS_CODE:
        return (struct cells){{jittop_code_gauge(name)}, 1, true};
    case AS_TIMER:
        return (struct cells){{jittop_timer(name, fit->place)}, 1, false};
    case AS_TALLY:
        return (struct cells){{tally_cell(ruby, fit->place, name, false)}, 1, false};
    case AS_OPCODE_EXIT:
        return (struct cells){{exit_cell(name, fit->place)}, 1, false};
    case AS_REASON_EXIT:
        return (struct cells){{exit_cell(NULL, name), jittop_tally(fit->place, name)}, 2, false};
    default:
        return (struct cells){0};
    }
}

struct cells ruby_cells_for(const struct ruby_facts *ruby, const char *group, const char *key,
                            bool has_occurred)
{
    if (group)
        return (struct cells){{tally_cell(ruby, group, key, true)}, 1, true};

    char name[LONGEST_NAME];
    const struct key_pattern *fit = first_fit(ruby->jit->patterns, ruby, key, name);
    if (!fit)
        fit = first_fit(ruby_any_jit.patterns, ruby, key, name);
    bool is_operand = is_in_a_ratio(ruby->jit, key);
    if (!fit || (fit->as >= AS_TALLY && !has_occurred && !is_operand))
        return (struct cells){0};

    struct cells cells = cells_as(ruby, fit, name);
    if (fit->as != AS_COUNTER && is_operand)
        cells.items[cells.count++] = jittop_counter(key);
    if (fit->as == AS_BYTES || fit->as == AS_NANOSECONDS) {
        jittop_describe("counters", name, fit->as == AS_BYTES ? JITTOP_BYTES : JITTOP_NANOSECONDS,
                        NULL);
    }
    return cells;
}
