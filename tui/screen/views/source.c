/* A source file. Its margin has a column for each table that says something of the file's lines. */
#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/stacks/breakdown.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MARGINS = 6 };

/* The grid's fields are the margins by their position, and then these. */
enum source_field { SOURCE_CALLEES = MOST_MARGINS, SOURCE_MARK, SOURCE_NUMBER, SOURCE_TEXT };

struct margin {
    struct result result;      /* the table's rows in this file, grouped by line */
    struct map line_by_number; /* from the number of a line of source to a line of the result */
};

struct source_view {
    struct view view;
    char *name; /* as the process has it; NULL if the selection had no file */
    struct source_file file;
    uint64_t first_number; /* of the line at which it was opened */
    struct cursor cursor;
    struct margin margins[MOST_MARGINS];
    size_t margin_count;
    struct breakdown calls;
    struct map call_by_number; /* from the number of a line of source to a part of `calls` */
    const struct scene *scene; /* as last drawn */
};

static struct query query_of_file(const struct process *process, const struct table *table,
                                  const char *name)
{
    struct query query = query_of_rows(table);
    query_restrict(&query, process, table->file_label, name);
    query.group = LABEL(table->line_label);
    query.hides_zero = true;
    return query;
}

static void forget(struct view *view)
{
    struct source_view *self = (struct source_view *)view;
    for (size_t i = 0; i < MOST_MARGINS; i++) {
        result_free(&self->margins[i].result);
        map_free(&self->margins[i].line_by_number);
        self->margins[i] = (struct margin){0};
    }
    self->margin_count = 0;
    breakdown_free(&self->calls);
    map_free(&self->call_by_number);
}

static void gather_margins(struct source_view *self, const struct process *process)
{
    const struct table **tables = process_tables_in_order(process);
    forget(&self->view);
    for (const struct table **table = tables; *table && self->margin_count < MOST_MARGINS;
         table++) {
        if (!table_has_places(*table) || (*table)->line_label == NO_LABEL)
            continue;
        struct margin *margin = &self->margins[self->margin_count];
        struct query query = query_of_file(process, *table, self->name);
        query_run(&margin->result, process, &query);
        for (uint32_t i = 0; i < margin->result.lines.count; i++) {
            const struct row *row = &(*table)->rows.items[margin->result.lines.items[i].row];
            uint64_t number = row_place(process, *table, row).line;
            if (number > 0 && number <= self->file.line_ends.count)
                map_put(&margin->line_by_number, (uint32_t)number, 0, i);
        }
        self->margin_count += map_count(&margin->line_by_number) > 0;
    }
    free(tables);
}

static void gather_calls(struct source_view *self, const struct process *process)
{
    self->calls = breakdown_of(process, (struct breakdown_query){.division = BY_LINE});
    for (uint32_t i = 0; i < self->calls.parts.count; i++) {
        struct place place = stack_place(process, self->calls.parts.items[i].stack);
        if (place.file && place.line && strcmp(place.file, self->name) == 0)
            map_put(&self->call_by_number, (uint32_t)place.line, 0, i);
    }
}

static const struct part *call_at(const struct source_view *self, size_t position)
{
    uint32_t index = map_get(&self->call_by_number, (uint32_t)position + 1, 0);
    return index == NONE ? NULL : &self->calls.parts.items[index];
}

/* What a margin has for a position in the file, or NULL. */
static const struct line *margin_line(const struct margin *margin, size_t position)
{
    uint32_t index = map_get(&margin->line_by_number, (uint32_t)position + 1, 0);
    return index == NONE ? NULL : &margin->result.lines.items[index];
}

/* The first margin that has something for a position, or NULL. */
static const struct margin *first_margin(const struct source_view *self, size_t position)
{
    for (size_t i = 0; i < self->margin_count; i++)
        if (margin_line(&self->margins[i], position))
            return &self->margins[i];
    return NULL;
}

static bool has_figure(const struct source_view *self, size_t position)
{
    return first_margin(self, position) || call_at(self, position);
}

static const struct finding *finding_at(const struct source_view *self, size_t position)
{
    const struct findings *findings = &self->scene->process->findings;
    for (size_t rank = 0; rank < findings->episodes.count; rank++) {
        const struct finding *finding = findings_ranked(findings, rank);
        if (!finding->ended && finding->line == position + 1 && finding->file &&
            strcmp(finding->file, self->name) == 0)
            return finding;
    }
    return NULL;
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct source_view *self = grid->data;
    if (field == SOURCE_TEXT)
        return source_file_line(&self->file, position + 1, room);
    if (field == SOURCE_MARK)
        return finding_at(self, position) ? "!" : "";
    if (field == SOURCE_NUMBER)
        return memcpy(room, format_digits((wide)position + 1).text, sizeof(struct short_text));
    if (field == SOURCE_CALLEES) {
        const struct part *part = call_at(self, position);
        return part ? cell_of_quantity(
                          room, quantity_real(part->total / self->calls.whole, UNIT_PERCENT), false)
                    : "";
    }
    const struct margin *margin = &self->margins[field];
    const struct line *line = margin_line(margin, position);
    int leading = description_leading_field(margin->result.table->description);
    return line ? cell_of_quantity(room, line_quantity(&margin->result, line, leading),
                                   self->scene->settings.is_exact)
                : "";
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct source_view *self = list->data;
    if (column->field == SOURCE_NUMBER)
        return STYLE_FAINT;
    return finding_at(self, position)   ? STYLE_ALARM
           : has_figure(self, position) ? STYLE_STRONG
                                        : STYLE_PLAIN;
}

