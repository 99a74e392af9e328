/* The formats that a command can write. */
#ifndef TUI_FORMAT_H
#define TUI_FORMAT_H

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PROMETHEUS,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
    FORMAT_SHELL,
    FORMAT_PLAIN,
    FORMATS
};

/* The word for a format after --format. */
static inline const char *format_name(enum format format)
{
    static const char *const names[FORMATS] = {"text",     "json", "csv",   "prometheus",
                                               "markdown", "html", "shell", "plain"};
    return names[format];
}

#endif
