#include "tui/screen/widgets/pane_draw.h"

#include "tui/query/columns.h"
#include "tui/query/fields.h"
#include "tui/query/order.h"
#include "tui/screen/widgets/list.h"
#include "tui/screen/widgets/sparklines.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REMARK_LINES = 4 };

struct drawing {
    struct result_grid view;
    struct sparklines sparklines;
};

static bool is_distorted(const struct result *result)
{
    return result->process->remarks.distortion && table_has(result->table, TRAIT_SAMPLED);
}

static const char *why_empty(const struct result *result)
{
    const struct table *table = result->table;
    if (table_is_empty(result->process, table))
        return table->is_complete && !table_has(table, TRAIT_SAMPLED) ? "There have been none."
               : table->description->if_empty                         ? table->description->if_empty
                                              : "Nothing has been counted yet.";
    if (result->query.filter)
        return "No row matches the filter. Esc clears it.";
    return table_has(table, TRAIT_SAMPLED) ? "No CPU time has been used in this span."
           : result->query.hides_zero      ? "Every row is zero. The key z shows them."
                                           : "There are no such rows at this moment.";
}

static void add_sentence(char **text, const char *sentence)
{
    if (sentence)
        replace_text(text, xasprintf("%s%s%s", *text, **text ? " " : "", sentence));
}

/* An allocated paragraph on why the table is empty, or how to read it. A brief pane keeps the
 * host's note only while it is new, or while it says why there are no samples. */
static char *remarks_on(const struct pane *pane, const struct scene *scene, bool is_brief)
{
    const struct result *result = &pane->result;
    const struct table *table = result->table;
    const char *note = process_note(result->process, table->shape.name);
    bool lacks_samples = table_has(table, TRAIT_SAMPLED) && !table->is_complete;
    uint64_t age = table_staleness(result->process, table);
    char *text = xstrdup("");
    add_sentence(&text, table->overflowed ? OVERFLOW_NOTE : NULL);
    add_sentence(&text, table->is_lower_bound ? LOWER_BOUND_NOTE : NULL);
    add_sentence(&text,
                 !is_brief && is_distorted(result) ? result->process->remarks.distortion : NULL);
    add_sentence(&text, !is_brief || lacks_samples || scene_has_new_note(scene) ? note : NULL);
    if (result->lines.count == 0 && !(*text && table_is_empty(result->process, table)))
        add_sentence(&text, why_empty(result));
    if (!is_brief && result->lines.count > 0 && result->query.hides_zero && pane->has_many_zeros &&
        !table_has(table, TRAIT_SAMPLED))
        add_sentence(&text, "Rows that are zero are hidden; z shows them.");
    if (age > process_staleness(result->process))
        replace_text(&text,
                     xasprintf("These values are %s old. %s", format_duration(age).text, text));
    return text;
}

static int remarks_height(const struct result *result, const char *remarks, int width)
{
    int lines = paragraph_height(remarks, width);
    return lines < MOST_REMARK_LINES || result->lines.count == 0 ? lines : MOST_REMARK_LINES;
}

/* The first screen has the total of the samples in its header. */
static bool has_brief_total(const struct result *result)
{
    return table_has(result->table, TRAIT_ADDS_UP) && !table_has(result->table, TRAIT_SAMPLED) &&
           result->lines.count > 1;
}

int pane_height(const struct pane *pane, const struct scene *scene, int width)
{
    enum { PLENTY = 10000 };
    const struct result *result = &pane->result;
    char *remarks = remarks_on(pane, scene, true);
    int height = 1 + (int)smaller(result->lines.count, PLENTY) + has_brief_total(result) +
                 remarks_height(result, remarks, width);
    free(remarks);
    return height;
}

static void draw_chart(const struct list *list, struct pen *pen, size_t position,
                       const struct column *column)
{
    const struct drawing *drawing = list->data;
    const struct result *result = drawing->view.result;
    if (column->look == LOOK_TREND) {
        sparklines_draw(&drawing->sparklines, pen, position);
    } else if (position < list->grid->line_count) {
        struct quantity share = line_quantity(result, result_line(result, position), FIELD_BAR);
        pen_bar(pen, column->width, share.form == QUANTITY_ABSENT ? 0 : share.real);
    }
}

static bool has_active_finding(const struct result *result, size_t position)
{
    const struct findings *findings = &result->process->findings;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        const struct finding *finding = &findings->episodes.items[i];
        if (!finding->ended && finding->table == result->table->index &&
            finding->row < result->table->row_count &&
            result->line_of_row.items[finding->row] == result->ranks.items[position].line)
            return true;
    }
    return false;
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct result *result = ((const struct drawing *)list->data)->view.result;
    const struct line *line = result_line(result, position);
    const struct row *row = line_row(result, line);
    if (column->field < FIELD_VALUE && has_active_finding(result, position))
        return STYLE_ALARM;
    if (row && row->kind == KIND_RATIO)
        return column->field == FIELD_KIND ? STYLE_FAINT : STYLE_PLAIN;
    bool is_idle = column->field == FIELD_RATE ? line->growth == 0 : line->value == 0;
    return is_idle || column->field == FIELD_KIND ? STYLE_FAINT : STYLE_PLAIN;
}

