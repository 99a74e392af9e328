/* What the parts of the dashboard share. */
#ifndef TUI_STATE_H
#define TUI_STATE_H

#include "tui/query/columns.h"
#include "tui/query/process_list.h"
#include "tui/screen/dashboard.h"
#include "tui/screen/paint.h"
#include "tui/screen/terminal.h"

/* A selection in a list. Once the user has moved it, it follows its item when the order changes. */
struct cursor {
    size_t position, top;
    uint64_t id;
    bool is_anchored;
    bool has_moved; /* since the last drawing, so `id` is out of date */
    size_t count;   /* of items, as last drawn */
    int height;
};

/* One way of looking at one table. */
struct pane {
    bool is_set_up;
    bool is_grouped_by_user;
    struct query query;
    struct cursor cursor;
    int widths[FIELD_TREND]; /* the widest yet, so that columns hold still */
};

/* What Enter has opened: the sites of a group, or one line with its history. */
struct level {
    struct pane pane;
    bool is_detail;
};

enum view_id {
    VIEW_OVERVIEW,
    VIEW_CODE,
    VIEW_EXITS,
    VIEW_OPCODES,
    VIEW_COUNTERS,
    VIEW_FINDINGS,
    VIEW_TABLES,
    VIEW_PROCESSES,
    VIEW_OUTPUT,
    VIEWS
};

/* The list that keys act on. Drawing sets it; any member may be NULL. */
struct focus {
    struct cursor *cursor;
    struct pane *pane;
    int *sort;
    bool *is_inverted;
    int sortable[MOST_COLUMNS]; /* the fields on screen, from the left */
    size_t sortable_count;
};

enum spot_kind { SPOT_KEY, SPOT_SORT, SPOT_LINE, SPOT_TABLE };

/* A stretch of a line that answers the mouse. */
struct hotspot {
    int y, x, end;
    enum spot_kind kind;
    size_t argument;
    size_t pane; /* of the overview, or NONE */
};

enum { OVERVIEW_PANES = 8 };

struct replay {
    bool is_paused;
    size_t speed; /* among the speeds */
    uint64_t last_turn;
    size_t played; /* samples */
    struct watch pipe;
};

struct dashboard {
    struct dashboard_setup setup;
    struct session *session;
    struct terminal terminal;
    bool is_done, is_dirty;
    uint64_t last_drawn, next_discovery, next_repair;
    uint64_t output_size; /* as last drawn */
    int command_status;   /* under `run`; -1 while it runs */
    struct replay replay;

    const struct process *process; /* the one shown, or NULL; found anew for each drawing */
    uint64_t stream;
    bool is_stream_chosen;

    enum view_id view;
    bool shows_help, is_exact, hides_zero;
    char filter[256];
    bool is_typing;
    size_t graph_window;

    VECTOR(struct pane) panes; /* two for each table: in its own view, and in the overview */
    size_t overview_focus, overview_count;
    uint32_t other_table; /* of the Tables view */
    struct level levels[3];
    size_t depth;
    struct result results[OVERVIEW_PANES];
    struct process_list process_list;
    struct cursor process_list_cursor, findings_cursor, output_cursor, help_cursor;

    struct focus focus;
    size_t drawing_pane;
    VECTOR(struct hotspot) hotspots;
    const char *help; /* for the selected line */
};

struct view {
    const char *name, *short_name;
    void (*draw)(struct dashboard *dashboard, struct area area);
    void (*enter)(struct dashboard *dashboard);
};

extern const struct view views[VIEWS];

bool view_is_available(const struct dashboard *dashboard, enum view_id view);
void dashboard_show(struct dashboard *dashboard, enum view_id view);
void dashboard_choose(struct dashboard *dashboard, uint64_t stream);

/* Lets columns become narrower again. */
void dashboard_forget_widths(struct dashboard *dashboard);

/* Draws everything anew, without sending it to the terminal. */
void dashboard_draw(struct dashboard *dashboard);

/* From `x` to where the pen is now. */
void hotspot_add(struct dashboard *dashboard, const struct pen *pen, int x, enum spot_kind kind,
                 size_t argument);

#endif
