/* Opens each kind of view. The result is allocated. */
#ifndef TUI_VIEWS_H
#define TUI_VIEWS_H

#include "tui/screen/views/view.h"
#include "tui/screen/widgets/pane.h"

struct view *overview_open(void);

/* Part of another table, for a view to show while its own table is empty. */
struct stand_in {
    enum builtin table;
    int group;        /* the label to group by, which that table must use */
    int label;        /* only the rows that have, in this label... */
    const char *text; /* ...this text */
    const char *caption;
};

/* One table, by its index. The stand-in may be NULL. */
struct view *table_open(uint32_t table, const struct stand_in *stand_in);

/* What a query selects from a table of the scene's process. */
struct view *table_open_query(const struct scene *scene, struct query query);

/* What Enter opens on a pane's selected line: a group's rows, or a row. NULL if there is none. */
struct view *table_drill(const struct pane *pane, const struct scene *scene);

/* Each table that has no tab of its own, one at a time. */
struct view *other_tables_open(void);

/* One row, with all its labels and its history. */
struct view *detail_open(uint32_t table, uint32_t row);

/* A source file at a line, with what the tables say of each line. The place may lack its file. */
struct view *source_open(const struct scene *scene, struct place place);

struct view *cpu_open(void);
struct view *flame_open(void);
struct view *threads_open(void);

/* A function of the scene's process, by its number, with its callers and callees. */
struct view *function_open(uint32_t function, struct time_choice time);

/* The compiled code of what was selected. */
struct view *code_open(struct selection selection);

/* The present stacks of the threads whose name is this text. */
struct view *dump_open(uint32_t name);

struct view *findings_open(void);
struct view *processes_open(void);
struct view *output_open(void);
struct view *help_open(void);

#endif
