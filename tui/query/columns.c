#include "tui/query/columns.h"

#include "tui/query/order.h"

#include <string.h>

#define ANY_TABLE UINT32_MAX

/* What the first label and the value are called. */
static const struct headings {
    const char *label, *value;
} headings[BUILTINS] = {
    [TABLE_COUNTERS] = {"counter", "value"},
    [TABLE_CODE] = {"profile", "size"},
    [TABLE_EXITS] = {"exiting opcode", "exits"},
    [TABLE_OPCODES] = {"opcode", "executions"},
    [TABLE_TIMERS] = {"phase", "time"},
    [TABLE_PROCESS] = {"process", "value"},
    [TABLE_RECOMPILATIONS] = {"function", "recompilations"},
    [TABLE_OVERFLOW] = {"other tables", "count"},
    [TABLE_CPU] = {"state", "time"},
    [TABLE_THREADS] = {"thread", "time"},
};

/* A site has many labels. These are the priorities by which a narrow screen drops them. */
static const int site_priorities[COLUMN_LIMIT] = {
    [EXIT_OPCODE] = 1,   [EXIT_REASON] = 2,   [EXIT_ORIGIN] = 0,
    [EXIT_FUNCTION] = 6, [EXIT_TIER] = 7,     [EXIT_BYTECODE] = 5,
    [EXIT_ID] = 8,       [EXIT_ADDRESS] = 10, [EXIT_WATCHPOINT] = 11,
};

/* The first row that fits a name and a table counts. */
static const struct {
    const char *names;
    uint32_t table;
    int field;
} sort_names[] = {
    {" name key profile opcode exitingopcode counter phase process bucket command ", ANY_TABLE, 0},
    {" count ", TABLE_CODE, FIELD_COUNT},
    {" average avg ", TABLE_CODE, FIELD_AVERAGE_SIZE},
    {" live ", TABLE_CODE, FIELD_LIVE},
    {" size bytes value count amount total exits executions time nanoseconds share ofwall code ",
     ANY_TABLE, FIELD_VALUE},
    {" average avg averagerate avgrate ", ANY_TABLE, FIELD_AVERAGE_RATE},
    {" rate exitrate growth now ", ANY_TABLE, FIELD_RATE},
    {" kind ", TABLE_COUNTERS, FIELD_KIND},
    {" sites ", TABLE_EXITS, FIELD_SITES},
    {" recompiled recompilations ", TABLE_EXITS, FIELD_RECOMPILED},
    {" reason ", TABLE_EXITS, EXIT_REASON},
    {" origin ", TABLE_EXITS, EXIT_ORIGIN},
    {" function ", TABLE_EXITS, EXIT_FUNCTION},
    {" tier ", TABLE_EXITS, EXIT_TIER},
    {" bytecode ", TABLE_EXITS, EXIT_BYTECODE},
    {" id ", TABLE_EXITS, EXIT_ID},
    {" address ", TABLE_EXITS, EXIT_ADDRESS},
    {" watchpoint ", TABLE_EXITS, EXIT_WATCHPOINT},
    {" pid vm cpu memory up state findings ", NONE - 1, 0}, /* of the process list */
};

bool name_is_among(const char *name, const char *names)
{
    char word[32] = " ";
    size_t length = 1;
    for (; *name && length + 2 < sizeof word; name++)
        if (!strchr(" -_", *name))
            word[length++] = *name;
    word[length] = ' ';
    return strcasestr(names, word) != NULL;
}

bool column_name_is_known(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sort_names); i++)
        if (name_is_among(name, sort_names[i].names))
            return true;
    return false;
}

void query_sort_by_name(struct query *query, const struct table *table, const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(sort_names); i++) {
        if ((sort_names[i].table == ANY_TABLE || sort_names[i].table == table->index) &&
            name_is_among(name, sort_names[i].names)) {
            query->sort = sort_names[i].field;
            return;
        }
    }
}

static const char *label_text(const struct result_grid *view, const struct line *line, int label,
                              char room[CELL_ROOM])
{
    const struct result *result = view->result;
    const struct row *row = line_row(result, line);
    if (line == &result->total)
        return label != view->total_field ? ""
               : result->query.filter     ? "Total of matches"
                                          : "Total";
    const char *text = texts_get(&result->process->texts, line_label_id(result, line, label));
    if (!text)
        return row ? "-" : "(not given)";
    if (result->table->labels[label].type == LABEL_FLAG)
        return strcmp(text, "true") == 0 ? "yes" : "no";
    if (row && row->within) {
        snprintf(room, CELL_ROOM, "%s (in %s)", text,
                 texts_get(&result->process->texts, row->within));
        return room;
    }
    return text;
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct result_grid *view = grid->data;
    const struct line *line = result_line(view->result, position);
    const struct row *row = line_row(view->result, line);
    if (field < FIELD_VALUE)
        return label_text(view, line, field, room);
    if (field == FIELD_KIND)
        return row ? kind_names[row->kind] : "";
    return cell_of_quantity(room, line_quantity(view->result, line, field), view->is_exact);
}

