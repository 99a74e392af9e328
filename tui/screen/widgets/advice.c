#include "tui/screen/widgets/advice.h"

#include "tui/query/stacks/grounds.h"

#include <stdlib.h>
#include <string.h>

static void read_quote(struct quote *quote, const struct scene *scene, struct place place)
{
    struct source_file file;
    char room[TEXT_ROOM];
    if (quote->file && quote->stream == scene->process->stream && quote->line == place.line &&
        strcmp(quote->file, place.file) == 0)
        return;
    const char *text = source_file_read(&file, scene->sources, scene->process, place.file)
                           ? source_file_line(&file, place.line, room)
                           : NULL;
    quote->stream = scene->process->stream;
    quote->line = place.line;
    quote->is_newer = file.is_newer;
    replace_text(&quote->file, xstrdup(place.file));
    replace_text(&quote->text, text ? xstrdup(text + strspn(text, " ")) : NULL);
    source_file_free(&file);
}

void quote_draw(struct quote *quote, const struct scene *scene, struct place place,
                struct area *area)
{
    char room[PLACE_ROOM];
    if (!place.file || !place.line)
        return;
    read_quote(quote, scene, place);
    if (!quote->text)
        return;
    struct pen pen = area_pen(area);
    pen_format(&pen, STYLE_FAINT, "%s ", place_text(scene->process, place, room));
    if (quote->is_newer)
        pen_text(&pen, STYLE_NOTICE, "(newer than the process) ");
    pen_text(&pen, STYLE_FAINT, symbol("│ ", "| "));
    pen_text(&pen, STYLE_STRONG, quote->text);
}

void advice_draw(struct quote *quote, const struct scene *scene, const struct finding *finding,
                 struct area *area)
{
    enum { LEAST_ADVICE = 2 };
    struct grounds grounds = grounds_of(scene->process, finding);
    const char *advice = finding->advice ? finding->advice : "";
    char *via = via_phrase(scene->process, &grounds.via, LONGEST_VIA);
    quote_draw(quote, scene, (struct place){finding->file, finding->line}, area);
    int wanted = paragraph_height(advice, area->width), spare = area->height - wanted;
    int kept = spare >= 2 || wanted <= LEAST_ADVICE ? wanted : LEAST_ADVICE + (area->height > 4);
    kept = kept < area->height ? kept : area->height;
    area->height -= kept;
    if (area->height > (grounds.evidence_count > 0))
        area_paragraph(area, STYLE_FAINT, via, area->height > 8 ? 2 : 1);
    for (size_t i = 0; i < grounds.evidence_count; i++)
        area_paragraph(area, STYLE_PLAIN, grounds.evidence[i], area->height);
    area->height += kept;
    area_paragraph(area, STYLE_PLAIN, advice, area->height);
    replace_text(&quote->coverage, grounds.coverage ? xstrdup(grounds.coverage) : NULL);
    grounds_free(&grounds);
    free(via);
}

void quote_free(struct quote *quote)
{
    free(quote->file);
    free(quote->text);
    free(quote->coverage);
    *quote = (struct quote){0};
}
