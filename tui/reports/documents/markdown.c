#include "tui/reports/documents/markdown.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Whether a forge would make a link, a mention or an emoji of a word, whatever its escapes. */
static bool is_magic(const char *word)
{
    const char *colon = strchr(word, ':'), *hash = strchr(word, '#');
    return strchr(word, '@') || strstr(word, "://") || strcasestr(word, "www.") ||
           (hash && isdigit((unsigned char)hash[1])) || (colon == word && strchr(colon + 1, ':'));
}

/* The character of a line's first word that would make it a list, a rule or a heading, or NULL. */
static const char *block_marker(const char *word)
{
    const char *after_digits = word + strspn(word, "0123456789");
    if (!word[strspn(word, "-+=")])
        return word;
    return after_digits > word && *after_digits && strchr(".)", *after_digits) && !after_digits[1]
               ? after_digits
               : NULL;
}

static void write_escaped(FILE *out, const char *word, bool is_first)
{
    const char *marker = is_first ? block_marker(word) : NULL;
    for (const char *at = word; *at; at++) {
        bool is_inner_underscore = *at == '_' && at > word && isalnum((unsigned char)at[-1]) &&
                                   isalnum((unsigned char)at[1]);
        if (*at == '<' || *at == '>' || *at == '&')
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else if (at == marker || (strchr("\\`*_[]#|~$!", *at) && !is_inner_underscore))
            fprintf(out, "\\%c", *at);
        else
            fputc(*at, out);
    }
}

/* What is magic goes in code spans, apart from the characters that could end a span or a cell. */
static void write_word(FILE *out, const char *word, bool is_first)
{
    static const char breakers[] = "`|<>&\\[]";
    if (!is_magic(word)) {
        write_escaped(out, word, is_first);
        return;
    }
    while (*word) {
        int length = (int)strcspn(word, breakers);
        if (length > 0)
            fprintf(out, "`%.*s`", length, word);
        else
            write_escaped(out, (char[]){*word, '\0'}, false);
        word += length > 0 ? length : 1;
    }
}

static void write_text(FILE *out, const char *text)
{
    char *printable = text_printable(text + strspn(text, " "), false), *rest = printable;
    for (char *word; (word = strsep(&rest, " ")); fputs(rest ? " " : "", out))
        write_word(out, word, word == printable);
    free(printable);
}

static void write_block(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_text(out, text);
    fputs(after, out);
}

static void begin(struct document *document, const char *title)
{
    write_block(document->out, "## ", title, "\n");
}

static void heading(const struct document *document, const char *text)
{
    write_block(document->out, "\n### ", text, "\n");
}

static void subheading(const struct document *document, const char *text)
{
    write_block(document->out, "\n#### ", text, "\n");
}

static void paragraph(const struct document *document, enum tone tone, const char *text)
{
    bool is_strong = tone == TONE_GOOD || tone == TONE_BAD;
    write_block(document->out,
                is_strong           ? "\n**"
                : tone == TONE_NOTE ? "\n> "
                                    : "\n",
                text, is_strong ? "**\n" : "\n");
}

/* An indented block has no fence that its own text could close. */
static void callout(const struct document *document, const struct callout *callout)
{
    FILE *out = document->out;
    write_block(out, callout->kind == CALLOUT_CLEARED ? "\n#### Cleared: " : "\n#### ",
                callout->message, "\n");
    if (callout->place.file && callout->place.line) {
        write_block(out, "\n", callout->place.file, "");
        fprintf(out, ":%" PRIu64, callout->place.line);
        fprintf(out, callout->remark ? " (%s)\n" : "\n", callout->remark);
    }
    if (callout->quote) {
        char *code = text_printable(callout->quote, false);
        fprintf(out, "\n    %s\n", code);
        free(code);
    }
    const struct grounds *grounds = &callout->grounds;
    if (grounds->via.count > 0) {
        char *callers = via_phrase(callout->process, &grounds->via, LONGEST_VIA);
        write_block(out, "\n", callers, "\n");
        free(callers);
    }
    for (size_t i = 0; i < grounds->evidence_count; i++)
        write_block(out, i ? "- " : "\n- ", grounds->evidence[i], "\n");
    if (callout->advice)
        write_block(out, "\n", callout->advice, "\n");
    if (grounds->coverage)
        write_block(out, "\n<sub>", grounds->coverage, "</sub>\n");
    if (callout->status)
        write_block(out, "\n<sub>", callout->status, "</sub>\n");
}

enum { TITLES = -1, RULE = -2 };

static void write_row(FILE *out, const struct grid *grid, long line)
{
    char room[CELL_ROOM];
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        if (line == RULE)
            fputs(column->look == LOOK_NUMBER ? "| ---: " : "| --- ", out);
        else
            write_block(out, "| ",
                        line == TITLES ? column->title
                                       : grid->text(grid, (size_t)line, column->field, room),
                        " ");
    }
    fputs("|\n", out);
}

static void table(const struct document *document, const char *title, struct grid *grid,
                  size_t limit, const struct place *places)
{
    FILE *out = document->out;
    (void)places, (void)title; /* the first heading of a grid says as much */
    fputc('\n', out);
    write_row(out, grid, TITLES);
    write_row(out, grid, RULE);
    for (size_t line = 0; line < smaller(limit, grid->line_count); line++)
        write_row(out, grid, (long)line);
    if (limit < grid->line_count)
        fprintf(out, "| ... and %zu more |\n", grid->line_count - limit);
    if (grid->has_total)
        write_row(out, grid, (long)grid->line_count);
}

const struct document_format markdown_format = {begin,     heading, subheading,
                                                paragraph, callout, .table = table};
