/* How a table is shown, grouped, exported and compared. Screens and formats read a table's
 * description and never ask which table it is, so a new table is one more row of data. */
#ifndef TUI_DESCRIPTION_H
#define TUI_DESCRIPTION_H

#include "proto/profile.h"

#include <stdbool.h>

/* Some of a table's labels, a bit for each. */
typedef uint32_t label_set;

#define LABEL(index) ((label_set)1 << (index))

enum { NO_LABEL = -1 };

/* What a column can show. The fields below FIELD_VALUE are the table's labels. */
enum field {
    FIELD_VALUE = COLUMN_LIMIT, /* the first value; the others follow it */
    FIELD_UNSCALED = FIELD_VALUE + COLUMN_LIMIT,
    FIELD_AVERAGE, /* the first value divided by the second */
    FIELD_SHARE,
    FIELD_BAR,
    FIELD_RATE,
    FIELD_AVERAGE_RATE,
    FIELD_MEMBERS, /* how many rows a group has */
    FIELD_COMPANION,
    FIELD_PORTION,
    FIELD_KIND,
    FIELD_TREND
};

enum column_choice {
    WITH_RATES = 1,  /* those of the last window */
    WITH_DETAILS = 2 /* what an overview leaves out */
};

struct column_description {
    int field;           /* 0 ends the list */
    const char *heading; /* NULL stands for all of the table's values, under their own names */
    int priority;        /* the highest is the first to go from a narrow screen */
    unsigned needs;      /* a column_choice, without which it is left out */
};

enum trait {
    TRAIT_ADDS_UP = 1 << 0,        /* the rows are parts of one whole */
    TRAIT_ESSENTIAL = 1 << 1,      /* JSON has it even without rows */
    TRAIT_HEADLINE = 1 << 2,       /* the first screen and a short report show it */
    TRAIT_GATED = 1 << 3,          /* --fail-over watches its total */
    TRAIT_BY_NAME = 1 << 4,        /* its rows are looked up by their one label */
    TRAIT_MIXED = 1 << 5,          /* each row has its own kind and unit, which the host may set */
    TRAIT_HOSTS_UNIT = 1 << 6,     /* the host may set the unit of its first value */
    TRAIT_ALWAYS_FRESH = 1 << 7,   /* the kernel counts it, so it never lags as a VM can */
    TRAIT_INHERITED = 1 << 8,      /* a forked child starts with its parent's counts */
    TRAIT_SHARE_OF_WALL = 1 << 9,  /* a share is of the time that has passed, not of the total */
    TRAIT_PLOTS_GROWTH = 1 << 10,  /* even a gauge is plotted as its rate */
    TRAIT_LISTS_ZEROS = 1 << 11,   /* a row of zero is worth showing, however many there are */
    TRAIT_SORTS_BY_NAME = 1 << 12, /* its values have nothing in common */
    TRAIT_SAMPLED = 1 << 13,       /* its values are estimates, and differ from run to run */
    TRAIT_OWN_COLUMNS = 1 << 14,   /* the host has given it several, and formats name each one */
    TRAIT_SHOWN_BESIDE = 1 << 15,  /* it is the companion of another, which shows all of it */
    TRAIT_CPU_TIME = 1 << 16, /* its total is all CPU time, so a rule on it costs what it judges */
    TRAIT_WAITING = 1 << 17,  /* it holds time that threads spent waiting */
    TRAIT_CHARTED = 1 << 18,  /* the header shows its total, with a sparkline */
    TRAIT_HOSTS_OWN =
        1 << 19, /* it is not built in, so another process may have another at its index */
    TRAIT_RAW =
        1 << 20 /* queries on stacks read it, and it is never shown or exported as a table */
};

/* A column that another table fills, for the lines that are grouped by the label they share. */
struct companion {
    enum builtin table;
    int label, their_label;
    bool is_rate;
    bool adds_lines; /* a row of theirs gets a line even where it matches none of ours */
};

struct metric {
    const char *name, *help;
};

/* What picks a cell's metric from the description's list. */
enum metric_choice {
    METRIC_BY_VALUE, /* its column; a row that has only a level takes the level's */
    METRIC_BY_UNIT,  /* its unit, and for what is no counter the second three */
    METRIC_BY_USAGE  /* its row among usage_rows */
};

enum { MOST_GROUPINGS = COLUMN_LIMIT + 1 };

struct description {
    const char *title, *help;
    const char *if_empty; /* a sentence for a screen on which it has no rows */
    const char *row_heading;
    unsigned traits;
    int rank; /* tables are shown in this order, from the lowest */

    const struct column_description *columns;
    int label_priorities[COLUMN_LIMIT];
    label_set unstable; /* labels that differ between two runs of one program */

    /* The ways to group it, the usual one first, and the steps by which a group opens. Each list
     * ends at 0, which is a line for each row. */
    label_set groupings[MOST_GROUPINGS], drill_path[3];
    label_set ordered_within; /* the rows of a group by these labels go in the order of... */
    int order_label;          /* ...this one */
    label_set fallback;       /* tells the rows apart that lack all of a grouping's labels */

    /* A row is named by the first of each set that it has, as in "WHAT at WHERE (WHY)". Without
     * these sets it is named by all of its labels. */
    label_set what, where, why;

    /* FIELD_PORTION is the share of a line whose rows have this text in this label. */
    int portion_label;
    const char *portion_text;
    struct companion companion;
    size_t telling_value; /* unless 0: of a finding's rows, that with the most of it is named */
    size_t clock_value;   /* unless 0: this value is a moment, not a length of time */
    size_t level_value;   /* unless 0: a row that is only a gauge has that value here too */

    const struct metric *metrics;
    enum metric_choice metric_choice;
    const char *metric_labels[COLUMN_LIMIT]; /* rows are summed over the labels that have none */
    bool metric_names_table;
};

extern const struct description builtin_descriptions[BUILTINS];

/* The field in which the first value is chiefly shown and sorted. */
static inline int description_leading_field(const struct description *description)
{
    return description->columns[0].field == FIELD_SHARE ? FIELD_SHARE : FIELD_VALUE;
}

/* Describes a table of the host's own, by its columns alone. */
struct description describe_shape(const struct shape *shape);

/* Amends that for one of the probe's tables, or with PROFILE_TABLES any other that has stacks. */
void describe_as_raw(struct description *description, enum profile_table which);

/* The position of a label in a table, or NO_LABEL. */
int shape_label(const struct shape *shape, const char *name);

#endif
