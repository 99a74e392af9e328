#include "tui/model/ownership.h"

#include <stdlib.h>
#include <string.h>

/* The table's time starts over with that of its new source, and so does its history. */
static void hand_over(struct process *process, struct table *table, enum source_kind kind)
{
    const struct source *source = &process->transport.sources[kind];
    table->source = kind;
    table->taken = table->span = table->widest = table->used_labels = 0;
    table->time = source->taken;
    table->first_time = source->first_time;
    table->marked_time =
        process->resets.count ? process->resets.items[process->resets.count - 1] : 0;
    table->counts_from_attaching = kind == SOURCE_PROBE;
    table->has_levels = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct row *row = &table->rows.items[i];
        row->growth = row->pending = 0;
        row->is_pending = false;
    }
    table->pending_rows.count = table->grown_rows.count = 0;
    history_free(&table->history);
    table->history = (struct history){0};
}

void table_claim(struct process *process, struct table *table, enum source_kind source)
{
    if (table->is_claimed && table->source <= source)
        return;
    if (table->source != source || !table->time)
        hand_over(process, table, source);
    table->is_claimed = true;
}

static bool has_completed(const struct process *process, enum source_kind kind, uint32_t name)
{
    return map_get(&process->transport.completed, name,
                   (uint32_t)process->transport.sources[kind].stream) != NONE;
}

static void settle_table(struct process *process, struct table *table)
{
    uint32_t name = texts_find(&process->texts, table->shape.name);
    for (enum source_kind kind = 0; kind < SOURCES; kind++)
        if (has_completed(process, kind, name))
            table_claim(process, table, kind);
    enum source_kind main_source = process_main_source(process);
    if (!table->is_claimed && (table->source != main_source || !table->time))
        hand_over(process, table, main_source);
    table->is_complete = has_completed(process, table->source, name);
    table->is_lower_bound =
        map_get(&process->transport.undercounted, name,
                (uint32_t)process->transport.sources[table->source].stream) != NONE;
}

static void apply_flags(const struct declared_table *declared)
{
    struct table *table = declared->table;
    table->overflowed = declared->overflowed;
    table->taken = declared->taken;
    table->unknown_labels = ~(LABEL(declared->label_count) - 1);
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        table->is_value_absent[i] = i >= declared->value_count || declared->is_value_absent[i];
}

static struct note *find_note(const struct process *process, enum source_kind source,
                              const char *table)
{
    for (size_t i = 0; i < process->remarks.notes.count; i++) {
        struct note *note = &process->remarks.notes.items[i];
        if (note->source == source &&
            (table && note->table ? strcmp(note->table, table) == 0 : note->table == table))
            return note;
    }
    return NULL;
}

/* Of a table that neither source knows, the agent's note is shown if there is one. */
static bool is_shown(const struct process *process, const struct note *note)
{
    const struct table *table = note->table ? process_table(process, note->table) : NULL;
    if (table && table->is_claimed)
        return table->source == note->source;
    const struct note *agents = note->source == SOURCE_PROBE && note->table
                                    ? find_note(process, SOURCE_AGENT, note->table)
                                    : NULL;
    return !agents || !agents->said;
}

static void settle_notes(struct process *process)
{
    bool has_both = process->transport.sources[SOURCE_AGENT].stream &&
                    process->transport.sources[SOURCE_PROBE].stream;
    for (size_t i = 0; i < process->remarks.notes.count; i++) {
        struct note *note = &process->remarks.notes.items[i];
        note->text = !has_both || is_shown(process, note) ? note->said : NULL;
    }
}

void process_settle_owners(struct process *process)
{
    for (size_t i = 0; i < process->tables.count; i++)
        settle_table(process, process->tables.items[i]);
    for (enum source_kind kind = 0; kind < SOURCES; kind++) {
        const struct source *source = &process->transport.sources[kind];
        for (size_t i = 0; i < source->tables.count; i++)
            if (source->tables.items[i].table && source->tables.items[i].table->source == kind)
                apply_flags(&source->tables.items[i]);
    }
    settle_notes(process);
}

void process_set_note(struct process *process, enum source_kind source, const char *table,
                      char *text)
{
    enum { MOST_NOTES = 2 * TABLE_LIMIT };
    struct note *note = find_note(process, source, table);
    if (!note && process->remarks.notes.count == MOST_NOTES) {
        free(text);
        return;
    }
    if (!note)
        *(note = &PUSH(process->remarks.notes)) = (struct note){.table = table, .source = source};
    replace_text(&note->said, text);
    note->text = is_shown(process, note) ? text : NULL;
}

static void forget_owner(struct table *table)
{
    table->is_claimed = table->overflowed = false;
    table->time = 0;
}

void process_retire_probe(struct process *process)
{
    struct source *probe = &process->transport.sources[SOURCE_PROBE];
    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        for (size_t row = 0; row < table->rows.count; row++)
            if (table->rows.items[row].source == SOURCE_PROBE)
                table->rows.items[row].source = SOURCES;
        if (table->source == SOURCE_PROBE)
            forget_owner(table);
    }
    for (size_t i = 0; i < process->remarks.notes.count; i++)
        if (process->remarks.notes.items[i].source == SOURCE_PROBE)
            process_set_note(process, SOURCE_PROBE, process->remarks.notes.items[i].table, NULL);
    if (process_main_source(process) == SOURCE_PROBE)
        process->state = STATE_LIVE;
    source_free(probe);
}
