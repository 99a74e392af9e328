#include "tui/query/stacks/grounds.h"

#include <math.h>
#include <stdlib.h>

static const struct rule *rule_of(const struct process *process, const struct finding *finding)
{
    return &process->findings.rules.items[finding->rule];
}

/* Texts of one process are equal only if their addresses are. */
static bool is_at(const struct finding *finding, const char *function, struct place place)
{
    return finding->file ? place.file == finding->file && place.line == finding->line
                         : function && function == finding->function;
}

/* How near a row of evidence is to a finding: at its line, in its function or the library function
 * below it, or elsewhere. */
enum nearness { AT_LINE, IN_FUNCTION, ELSEWHERE };

static enum nearness nearness_of(const struct process *process, const struct finding *finding,
                                 uint32_t stack, const struct row *row)
{
    const char *function = row_label(process, row, EVIDENCE_FUNCTION);
    struct place place = row_place(process, process->profile[PROFILE_EVIDENCE], row);
    if (is_at(finding, function, place) || (!function && !place.file))
        return AT_LINE;
    const struct function *below = stack_function(process, stack);
    return (function == finding->function && place.file == finding->file) ||
                   (function == below->name && place.file == below->file)
               ? IN_FUNCTION
               : ELSEWHERE;
}

/* A sentence on another line says which. One that has been given already is left out. */
static void add_sentence(struct grounds *grounds, const struct process *process,
                         const struct row *row, enum nearness nearness)
{
    char room[PLACE_ROOM];
    const char *text = row_label(process, row, EVIDENCE_TEXT);
    struct place place = row_place(process, process->profile[PROFILE_EVIDENCE], row);
    for (size_t i = 0; text && i < grounds->evidence_count; i++)
        text = strstr(grounds->evidence[i], text) ? NULL : text;
    if (!text || grounds->evidence_count == MOST_EVIDENCE)
        return;
    place_text(process, place, room);
    grounds->evidence[grounds->evidence_count++] =
        nearness == AT_LINE || !*room || strstr(text, room) ? xstrdup(text)
                                                            : xasprintf("%s: %s", room, text);
}

/* What no longer holds is better than nothing, since it held when the finding was made. */
static void gather_evidence(struct grounds *grounds, const struct process *process,
                            const struct finding *finding)
{
    const struct table *table = process->profile[PROFILE_EVIDENCE];
    const struct rule *rule = rule_of(process, finding);
    uint32_t cause = texts_find(&process->texts, rule->id);
    enum nearness furthest = rule->is_total ? ELSEWHERE : IN_FUNCTION;
    for (int pass = 0; table && cause && pass < 2 && grounds->evidence_count == 0; pass++) {
        for (enum nearness nearness = 0; nearness <= furthest; nearness++) {
            for (size_t i = 0; i < table->row_count; i++) {
                const struct row *row = &table->rows.items[i];
                if (row_label_id(row, EVIDENCE_CAUSE) == cause && row_exists(process, table, row) &&
                    (pass > 0 || row_amount(process, table, row) > 0) &&
                    nearness_of(process, finding, grounds->stack, row) == nearness)
                    add_sentence(grounds, process, row, nearness);
            }
        }
    }
}

/* The stacks of a table that run at the finding's line, or with `is_exact` false in its function.
 * A reset changes nothing about a finding, so all their time counts. */
static weighted_stacks stacks_at(const struct process *process, const struct finding *finding,
                                 const struct table *table, bool is_exact)
{
    const struct rule *rule = rule_of(process, finding);
    bool is_cpu = table == process->profile[PROFILE_STACKS];
    uint32_t cause = is_cpu && rule_is_cause(rule) ? texts_find(&process->texts, rule->id) : 0;
    weighted_stacks list = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        if ((cause && row_label_id(row, STACKS_CAUSE) != cause) || !row_exists(process, table, row))
            continue;
        uint32_t stack = row_main_stack(process, table, row);
        uint32_t line =
            is_cpu && !cause ? stack_get(process, stack)->code : stack_blamed(process, stack);
        const struct function *function = stack_function(process, line);
        const struct cell *cell = row_cell(process, table, row, table->description->telling_value);
        bool is_wanted =
            is_exact ? is_at(finding, function->name, stack_place(process, line))
                     : function->name == finding->function && function->file == finding->file;
        if (line && cell && is_wanted)
            PUSH(list) = (struct weighted_stack){cause ? stack_get(process, stack)->code : line,
                                                 (double)cell_lifetime(cell)};
    }
    return list;
}

