#include "tui/model/rules/wording.h"

#include "tui/model/stacks.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_BLANK = 64 };

static const struct row *row_of(const struct subject *subject)
{
    return &subject->table->rows.items[subject->breach->row];
}

static char *value_blank(const struct subject *subject)
{
    return xstrdup(format_quantity(subject->breach->quantity, false).text);
}

static char *window_blank(const struct subject *subject)
{
    return xstrdup(format_duration(subject->breach->span).text);
}

static char *row_blank(const struct subject *subject)
{
    return xstrdup(subject->phrase ? subject->phrase : "all rows");
}

static char *place_blank(const struct subject *subject)
{
    const struct breach *breach = subject->breach;
    char room[PLACE_ROOM];
    const char *place = breach->place.file ? place_text(subject->process, breach->place, room)
                        : breach->function ? breach->function
                                           : "the program";
    return breach->library
               ? xasprintf("%s (through %s)", place,
                           stack_function(subject->process, breach->library)->short_name)
               : xstrdup(place);
}

static char *times_blank(const struct subject *subject)
{
    double times = subject->breach->amount;
    return times < 1.5 ? xstrdup("once") : xasprintf("%.0f times", times);
}

/* How many threads waited, on average. */
static char *threads_blank(const struct subject *subject)
{
    double threads = subject->breach->amount / (double)larger(subject->breach->span, 1);
    return threads < 1.5 ? xstrdup("1 thread") : xasprintf("%.0f threads", threads);
}

static char *held_blank(const struct subject *subject)
{
    char room[PLACE_ROOM];
    size_t label = (size_t)table_label(subject->table, "holder");
    uint32_t holder = stack_blamed(subject->process, row_stack(row_of(subject), label));
    return holder ? xasprintf(", held at %s", stack_text(subject->process, holder, room))
                  : xstrdup("");
}

static char *callee_blank(const struct subject *subject)
{
    const struct table *table = subject->table;
    uint32_t callee = table->stack_labels
                          ? stack_callee(subject->process,
                                         row_main_stack(subject->process, table, row_of(subject)))
                          : 0;
    return callee && stack_function(subject->process, callee)->kind != FUNCTION_STATE
               ? callee_phrase(subject->process, callee)
               : xstrdup("a call");
}

static char *label_blank(const struct subject *subject, int label, bool wants_help)
{
    const struct process *process = subject->process;
    const struct table *table = subject->table;
    const struct row *row = row_of(subject);
    const char *text = row_label(process, row, (size_t)label);
    char room[PLACE_ROOM];
    if (table->stack_labels & LABEL(label)) {
        uint32_t line = stack_blamed(process, row_stack(row, (size_t)label));
        return xstrdup(line ? stack_text(process, line, room) : "an unknown place");
    }
    if (!text)
        return xstrdup("(unknown)");
    if (label == table->file_label)
        return xstrdup(place_text(process, (struct place){text, 0}, room));
    const char *help = wants_help ? table_help(process, table, row->labels[label]) : NULL;
    return xstrdup(help ? help : text);
}

static char *cell_blank(const struct subject *subject, size_t value)
{
    const struct process *process = subject->process;
    const struct cell *cell = row_cell(process, subject->table, row_of(subject), value);
    enum unit unit = table_unit(process, subject->table, value);
    if (!cell)
        return xstrdup("(unknown)");
    if (value > 0 && value == subject->table->description->clock_value)
        return xstrdup(format_clock(time_between(process->started, cell->value)).text);
    if (unit == UNIT_NANOSECONDS && cell_shown(cell) >= 0)
        return xstrdup(format_duration((uint64_t)cell_shown(cell)).text);
    return xstrdup(format_quantity(quantity_whole(cell_shown(cell), unit), false).text);
}

/* The allocated text that stands for {name}, or NULL if that is no blank. */
static char *blank(const struct subject *subject, char *name)
{
    static const struct {
        const char *name;
        char *(*fill)(const struct subject *subject);
        bool yields; /* to a label of the same name */
    } blanks[] = {
        {"value", value_blank, false}, {"window", window_blank, false},
        {"row", row_blank, false},     {"place", place_blank, false},
        {"times", times_blank, true},  {"threads", threads_blank, true},
        {"held", held_blank, true},    {"callee", callee_blank, true},
    };
    const struct table *table = subject->table;
    char *dot = strrchr(name, '.');
    bool wants_help = dot && strcmp(dot, ".help") == 0;
    if (wants_help)
        *dot = '\0';
    int label = table_label(table, name);
    for (size_t i = 0; !wants_help && i < COUNT_OF(blanks); i++)
        if (strcmp(name, blanks[i].name) == 0 && (label == NO_LABEL || !blanks[i].yields))
            return blanks[i].fill(subject);
    for (size_t i = 0; label == NO_LABEL && i < table->value_count; i++)
        if (strcmp(name, table->shape.values[i].name) == 0)
            return cell_blank(subject, i);
    return label == NO_LABEL ? NULL : label_blank(subject, label, wants_help);
}

char *fill_in(const char *template, const struct subject *subject)
{
    char *filled = NULL, name[LONGEST_BLANK];
    size_t size;
    FILE *out = must(open_memstream(&filled, &size));
    for (const char *at = template; *at && ftell(out) < 4L * TEXT_ROOM;) {
        const char *end = *at == '{' ? memchr(at, '}', strnlen(at, sizeof name)) : NULL;
        char *text = NULL;
        if (end) {
            snprintf(name, sizeof name, "%.*s", (int)(end - at - 1), at + 1);
            text = blank(subject, name);
        }
        if (text)
            fputs(text, out);
        else
            fputc(*at, out);
        at = text ? end + 1 : at + 1;
        free(text);
    }
    fclose(out);
    return must(filled);
}