static void lay_out(struct source_view *self, struct grid *grid, int width)
{
    enum { READABLE_CODE = 44 };
    const struct process *process = self->scene->process;
    if (map_count(&self->call_by_number) > 0)
        grid_add(grid, "with callees", LOOK_NUMBER, SOURCE_CALLEES, 1);
    for (size_t i = 0; i < self->margin_count; i++) {
        const struct table *table = self->margins[i].result.table;
        bool is_distorted = process->remarks.distortion && table_has(table, TRAIT_SAMPLED);
        struct column *column =
            grid_add(grid, is_distorted ? "distorted" : table->description->title, LOOK_NUMBER,
                     (int)i, (int)i);
        /* The widest figure is measured too, so that the code holds still while it scrolls. */
        const struct result *result = &self->margins[i].result;
        column->natural =
            width_of(format_quantity(line_quantity(result, &result->total,
                                                   description_leading_field(table->description)),
                                     self->scene->settings.is_exact)
                         .text);
    }
    grid_add(grid, "", LOOK_TEXT, SOURCE_MARK, 0)->natural = 1;
    grid_add(grid, "line", LOOK_NUMBER, SOURCE_NUMBER, 0)->natural =
        width_of(format_digits((wide)grid->line_count).text);
    struct column *text = grid_add(grid, "source", LOOK_TEXT, SOURCE_TEXT, 0);
    text->natural = width;
    text->readable = READABLE_CODE;
    text->is_verbatim = true;
    grid_measure(grid, self->cursor.top,
                 smaller(grid->line_count, self->cursor.top + (size_t)self->cursor.height),
                 output_is_ascii());
    grid_fit(grid, width);
}

static void draw_title(const struct source_view *self, struct area *area)
{
    area_paragraph(area, STYLE_STRONG, self->file.path, 2);
    if (self->file.is_newer)
        area_paragraph(area, STYLE_NOTICE,
                       "This file is newer than the process, so its lines may have moved.", 1);
    if (self->first_number > self->file.line_ends.count) {
        struct pen pen = area_pen(area);
        pen_format(&pen, STYLE_NOTICE, "It has no line %s, so it is not what the process runs.",
                   format_digits(self->first_number).text);
    }
}

static void offer_keys(const struct source_view *self, struct controls *controls)
{
    const struct finding *finding = finding_at(self, self->cursor.position);
    controls->enter = has_figure(self, self->cursor.position) ? "details" : NULL;
    controls->help = finding              ? finding->message
                     : self->margin_count ? "The key v goes to the next line that has a figure."
                                          : NULL;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct source_view *self = (struct source_view *)view;
    self->scene = scene;
    if (!self->name || self->file.problem) {
        area_paragraph(&area, STYLE_PLAIN,
                       self->name ? self->file.problem
                                  : "The VM names no source file for this. Esc goes back.",
                       area.height);
        return;
    }
    draw_title(self, &area);
    if (area.height < 2)
        return;
    gather_margins(self, scene->process);
    gather_calls(self, scene->process);
    struct grid grid = {
        .line_count = self->file.line_ends.count, .sorted = -1, .text = cell_text, .data = self};
    if (self->cursor.count == 0 && self->first_number > 0)
        cursor_jump(&self->cursor, smaller(self->first_number - 1, grid.line_count),
                    area.height - 1);
    cursor_settle(&self->cursor, grid.line_count, area.height - 1, SIZE_MAX);
    lay_out(self, &grid, area.width);
    list_draw(&(struct list){.grid = &grid,
                             .handle.cursor = &self->cursor,
                             .is_focused = true,
                             .style_of = style_of,
                             .data = self},
              controls, &area);
    offer_keys(self, controls);
}

/* Opens the rows behind the first figure of the selected line, or else its function. */
static struct request enter(struct view *view, const struct scene *scene)
{
    const struct source_view *self = (struct source_view *)view;
    const struct margin *margin = first_margin(self, self->cursor.position);
    if (!margin) {
        uint32_t stack = call_at(self, self->cursor.position)->stack;
        return (struct request){.open = function_open(stack_get(scene->process, stack)->function,
                                                      (struct time_choice){0})};
    }
    struct query query = query_drill(&margin->result, margin_line(margin, self->cursor.position));
    query.group = 0;
    return (struct request){.open = table_open_query(scene, query)};
}

/* Goes to the next line that has a figure, and from the last to the first. */
static void next_place(struct view *view, const struct scene *scene)
{
    struct source_view *self = (struct source_view *)view;
    struct cursor *cursor = &self->cursor;
    (void)scene;
    for (size_t distance = 1; distance < cursor->count; distance++) {
        size_t position = (cursor->position + distance) % cursor->count;
        if (has_figure(self, position)) {
            cursor_jump(cursor, position, cursor->height);
            return;
        }
    }
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct source_view *self = (const struct source_view *)view;
    const struct part *part = call_at(self, self->cursor.position);
    return part ? selection_of_stack(scene->process, part->stack)
                : (struct selection){NULL, {self->name, self->cursor.position + 1}};
}

static void close_view(struct view *view)
{
    struct source_view *self = (struct source_view *)view;
    source_file_free(&self->file);
    free(self->name);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .enter = enter,
                                    .selection = selection,
                                    .next_place = next_place,
                                    .forget = forget,
                                    .close = close_view};

struct view *source_open(const struct scene *scene, struct place place)
{
    struct source_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    self->first_number = place.line;
    if (place.file) {
        self->name = xstrdup(place.file);
        source_file_read(&self->file, scene->sources, scene->process, place.file);
    }
    return &self->view;
}