static void follow_callers(struct grounds *grounds, const struct process *process,
                           const struct finding *finding)
{
    const struct table *own = process->tables.items[finding->table],
                       *table = own->stack_labels ? own : process->profile[PROFILE_STACKS];
    for (int pass = 0; table && pass < 2 && !grounds->stack; pass++) {
        weighted_stacks list = stacks_at(process, finding, table, pass == 0);
        grounds->stack = heaviest_by(process, &list, SAME_LINE).stack;
        for (size_t i = 0; rule_is_cause(rule_of(process, finding)) && i < list.count; i++)
            list.items[i].stack = stack_blamed(process, list.items[i].stack);
        grounds->via = via_of(process, &list);
        free(list.items);
    }
}

/* Compares the finding's share with that of its line as a hot spot, or without stacks as a row. */
static char *coverage_of(const struct process *process, const struct finding *finding)
{
    const double least_difference = 0.03;
    const struct table *cpu = process->profile[PROFILE_STACKS] ? process->profile[PROFILE_STACKS]
                                                               : process->tables.items[TABLE_CPU];
    double time = 0, all = 0;
    for (size_t i = 0; finding->line && !isnan(finding->share) && i < cpu->row_count; i++) {
        const struct row *row = &cpu->rows.items[i];
        double amount = row_amount(process, cpu, row);
        bool is_there =
            is_at(finding, NULL, row_place(process, cpu, row)) ||
            is_at(finding, NULL, stack_place(process, stack_get(process, row_stack(row, 0))->code));
        all += amount;
        time += is_there ? amount : 0;
    }
    if (!(fabs(time / all - finding->share) >= least_difference))
        return NULL;
    uint64_t shown = time_between(table_since(process, cpu), cpu->time),
             window = rule_of(process, finding)->window;
    char room[PLACE_ROOM];
    place_text(process, (struct place){finding->file, finding->line}, room);
    if (shown <= window + window / 20 && !process->is_marked)
        return xasprintf("%.0f%% is this trouble %s; %s has %.0f%% in all.", 100 * finding->share,
                         finding->ended ? "at its worst" : "on all its lines", room,
                         100 * time / all);
    return xasprintf("%.0f%% is this trouble in %s %s; %s has %.0f%% of all %s.",
                     100 * finding->share, finding->ended ? "its worst" : "the last",
                     format_duration(window).text, room, 100 * time / all,
                     format_duration(shown).text);
}

static bool is_only_near(const struct process *process, const struct finding *finding,
                         uint32_t stack)
{
    uint32_t line =
        is_at(finding, NULL, stack_place(process, stack)) ? stack : stack_blamed(process, stack);
    return finding->line && is_at(finding, NULL, stack_place(process, line)) &&
           stack_frame(process, line)->is_near;
}

struct grounds grounds_of(const struct process *process, const struct finding *finding)
{
    struct grounds grounds = {.coverage = coverage_of(process, finding)};
    follow_callers(&grounds, process, finding);
    gather_evidence(&grounds, process, finding);
    if (grounds.evidence_count < MOST_EVIDENCE && is_only_near(process, finding, grounds.stack))
        grounds.evidence[grounds.evidence_count++] =
            xstrdup("This line is only the nearest one that the VM has recorded.");
    return grounds;
}

void grounds_free(struct grounds *grounds)
{
    for (size_t i = 0; i < grounds->evidence_count; i++)
        free(grounds->evidence[i]);
    free(grounds->coverage);
}