/* The labels in which two lines differ. A line number is shown in its file's column. */
static label_set differences(const struct result *result, size_t a, size_t b)
{
    const struct table *table = result->table;
    label_set different = 0;
    for (int i = 0; i < (int)table->label_count; i++)
        if (line_label_id(result, result_line(result, a), i) !=
            line_label_id(result, result_line(result, b), i))
            different |= LABEL(i == table->line_label ? table->file_label : i);
    return different;
}

/* Finds a column that was dropped although two visible lines differ in nothing else that is shown.
 */
static struct column *missing_column(const struct pane *pane, struct grid *grid, size_t first,
                                     size_t end)
{
    label_set shown = 0, dropped = 0;
    for (const struct column *column = grid->columns;
         column < grid->columns + grid->column_count && column->field < FIELD_VALUE; column++)
        *(column->width ? &shown : &dropped) |= LABEL(column->field);
    dropped &= ~pane->needed_labels;
    for (size_t a = first; dropped && a < end; a++) {
        for (size_t b = first; b < a; b++) {
            label_set different = differences(&pane->result, a, b);
            struct column *best = NULL;
            for (int i = 0; !(different & shown) && i < COLUMN_LIMIT; i++)
                if (different & dropped & LABEL(i) &&
                    (!best || grid_column(grid, i)->priority < best->priority))
                    best = grid_column(grid, i);
            if (best)
                return best;
        }
    }
    return NULL;
}

static void lay_out(struct pane *pane, struct grid *grid, size_t first, size_t end, int width)
{
    grid_measure(grid, first, end, output_is_ascii());
    grid_hold_widths(grid, pane->widths);
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++)
        if (column->field < FIELD_VALUE && pane->needed_labels & LABEL(column->field))
            column->priority = 0;
    grid_fit(grid, width);
    for (struct column *column; (column = missing_column(pane, grid, first, end));) {
        pane->needed_labels |= LABEL(column->field);
        column->priority = 0;
        grid_fit(grid, width);
    }
}

/* Orders the lines that are visible, and returns the end of them. */
static size_t settle(struct pane *pane, int height, bool is_brief)
{
    struct result *result = &pane->result;
    struct cursor *cursor = &pane->cursor;
    size_t found =
        cursor_follows_item(cursor) ? order_position(result, (uint32_t)cursor->id) : SIZE_MAX;
    size_t count = is_brief ? smaller(result->lines.count, height > 0 ? (size_t)height : 0)
                            : result->lines.count;
    size_t end = cursor_settle(cursor, count, height, found);
    order_range(result, cursor->top, larger(end, cursor->position + 1));
    cursor->id = result_line(result, cursor->position)->id;
    return end;
}

static void offer_keys(const struct pane *pane, struct controls *controls)
{
    const struct result *result = &pane->result;
    const struct table *table = result->table;
    const char *help = line_help(result, result_line(result, pane->cursor.position));
    controls->help = help ? help : table->description->help;
    controls->enter = pane->cursor.count ? "details" : NULL;
    controls->has_source = pane->cursor.count && table_has_places(table);
    controls->can_group = table->description->groupings[0] && pane->cursor.count;
    controls->can_hide_zeros = !table_has(table, TRAIT_SAMPLED);
    controls->hides_zeros = result->query.hides_zero;
}

static void mark_titles(struct grid *grid, const struct result *result, bool is_brief)
{
    const struct description *description = result->table->description;
    struct column *leading = grid_column(grid, description_leading_field(description));
    if (is_distorted(result))
        column_set_title(leading, "distorted");
    if (is_brief)
        columns_name_table(grid, result->table);
}

void pane_draw(struct pane *pane, const struct scene *scene, struct controls *controls,
               struct area *area, struct pane_look look)
{
    const struct result *result = &pane->result;
    struct drawing drawing = {.view.is_exact = scene->settings.is_exact};
    struct grid *grid = &drawing.view.grid;
    char *remarks = remarks_on(pane, scene, look.is_brief);
    columns_choose(&drawing.view, result, WITH_RATES | (look.is_brief ? 0 : WITH_DETAILS));
    mark_titles(grid, result, look.is_brief);
    int remark_lines = remarks_height(result, remarks, area->width),
        spare = area->height - 1 - (result->lines.count > 0);
    remark_lines = remark_lines < spare ? remark_lines : spare > 0 ? spare : 0;
    grid->has_total &= area->height - remark_lines > 2 + look.is_brief &&
                       (!look.is_brief || has_brief_total(result));

    size_t end = settle(pane, area->height - 1 - grid->has_total - remark_lines, look.is_brief);
    lay_out(pane, grid, pane->cursor.top, end, area->width);
    struct column *trend = grid_column(grid, FIELD_TREND);
    if (trend->width) {
        sparklines_gather(&drawing.sparklines, result, pane->cursor.top, end, (size_t)trend->width);
        column_title_period(trend, drawing.sparklines.period.length);
    }
    if (look.is_focused)
        offer_keys(pane, controls);
    list_draw(&(struct list){.grid = grid,
                             .handle = {&pane->cursor, &pane->query.sort, &pane->query.is_inverted,
                                        look.part},
                             .is_focused = look.is_focused,
                             .hides_selection = look.hides_selection,
                             .draw_chart = draw_chart,
                             .style_of = style_of,
                             .data = &drawing},
              controls, area);
    if (remark_lines > 0)
        area_paragraph(area, result->table->overflowed ? STYLE_NOTICE : STYLE_PLAIN, remarks,
                       remark_lines);
    sparklines_free(&drawing.sparklines);
    free(remarks);
}
