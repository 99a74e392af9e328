#include "tui/reports/documents/html/page.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* These keep a page small, and the search for its files short. A finding is always linked. */
enum { MOST_PLACES = 1500, MOST_PLACES_A_SECTION = 400, MOST_FILES = 60 };

void html_wrap(FILE *out, const char *before, const char *text, const char *after)
{
    char *printable = text_printable(text, false);
    fputs(before, out);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    fputs(after, out);
    free(printable);
}

void html_wrap_title(FILE *out, const char *before, const char *title, const char *after)
{
    static const char *const initialisms[] = {"CPU", "PID", "VM", "JIT", "I/O"};
    char *phrase = xstrdup(title);
    for (char *at = phrase; *at; at++)
        if (isascii(*at))
            *at = (char)(*at == '_' ? ' ' : at == phrase ? toupper(*at) : tolower(*at));
    for (char *word = phrase; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        for (size_t i = 0; i < COUNT_OF(initialisms); i++)
            if (length == strlen(initialisms[i]) && strncasecmp(word, initialisms[i], length) == 0)
                memcpy(word, initialisms[i], length);
        word += length;
    }
    html_wrap(out, before, phrase, after);
    free(phrase);
}

static bool has_room_for(const struct page *page, struct place place)
{
    uint32_t file = texts_find(&page->files, place.file);
    if (!file && page->files.by_id.count >= MOST_FILES)
        return false;
    return map_get(&page->places, file, (uint32_t)place.line) != NONE ||
           map_count(&page->places) <
               smaller(MOST_PLACES, page->places_before_section + MOST_PLACES_A_SECTION);
}

bool html_link(const struct document *document, struct place place, const char *origin)
{
    struct page *page = document->page;
    struct source_line line;
    if (!document->process || !place.file || !place.line || !(origin || has_room_for(page, place)))
        return false;
    uint32_t file = texts_intern(&page->files, place.file);
    if (!report_read_source(document->report, document->process, place, &line)) {
        page->lacks_source = true;
        return false;
    }
    PUSH(page->links) = (struct link_to_source){
        file, place.line, texts_intern(&page->origins, origin ? origin : page->section),
        ++page->next_id, origin != NULL};
    map_put(&page->places, file, (uint32_t)place.line, 1);
    fprintf(document->out, " id=a%zu href=#s%zu-%" PRIu32 "-%" PRIu64, page->next_id,
            page->listings, file, place.line);
    return true;
}

void html_linked_text(const struct document *document, const char *text, struct place place,
                      const char *origin)
{
    fputs(place.file ? "<a" : "", document->out);
    html_link(document, place, origin);
    html_wrap(document->out, place.file ? ">" : "", text, place.file ? "</a>" : "");
}
