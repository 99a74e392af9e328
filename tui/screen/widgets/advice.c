#include "tui/screen/widgets/advice.h"

#include "tui/model/names.h"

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
    replace(&quote->file, xstrdup(place.file));
    replace(&quote->text, text ? xstrdup(text + strspn(text, " ")) : NULL);
    source_file_free(&file);
}

static void draw_quote(struct quote *quote, const struct scene *scene, struct place place,
                       struct area *area)
{
    char room[PLACE_ROOM];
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
                 struct area *area, int most_lines)
{
    if (finding->file && finding->line)
        draw_quote(quote, scene, (struct place){finding->file, finding->line}, area);
    if (finding->advice && most_lines > 0)
        area_paragraph(area, STYLE_PLAIN, finding->advice, most_lines);
}

void quote_free(struct quote *quote)
{
    free(quote->file);
    free(quote->text);
    *quote = (struct quote){0};
}