static void add_labels(struct grid *grid, const struct result *result)
{
    const struct table *table = result->table;
    const struct query *query = &result->query;
    bool are_sites = table->index == TABLE_EXITS && query->group == NO_LABEL;
    for (int i = 0; i < (int)table->label_count; i++) {
        bool is_shown = query->group == NO_LABEL ? table->is_label_used[i] && i != query->scope
                                                 : i == query->group;
        const char *title = table->labels[i].name;
        if (i == 0 && !are_sites)
            title = table->index < BUILTINS ? headings[table->index].label : table->name;
        int priority = are_sites && i < COLUMN_LIMIT ? site_priorities[i] : 0;
        /* Without an origin, the function is what says where. */
        if (are_sites && i == EXIT_FUNCTION && !table->is_label_used[EXIT_ORIGIN])
            priority = 0;
        if (are_sites && i == EXIT_BYTECODE && query->scope == EXIT_FUNCTION)
            priority = 0;
        if (!is_shown)
            continue;
        struct column *column = grid_add(
            grid, title, table->labels[i].type == LABEL_NUMBER && i > 0 ? LOOK_NUMBER : LOOK_TEXT,
            i, priority);
        if (are_sites && priority == 0)
            column->readable = 28;
    }
    if (grid->column_count == 0)
        grid_add(grid,
                 table->index < BUILTINS && !are_sites ? headings[table->index].label
                                                       : table->labels[0].name,
                 LOOK_TEXT, 0, 0);
    /* A line needs a name, however narrow the screen is. */
    if (!are_sites || !table->is_label_used[EXIT_ORIGIN] || query->scope == EXIT_ORIGIN)
        grid->columns[0].priority = 0;
}

static void add_number(struct grid *grid, const char *title, int field, int priority)
{
    grid_add(grid, title, LOOK_NUMBER, field, priority)->is_echo =
        field == FIELD_BYTES || field == FIELD_SHARE;
}

static void add_share(struct grid *grid, const char *title, int priority)
{
    add_number(grid, title, FIELD_SHARE, priority);
    grid_add(grid, "", LOOK_BAR, FIELD_BAR, 13);
}

static void add_code_columns(struct grid *grid, const struct result *result, unsigned choice)
{
    if (choice & WITH_DETAILS)
        add_number(grid, "bytes", FIELD_BYTES, 9);
    add_number(grid, "size", FIELD_VALUE, 0);
    bool has_counts = false;
    for (size_t i = 0; i < result->table->row_count && !has_counts; i++)
        has_counts =
            result->table->rows.items[i].width > 1 && !result->table->rows.items[i].is_overflow;
    if (has_counts) {
        add_number(grid, "count", FIELD_COUNT, 2);
        add_number(grid, "avg", FIELD_AVERAGE_SIZE, 4);
    }
    if (result->table->value_count > CODE_LIVE && !result->table->is_value_absent[CODE_LIVE])
        add_number(grid, "live", FIELD_LIVE, 5);
    add_share(grid, "share", 6);
    if (choice & WITH_RATES)
        add_number(grid, "growth", FIELD_RATE, 3);
}

static void add_value_columns(struct grid *grid, const struct result *result, unsigned choice)
{
    const struct table *table = result->table;
    bool is_timers = table->index == TABLE_TIMERS, is_exits = table->index == TABLE_EXITS;
    const char *title = table_unit(result->process, table) == UNIT_COUNT ? "count" : "amount";
    add_number(grid, table->index < BUILTINS ? headings[table->index].value : title, FIELD_VALUE,
               0);
    if (choice & WITH_RATES)
        add_number(grid, is_timers ? "now" : "rate", FIELD_RATE, 3);
    bool is_crowded = is_exits && result->query.group == NO_LABEL && (choice & WITH_RATES);
    if ((choice & WITH_DETAILS) && !is_timers && !is_crowded &&
        table->values[0].kind == KIND_COUNTER)
        add_number(grid, "avg rate", FIELD_AVERAGE_RATE, is_exits ? 14 : 7);
    if (table_adds_up(table))
        add_share(grid, is_timers ? "of wall" : "share", 4);
    if (is_exits && result->query.group != NO_LABEL && (choice & WITH_DETAILS))
        add_number(grid, "sites", FIELD_SITES, 8);
    if (is_exits && result->query.group == EXIT_FUNCTION &&
        !table_is_empty(result->process, result->process->tables.items[TABLE_RECOMPILATIONS]))
        add_number(grid, "recompiled", FIELD_RECOMPILED, 2);
    if (table->index == TABLE_COUNTERS && (choice & WITH_DETAILS))
        grid_add(grid, "kind", LOOK_TEXT, FIELD_KIND, 13);
}

void columns_choose(struct result_grid *view, const struct result *result, unsigned choice)
{
    struct grid *grid = &view->grid;
    view->result = result;
    grid->column_count = 0;
    grid->line_count = result->lines.count;
    grid->has_total = table_adds_up(result->table) && result->lines.count > 0;
    grid->sorted = result->query.sort;
    grid->is_descending = query_is_descending(&result->query);
    grid->text = cell_text;
    grid->data = view;

    add_labels(grid, result);
    view->total_field = grid->columns[0].field;
    if (result->table->index == TABLE_CODE)
        add_code_columns(grid, result, choice);
    else
        add_value_columns(grid, result, choice);
    if (choice & WITH_RATES)
        grid_add(grid, "", LOOK_TREND, FIELD_TREND, 12);
}
