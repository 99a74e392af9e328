/* A breakdown of time on the screen: functions, packages, callers or the like, with and without
 * their callees. */
#ifndef TUI_PART_LIST_H
#define TUI_PART_LIST_H

#include "tui/query/stacks/breakdown.h"
#include "tui/screen/scene.h"
#include "tui/screen/widgets/controls.h"

enum part_field {
    PART_NAME,
    PART_PLACE,
    PART_OWN,
    PART_TOTAL,
    PART_BAR,
    PART_INTERPRETED,
    PART_EXITS,
    PART_TREND
};

struct part_list {
    struct cursor cursor;
    int sort; /* a part_field */
    bool is_inverted;
    struct breakdown breakdown;
    VECTOR(uint32_t) shown; /* positions among its parts, in the order on the screen */
    int widths[PART_TREND]; /* columns hold still, since these only grow */
};

/* Runs the query, and shows all of its parts until the caller takes some out of `shown`. */
void part_list_build(struct part_list *list, const struct process *process,
                     struct breakdown_query query);

/* Takes the lines that it uses from the area. `part` is its number within the view. */
void part_list_draw(struct part_list *list, const struct scene *scene, struct controls *controls,
                    struct area *area, bool is_focused, size_t part);

/* The selected part, as last drawn; NULL if there is none. */
const struct part *part_list_selection(const struct part_list *list);

/* Its function and its costliest line, for the source and the code. */
struct selection part_list_subject(const struct part_list *list, const struct process *process);

/* Frees the breakdown, and lets the columns become narrower again. */
void part_list_forget(struct part_list *list);

#endif
