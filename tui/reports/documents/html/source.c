#include "tui/reports/documents/html/source.h"

#include "tui/reports/documents/html/page.h"
#include "tui/reports/documents/listing.h"
#include "tui/reports/documents/sheet.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDE_CONTEXT = 5, NARROW_CONTEXT = 1, LONGEST_LINE = 240, MOST_WAYS_BACK = 6 };

/* The links to one file. */
struct file_links {
    const struct link_to_source *first, *end;
};

static int by_place(const void *left, const void *right)
{
    const struct link_to_source *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : (a->id > b->id) - (a->id < b->id);
}

/* Takes the links to this line off the list, and leads back to the first of each origin. */
static void write_ways_back(const struct document *document, struct file_links *links,
                            uint64_t line)
{
    size_t count = 0;
    for (uint32_t origin = 0; links->first < links->end && links->first->line == line;
         origin = links->first++->origin) {
        if (links->first->origin == origin || count++ >= MOST_WAYS_BACK)
            continue;
        fprintf(document->out, " <a href=#a%zu>", links->first->id);
        html_wrap_title(document->out, "",
                        texts_get(&document->page->origins, links->first->origin), "</a>");
    }
}

static void write_line(const struct document *document, const struct listed_line *line,
                       size_t indent, struct file_links *links, uint32_t file)
{
    FILE *out = document->out;
    bool is_linked = links->first < links->end && links->first->line == line->number;
    char *shown = shortened(line->text + smaller(indent, strlen(line->text)), LONGEST_LINE);
    fputs(line->has_finding ? "<div class=found" : "<div", out);
    if (is_linked)
        fprintf(out, " id=s%zu-%" PRIu32 "-%" PRIu64, document->page->listings, file, line->number);
    if (line->share >= 0.005)
        fprintf(out, " style=--heat:%.2f", 0.06 + 0.3 * line->share);
    html_wrap(out, "><b>", line->share > 0 ? format_share(line->share).text : "", "</b>");
    fprintf(out, "<i>%" PRIu64 "</i>", line->number);
    html_wrap(out, "<code>", shown, "</code>");
    if (is_linked || line->counts) {
        html_wrap(out, "<small>", line->counts ? line->counts : "", "");
        write_ways_back(document, links, line->number);
        fputs("</small>", out);
    }
    fputs("</div>\n", out);
    free(shown);
}

/* Lines that follow one another lose the indentation that they share, to leave room on a phone. */
static void write_runs(const struct document *document, const struct listing *listing,
                       struct file_links links)
{
    const struct listed_line *lines = listing->lines.items;
    uint32_t file = links.first->file;
    for (size_t first = 0, end = 0; first < listing->lines.count; first = end) {
        while (end < listing->lines.count && lines[end].number - lines[first].number == end - first)
            end++;
        size_t indent = listed_indent(&lines[first], end - first);
        fputs("<div class=source>\n", document->out);
        for (size_t i = first; i < end; i++)
            write_line(document, &lines[i], indent, &links, file);
        fputs("</div>\n", document->out);
    }
}

static void write_file(const struct document *document, struct file_links links)
{
    const char *file = texts_get(&document->page->files, links.first->file);
    VECTOR(struct wanted_line) wanted = {0};
    for (const struct link_to_source *link = links.first; link < links.end; link++)
        PUSH(wanted) =
            (struct wanted_line){link->line, link->is_prominent ? WIDE_CONTEXT : NARROW_CONTEXT};
    struct listing listing =
        listing_of(document->report, document->process, file, wanted.items, wanted.count);
    html_wrap(document->out, "<h3 class=file>", file,
              listing.is_newer ? " (newer than the process)</h3>\n" : "</h3>\n");
    write_runs(document, &listing, links);
    listing_free(&listing);
    free(wanted.items);
}

void html_write_source(const struct document *document)
{
    struct page *page = document->page;
    if (page->links.count > 0 || page->lacks_source)
        document_section(document, "Source");
    if (page->links.count == 0 && page->lacks_source)
        document_say(
            document, TONE_NOTE,
            "No source file was found. Add --source DIR to name the folder that holds them.");
    if (page->links.count > 0) {
        document_say(
            document, TONE_NOTE,
            "The share beside a line is of all CPU time, and includes what the line calls.");
        qsort(page->links.items, page->links.count, sizeof *page->links.items, by_place);
    }
    for (size_t first = 0, end = 0; first < page->links.count; first = end) {
        while (end < page->links.count &&
               page->links.items[end].file == page->links.items[first].file)
            end++;
        write_file(document,
                   (struct file_links){&page->links.items[first], &page->links.items[end]});
    }
    page->links.count = 0;
    page->lacks_source = false;
    page->listings++;
}
