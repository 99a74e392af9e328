#include "tui/screen/widgets/list.h"

#include "tui/screen/widgets/ellipsis.h"

static void draw_cell(struct pen *pen, const struct column *column, enum style style,
                      const char *text)
{
    struct pen cell = {pen->y, pen->x,
                       pen->x + column->width < pen->end ? pen->x + column->width : pen->end,
                       pen->is_selected};
    if (column->look == LOOK_NUMBER)
        pen_skip_to(&cell, cell.end - width_of(text), style);
    pen_text(&cell, style, text);
    pen_skip_to(&cell, cell.end, style);
    pen->x = cell.x;
}

static void draw_titles(const struct list *list, struct controls *controls, struct pen pen)
{
    const struct grid *grid = list->grid;
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (!column->width)
            continue;
        char title[sizeof column->title + 4];
        const char *arrow = grid->is_descending ? symbol("▼", "v") : symbol("▲", "^");
        snprintf(title, sizeof title, "%.47s%s", column->title,
                 column->field == grid->sorted ? arrow : "");
        int x = pen.x;
        draw_cell(&pen, column, STYLE_TITLE, title);
        pen_skip_to(&pen, pen.x + COLUMN_GAP, STYLE_TITLE);
        if (column->look != LOOK_TEXT && column->look != LOOK_NUMBER)
            continue;
        controls_add(controls, &pen, x,
                     (struct click_target){.kind = CLICK_SORT,
                                           .argument = (size_t)column->field,
                                           .list = list->handle});
        if (list->is_focused && (!column->is_echo || column->field == grid->sorted))
            controls->sortable[controls->sortable_count++] = column->field;
    }
    pen_skip_to(&pen, pen.end, STYLE_TITLE);
}

/* `fitted` has, by column, the visible texts of those that are too narrow for some of them. */
static void draw_line(const struct list *list, char **const *fitted, struct pen *pen, size_t line)
{
    const struct grid *grid = list->grid;
    char room[CELL_ROOM];
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (!column->width)
            continue;
        int next = pen->x + column->width + COLUMN_GAP;
        enum style style =
            line == grid->line_count ? STYLE_STRONG : list->style_of(list, line, column);
        char **texts = line < grid->line_count ? fitted[column - grid->columns] : NULL;
        if (texts)
            draw_cell(pen, column, style, texts[line - list->handle.cursor->top]);
        else if (column->look == LOOK_TEXT || column->look == LOOK_NUMBER)
            draw_cell(pen, column, style, grid->text(grid, line, column->field, room));
        else
            list->draw_chart(list, pen, line, column);
        pen_skip_to(pen, next, STYLE_PLAIN);
    }
    pen_skip_to(pen, pen->end, STYLE_PLAIN);
}

void list_draw(const struct list *list, struct controls *controls, struct area *area)
{
    const struct grid *grid = list->grid;
    const struct cursor *cursor = list->handle.cursor;
    size_t end =
        smaller(cursor->count, cursor->top + (size_t)(cursor->height > 0 ? cursor->height : 0));
    char **fitted[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct column *column = &grid->columns[i];
        if (column->look == LOOK_TEXT && !column->is_verbatim && column->width > 0 &&
            column->width < column->natural)
            fitted[i] = ellipsis_fit(grid, column, cursor->top, end);
    }
    if (list->is_focused)
        controls->focus = list->handle;
    draw_titles(list, controls, area_pen(area));
    for (size_t line = cursor->top; line < end; line++) {
        struct pen pen = area_pen(area);
        pen.is_selected = list->is_focused && !list->hides_selection && line == cursor->position;
        draw_line(list, fitted, &pen, line);
        controls_add(
            controls, &pen, area->x,
            (struct click_target){.kind = CLICK_LINE, .argument = line, .list = list->handle});
    }
    if (grid->has_total) {
        struct pen pen = area_pen(area);
        draw_line(list, fitted, &pen, grid->line_count);
    }
    for (size_t i = 0; i < grid->column_count; i++)
        ellipsis_free(fitted[i]);
}
