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
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_SHELL,
    FORMAT_PLAIN,
    FORMATS
};

/* What --format may call a format, and its files' extensions, as name_is_among takes them. The
 * first is its own name. */
static inline const char *format_names(enum format format)
{
    static const char *const names[FORMATS] = {
        [FORMAT_TEXT] = " text txt ",
        [FORMAT_JSON] = " json jsonl ndjson ",
        [FORMAT_CSV] = " csv ",
        [FORMAT_PROMETHEUS] = " prometheus prom ",
        [FORMAT_MARKDOWN] = " markdown md ",
        [FORMAT_HTML] = " html htm ",
        [FORMAT_FOLDED] = " folded collapsed ",
        [FORMAT_PPROF] = " pprof pb ",
        [FORMAT_SHELL] = " shell sh bash ",
        [FORMAT_PLAIN] = " plain ",
    };
    return names[format];
}

#endif
