#include "tui/query/sort_names.h"

#include "tui/query/columns.h"

#include <ctype.h>
#include <string.h>

enum { NO_FIELD = -1 };

/* These count where a table has no column of the very name. The first row that it has, wins. */
static const struct {
    const char *names;
    int field;
} plain_names[] = {
    {" name key profile opcode exitingopcode counter phase process bucket command ", 0},
    {" size bytes value count amount total exits executions time nanoseconds share ofwall code ",
     FIELD_VALUE},
    {" average avg ", FIELD_AVERAGE},
    {" average avg averagerate avgrate ", FIELD_AVERAGE_RATE},
    {" rate exitrate growth now ", FIELD_RATE},
    {" recompilations ", FIELD_COMPANION},
};

static const char process_list_names[] = " pid vm cpu memory up state findings ";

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

static bool is_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " -_");
        b += strspn(b, " -_");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return *a == *b;
    }
}

static bool has_column(const struct table *table, int field)
{
    const struct column_description *column = table->description->columns;
    while (column->field && column->field != field)
        column++;
    return field < FIELD_VALUE || column->field;
}

static int field_named(const struct process *process, const struct table *table, const char *name)
{
    for (const struct column_description *column = table->description->columns; column->field;
         column++)
        for (int field = column->field; field <= column_last_field(table, column); field++)
            if (field != FIELD_BAR &&
                is_same_name(name, column_heading(process, table, column, field)))
                return field == FIELD_UNSCALED || field == FIELD_SHARE ? FIELD_VALUE : field;
    for (int i = 0; i < (int)table->label_count; i++)
        if (is_same_name(name, table->shape.labels[i].name))
            return i == table->line_label ? table->file_label : i;
    if (is_same_name(name, "place") && table->file_label != NO_LABEL)
        return table->file_label;
    if (is_same_name(name, table->description->row_heading))
        return 0;
    for (size_t i = 0; i < COUNT_OF(plain_names); i++)
        if (name_is_among(name, plain_names[i].names) && has_column(table, plain_names[i].field))
            return plain_names[i].field;
    return NO_FIELD;
}

bool sort_name_is_known(const struct process *process, const char *name)
{
    struct process *blank = process ? NULL : process_create(0);
    const struct process *asked = process ? process : blank;
    bool is_known = name_is_among(name, process_list_names);
    for (size_t i = 0; i < asked->tables.count; i++)
        is_known |= !table_has(asked->tables.items[i], TRAIT_RAW) &&
                    field_named(asked, asked->tables.items[i], name) != NO_FIELD;
    if (blank)
        process_destroy(blank);
    return is_known;
}

void query_sort_by_name(struct query *query, const struct process *process, const char *name)
{
    const struct table *table = process->tables.items[query->table];
    int field = name ? field_named(process, table, name) : NO_FIELD;
    if (field != NO_FIELD)
        query->sort = field == FIELD_VALUE ? description_leading_field(table->description) : field;
}
