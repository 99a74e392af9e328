#include "tui/reports/documents/html/html.h"

#include "tui/reports/documents/html/flame.h"
#include "tui/reports/documents/html/page.h"
#include "tui/reports/documents/html/source.h"
#include "tui/reports/documents/html/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ROWS_SHOWN = 12, /* until the reader asks for all; page.css has the number too */
    ROWS_LINKED = 40,
    FEWEST_ROWS = 100, /* that a table may have, however many the page has already */
    ROWS_A_PAGE = 6000
};

static void begin(struct document *document, const char *title)
{
    struct page *page = document->page = xcalloc(1, sizeof *page);
    page->out = document->out;
    page->title = xstrdup(title);
    page->section = "Top";
    page->contents_out = must(open_memstream(&page->contents, &page->contents_size));
    document->out = must(open_memstream(&page->body, &page->body_size));
}

/* The policy forbids every request, and the empty icon keeps a browser from asking for one. */
static void end(struct document *document)
{
    struct page *page = document->page;
    fclose(document->out);
    fclose(page->contents_out);
    FILE *out = document->out = page->out;
    fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
          "style-src 'unsafe-inline';script-src 'unsafe-inline';img-src data:\">\n"
          "<link rel=icon href=\"data:,\">\n",
          out);
    html_wrap(out, "<title>", page->title, "</title>\n");
    fprintf(out, "<style>\n%s</style>\n<body>\n", html_style);
    html_wrap(out, "<h1 id=top>", page->title, "</h1>\n");
    fprintf(
        out,
        "<nav aria-label=Contents><a href=#top>Top</a>%s</nav>\n%s<script>\n%s</script>\n</html>\n",
        page->contents, page->body, html_script);
    free(page->title);
    free(page->contents);
    free(page->body);
    free(page->links.items);
    map_free(&page->places);
    texts_free(&page->files);
    texts_free(&page->origins);
    free(page);
}

static void heading(const struct document *document, const char *text)
{
    struct page *page = document->page;
    page->has_headings = true;
    fprintf(document->out, "<h1 id=c%zu>", ++page->next_id);
    html_wrap(document->out, "", text, "</h1>\n");
    fprintf(page->contents_out, "<a href=#c%zu>", page->next_id);
    html_wrap(page->contents_out, "", text, "</a>");
}

static void subheading(const struct document *document, const char *text)
{
    html_wrap(document->out, "<h3>", text, "</h3>\n");
}

static void section(const struct document *document, const char *title)
{
    struct page *page = document->page;
    page->places_before_section = map_count(&page->places);
    page->section = texts_get(&page->origins, texts_intern(&page->origins, title));
    fprintf(document->out, "<h2 id=c%zu>", ++page->next_id);
    html_wrap_title(document->out, "", title, "</h2>\n");
    if (page->has_headings)
        return;
    fprintf(page->contents_out, "<a href=#c%zu>", page->next_id);
    html_wrap_title(page->contents_out, "", title, "</a>");
}

static void paragraph(const struct document *document, enum tone tone, const char *text)
{
    static const char *const openings[] = {[TONE_PLAIN] = "<p>",
                                           [TONE_NOTE] = "<p class=note>",
                                           [TONE_GOOD] = "<p class=good>",
                                           [TONE_BAD] = "<p class=bad>"};
    html_wrap(document->out, openings[tone], text, "</p>\n");
}

static void write_grounds(const struct document *document, const struct callout *callout,
                          const char *origin)
{
    char room[PLACE_ROOM];
    FILE *out = document->out;
    const struct grounds *grounds = &callout->grounds;
    for (size_t i = 0; i < grounds->evidence_count; i++)
        html_wrap(out, i ? "<li>" : "<ul><li>", grounds->evidence[i],
                  i + 1 < grounds->evidence_count ? "\n" : "</ul>\n");
    for (size_t i = 0; i < grounds->via.count; i++) {
        uint32_t stack = grounds->via.stacks[i];
        const char *name = stack_telling_name(callout->process, stack);
        html_wrap(out, i ? ", from " : "<p class=via>Called from ", name ? name : "",
                  name ? " at " : "");
        html_linked_text(document, stack_text(callout->process, stack, room),
                         stack_place(callout->process, stack), origin);
        fputs(i + 1 < grounds->via.count ? "" : ".</p>\n", out);
    }
    if (grounds->coverage)
        html_wrap(out, "<small>", grounds->coverage, "</small>\n");
}

