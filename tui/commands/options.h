/* The command line. */
#ifndef TUI_OPTIONS_H
#define TUI_OPTIONS_H

#include "tui/base/program.h"
#include "tui/reports/format.h"

/* Bits, so that a command can say which ones it takes. */
enum option_bit {
    OPTION_LIGHT = 1 << 0,
    OPTION_BATCH = 1 << 1,
    OPTION_FORMAT = 1 << 2,
    OPTION_OUTPUT = 1 << 3,
    OPTION_RECORD = 1 << 4,
    OPTION_FORCE = 1 << 5,
    OPTION_DURATION = 1 << 6,
    OPTION_INTERVAL = 1 << 7,
    OPTION_SORT = 1 << 8,
    OPTION_FILTER = 1 << 9,
    OPTION_FAIL_OVER = 1 << 10,
    OPTION_LISTEN = 1 << 11,
    OPTION_CPU = 1 << 12,
    OPTION_SOURCE = 1 << 13,
    OPTION_CHECK = 1 << 14,
    OPTION_ALL = 1 << 15,
    OPTION_HELP = 1 << 16,
    OPTION_VERSION = 1 << 17,
    OPTION_EXACT = 1 << 18,
    OPTION_ARGUMENTS = 1 << 19,
    OPTION_PID = 1 << 20,
    OPTION_OWN = 1 << 21,
    OPTION_FROM = 1 << 22,
    OPTION_TO = 1 << 23,
    OPTION_FUNCTION = 1 << 24,
    OPTION_SHARE_PROFILES = 1 << 25
};

enum { DEFAULT_CPU_HZ = 251, MOST_OWN = 64 };

struct options {
    unsigned given;
    enum format format;
    const char *output, *record, *sort, *filter, *listen, *source, *function;
    const char *own[MOST_OWN + 1]; /* up to a NULL */
    char *pid;
    uint64_t duration, interval;
    uint64_t from, to; /* from the start of a recording; a `to` of 0 is its end */
    double fail_over;
    unsigned cpu_hz; /* 0 turns sampling off */
    char **operands;
    int operand_count;
    bool is_file; /* the operand cannot mean a process */
};

struct command {
    const char *name; /* NULL: plain `jittop` */
    const char *usage, *summary;
    unsigned options;
    unsigned formats; /* bits; the lowest is the default */
    int fewest_operands, most_operands;
    unsigned cpu_hz; /* the default of --cpu */
    int (*run)(const struct options *options);
};

/* Says what is wrong and returns false, or fills in `options`, which must then stay where it is. */
bool options_parse(struct options *options, const struct command *command, int count, char **words);

void options_explain(unsigned wanted, FILE *out);

#endif
