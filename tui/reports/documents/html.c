#include "tui/reports/documents/html.h"

#include "tui/reports/documents/html_parts.h"
#include "tui/reports/documents/html_timeline.h"

#include <inttypes.h>
#include <string.h>

/* The policy forbids every request, and the empty icon keeps a browser from asking for one. */
static void begin(const struct document *document, const char *title)
{
    FILE *out = document->out;
    fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
          "style-src 'unsafe-inline';script-src 'unsafe-inline';img-src data:\">\n"
          "<link rel=icon href=\"data:,\">\n",
          out);
    html_wrap(out, "<title>", title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n<body>\n", html_style);
    html_wrap(out, "<h1>", title, "</h1>\n");
}

static void end(const struct document *document)
{
    fprintf(document->out, "<script>\n%s</script>\n</html>\n", html_script);
}

static void heading(const struct document *document, const char *text)
{
    html_wrap(document->out, "<h2>", text, "</h2>\n");
}

static void paragraph(const struct document *document, enum tone tone, const char *text)
{
    static const char *const openings[] = {[TONE_PLAIN] = "<p>",
                                           [TONE_NOTE] = "<p class=note>",
                                           [TONE_GOOD] = "<p class=good>",
                                           [TONE_BAD] = "<p class=bad>"};
    html_wrap(document->out, openings[tone], text, "</p>\n");
}

static void callout(const struct document *document, const struct callout *callout)
{
    FILE *out = document->out;
    fputs(callout->is_cleared ? "<article class=cleared><h3>" : "<article><h3>", out);
    if (callout->number)
        fprintf(out, "%zu. ", callout->number);
    html_wrap(out, "", callout->message, "</h3>\n");
    if (callout->place.file && callout->place.line) {
        html_wrap(out, "<code>", callout->place.file, "");
        fprintf(out, ":%" PRIu64 "</code>\n", callout->place.line);
        if (callout->remark)
            html_wrap(out, "<small>(", callout->remark, ")</small>\n");
    }
    if (callout->quote)
        html_wrap(out, "<pre>", callout->quote, "</pre>\n");
    if (callout->advice)
        html_wrap(out, "<p>", callout->advice, "</p>\n");
    if (callout->status)
        html_wrap(out, "<small>", callout->status, "</small>\n");
    fputs("</article>\n", out);
}

/* The titles are line SIZE_MAX. */
static void write_row(FILE *out, const struct grid *grid, size_t line)
{
    char room[CELL_ROOM];
    fputs("<tr>", out);
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        fprintf(out, "<t%c%s>", line == SIZE_MAX ? 'h' : 'd',
                column->look == LOOK_NUMBER ? " class=n" : "");
        html_wrap(out, "",
                  line == SIZE_MAX ? column->title : grid->text(grid, line, column->field, room),
                  "");
    }
    fputc('\n', out);
}

static void table(const struct document *document, const char *title, struct grid *grid,
                  size_t limit)
{
    FILE *out = document->out;
    html_wrap(out, "<h3>", title, "</h3>\n<div class=scroll><table><thead>");
    write_row(out, grid, SIZE_MAX);
    fputs("<tbody>\n", out);
    for (size_t line = 0; line < smaller(limit, grid->line_count); line++)
        write_row(out, grid, line);
    if (grid->has_total) {
        fputs("<tfoot>", out);
        write_row(out, grid, grid->line_count);
    }
    fputs("</table></div>\n", out);
    if (limit < grid->line_count)
        fprintf(out, "<p class=note>The first %zu of %zu rows; --format json has them all.</p>\n",
                limit, grid->line_count);
}

static void timeline(const struct document *document, const struct process *process)
{
    html_write_timeline(document->out, process);
}

static void listing(const struct document *document, const char *title,
                    const struct listed_line *lines, size_t count)
{
    FILE *out = document->out;
    html_wrap(out, "<h3>", title, "</h3>\n<div class=scroll><table class=source>\n");
    for (const struct listed_line *line = lines; line < lines + count; line++) {
        if (!line->text) {
            fputs("<tr><td><td class=n>...<td>\n", out);
            continue;
        }
        fputs(line->has_finding ? "<tr class=found" : "<tr", out);
        if (line->share > 0)
            fprintf(out, " style=\"background:rgba(224,117,26,%.2f)\"", 0.06 + 0.24 * line->share);
        html_wrap(out, "><td class=n>", line->margin ? line->margin : "", "");
        fprintf(out, "<td class=n>%" PRIu64, line->number);
        html_wrap(out, "<td>", line->text, "</td>\n");
    }
    fputs("</table></div>\n", out);
}

const struct document_format html_format = {
    begin, heading, paragraph, callout, table, .timeline = timeline, listing, end};
