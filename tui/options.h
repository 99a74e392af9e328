/* The command line. */
#ifndef TUI_OPTIONS_H
#define TUI_OPTIONS_H

#include "tui/base/program.h"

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
    OPTION_HELP = 1 << 12,
    OPTION_VERSION = 1 << 13
};

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PROMETHEUS,
    FORMAT_SHELL,
    FORMAT_PLAIN,
    FORMATS
};

struct options {
    unsigned given;
    enum format format;
    const char *output, *record, *sort, *filter, *listen;
    uint64_t duration, interval;
    double fail_over;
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
    int (*run)(const struct options *options);
};

/* Says what is wrong and returns false, or fills in `options`. */
bool options_parse(struct options *options, const struct command *command, int count, char **words);

void options_explain(unsigned wanted, FILE *out);

#endif
