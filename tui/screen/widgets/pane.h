/* One table, and how the user has asked to see it. pane_draw.h puts it on the screen. */
#ifndef TUI_PANE_H
#define TUI_PANE_H

#include "tui/query/query.h"
#include "tui/screen/scene.h"
#include "tui/screen/widgets/cursor.h"

struct pane {
    bool is_set_up;
    bool keeps_grouping; /* otherwise the rows decide which is best */
    bool has_many_zeros;
    uint64_t stream;  /* of the process whose rows the cursor is among */
    size_t row_count; /* of the table, when its rows last decided those things */
    struct query query;
    struct cursor cursor;
    struct result result;

    /* Columns hold still, since these only grow. */
    int widths[FIELD_TREND];
    label_set needed_labels; /* without which two lines would look alike */
};

/* A pane for each table of a process, by the table's index. */
typedef VECTOR(struct pane) pane_vector;

static inline bool table_has_places(const struct table *table)
{
    return table->file_label != NO_LABEL && table->used_labels & LABEL(table->file_label);
}

/* Starts a pane afresh with this query on the scene's process. */
void pane_set_query(struct pane *pane, const struct scene *scene, struct query query);

/* Runs the pane's query on a table of the scene's process, with the scene's filter. A pane that has
 * no query for this table yet starts with the usual one. */
void pane_build(struct pane *pane, const struct scene *scene, uint32_t index);

/* Groups by the next label that the VM gives. */
void pane_regroup(struct pane *pane, const struct scene *scene);

/* The selected line, as last drawn; NULL if there is none. */
const struct line *pane_selection(const struct pane *pane);

/* The function of the selected line, and where that line is in the source. */
struct selection pane_subject(const struct pane *pane);

/* Frees the result, and lets the columns become narrower again. */
void pane_forget(struct pane *pane);

#endif