/* The advice comes before the evidence, so that the cure is on a phone's first screen. */
static void callout(const struct document *document, const struct callout *callout)
{
    static const char *const classes[] = {
        [CALLOUT_TROUBLE] = "trouble", [CALLOUT_CLEARED] = "cleared", [CALLOUT_HOT_SPOT] = "spot"};
    char room[PLACE_ROOM], origin[32] = "top";
    FILE *out = document->out;
    fprintf(out, "<article class=%s", classes[callout->kind]);
    if (callout->number) {
        snprintf(origin, sizeof origin, "finding %zu", callout->number);
        fprintf(out, " id=f%zu-%zu><h3>%zu. ", document->page->timelines, callout->number,
                callout->number);
    }
    html_wrap(out, callout->number ? "" : "><h3>", callout->message, "</h3>\n");
    if (callout->place.file && callout->place.line) {
        fputs("<code>", out);
        html_linked_text(document, place_text(callout->process, callout->place, room),
                         callout->place, origin);
        html_wrap(out, callout->remark ? " (" : "", callout->remark ? callout->remark : "",
                  callout->remark ? ")</code>\n" : "</code>\n");
    }
    if (callout->quote)
        html_wrap(out, "<pre>", callout->quote, "</pre>\n");
    if (callout->advice)
        html_wrap(out, "<p>", callout->advice, "</p>\n");
    write_grounds(document, callout, origin);
    if (callout->status)
        html_wrap(out, "<small>", callout->status, "</small>\n");
    fputs("</article>\n", out);
}

/* The titles are line SIZE_MAX. The first cell leads to the place. */
static void write_row(const struct document *document, const struct grid *grid, size_t line,
                      struct place place)
{
    char room[CELL_ROOM];
    FILE *out = document->out;
    fputs("<tr>", out);
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        fprintf(out, "<t%c%s>", line == SIZE_MAX ? 'h' : 'd',
                column->look == LOOK_NUMBER ? " class=n" : "");
        if (line == SIZE_MAX)
            html_wrap_title(out, "", column->title, "");
        else
            html_linked_text(document, grid->text(grid, line, column->field, room), place, NULL);
        place.file = NULL;
    }
    fputc('\n', out);
}

/* The rows past the first few are there but hidden, so that sorting finds them. */
static void table(const struct document *document, const char *title, struct grid *grid,
                  size_t limit, const struct place *places)
{
    FILE *out = document->out;
    struct page *page = document->page;
    size_t count = smaller(smaller(limit, grid->line_count),
                           larger(FEWEST_ROWS, time_between(page->row_count, ROWS_A_PAGE) / 2));
    page->row_count += count;
    if (title && strcasecmp(title, page->section) != 0)
        html_wrap_title(out, "<h3>", title, "</h3>\n");
    fputs("<div class=table><div class=scroll><table><thead>", out);
    write_row(document, grid, SIZE_MAX, (struct place){0});
    fputs("<tbody>\n", out);
    for (size_t line = 0; line < count; line++)
        write_row(document, grid, line,
                  places && line < ROWS_LINKED ? places[line] : (struct place){0});
    if (grid->has_total) {
        fputs("<tfoot>", out);
        write_row(document, grid, grid->line_count, (struct place){0});
    }
    fputs("</table></div>", out);
    if (count > ROWS_SHOWN)
        fprintf(out, "<label><input type=checkbox> Show all %zu rows</label>", count);
    fputs("</div>\n", out);
    if (count < grid->line_count)
        fprintf(out,
                "<p class=note>These are the first %zu of %zu rows, and only they are sorted. "
                "--format json has them all.</p>\n",
                count, grid->line_count);
}

/* Code keeps its order, so its headings are no part of a head that sorts. */
static void code(const struct document *document, const char *title, struct grid *grid,
                 const struct place *places, bool is_open)
{
    FILE *out = document->out;
    html_wrap_title(
        out, is_open ? "<details class=code open><summary>" : "<details class=code><summary>",
        title, "</summary><div class=scroll><table>");
    write_row(document, grid, SIZE_MAX, (struct place){0});
    for (size_t line = 0; line < grid->line_count; line++)
        write_row(document, grid, line, places[line]);
    fputs("</table></div></details>\n", out);
}

const struct document_format html_format = {begin,
                                            heading,
                                            subheading,
                                            paragraph,
                                            callout,
                                            table,
                                            .section = section,
                                            html_write_timeline,
                                            html_write_flame,
                                            code,
                                            html_write_source,
                                            end};
