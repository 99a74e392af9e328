/* The compiled code of one function: source, bytecode and machine code side by side. */
#include "tui/query/code/lines.h"
#include "tui/screen/terminal.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>

enum code_field {
    FIELD_OF_TIME,
    FIELD_OF_PLACE,
    FIELD_OF_SOURCE,
    FIELD_OF_BYTECODE,
    FIELD_OF_CODE
};

struct read_file {
    char *name;
    struct source_file file;
};

struct code_view {
    struct view view;
    char *function, *file; /* what was selected; either may be NULL */
    uint64_t line;
    uint32_t shown; /* the id of the version on the screen; 0 until there is one */
    int turn;       /* to the next version or the one before, at the next drawing */
    enum code_part part;
    struct cursor cursor;
    bool is_placed;       /* the cursor has been put on the costliest line */
    VECTOR(size_t) jumps; /* the positions that Esc goes back to */
    VECTOR(struct read_file) files;

    const struct scene *scene; /* this and the rest are as last drawn */
    struct code_sheet sheet;
    code_lines lines;
    char help[CELL_ROOM];
};

static const char *const part_titles[CODE_PARTS] = {"machine code", "bytecode",
                                                    "inlined functions"};

/* An adapter may call a function otherwise than the probe does, so the selected line counts too. */
static bool is_selected_function(const void *data, const struct function *function, uint32_t line)
{
    const struct code_view *self = data;
    if (self->file && function->file && strcmp(self->file, function->file) != 0)
        return false;
    return (self->function && strcmp(self->function, function->name) == 0) ||
           (self->file && function->file && self->line && self->line == line);
}

static const char *source_at(struct code_view *self, struct place place, char room[TEXT_ROOM])
{
    size_t at = 0;
    if (!place.file || !place.line)
        return "";
    while (at < self->files.count && strcmp(self->files.items[at].name, place.file) != 0)
        at++;
    if (at == self->files.count) {
        PUSH(self->files) = (struct read_file){.name = xstrdup(place.file)};
        source_file_read(&self->files.items[at].file, self->scene->sources, self->scene->process,
                         place.file);
    }
    const struct source_file *file = &self->files.items[at].file;
    const char *text = file->problem ? NULL : source_file_line(file, place.line, room);
    return text ? text + strspn(text, " ") : "";
}

/* The place and the bytecode are written where they change, and on the first line of the screen. */
static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    struct code_view *self = grid->data;
    const struct code_line *line = &self->lines.items[position];
    struct place place = code_line_place(&self->sheet, line);
    bool shows_place = line->begins_line || (position == self->cursor.top && line->line);
    switch (field) {
    case FIELD_OF_TIME:
        return line->time > 0
                   ? cell_of_quantity(
                         room, quantity_real(line->time / self->sheet.time, UNIT_PERCENT), false)
                   : "";
    case FIELD_OF_PLACE:
        return shows_place ? place_text(self->sheet.process, place, room) : "";
    case FIELD_OF_SOURCE:
        return shows_place ? source_at(self, place, room) : "";
    case FIELD_OF_BYTECODE:
        return line->bytecode ? line->bytecode->text : "";
    default:
        return code_line_text(&self->sheet, line, room);
    }
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct code_view *self = list->data;
    const struct code_line *line = &self->lines.items[position];
    if (line->kind == CODE_LINE_EXIT)
        return self->sheet.exits[line->item].count > 0 ? STYLE_ALARM : STYLE_FAINT;
    if (line->kind == CODE_LINE_TITLE)
        return STYLE_CHART;
    return column->field == FIELD_OF_PLACE ? STYLE_FAINT
           : line->time > 0                ? STYLE_STRONG
                                           : STYLE_PLAIN;
}

/* The columns keep their widths while the code scrolls. A narrow screen has no room for the source,
 * whose line then shows below the code. */
static void lay_out(struct code_view *self, struct grid *grid, int width)
{
    enum { PLACE_WIDTH = 16, CODE_WIDTH = 36, BYTECODE_WIDTH = 16, WIDE = 110 };
    bool has_bytecode = self->part == CODE_MACHINE && self->sheet.code->bytecodes.count > 0;
    grid_add(grid, "cpu", LOOK_NUMBER, FIELD_OF_TIME, 0)->natural = width_of("100.0%");
    struct column *place = grid_add(grid, "place", LOOK_TEXT, FIELD_OF_PLACE, 1);
    place->keeps_end = true;
    place->natural = PLACE_WIDTH + width / 20;
    place->readable = PLACE_WIDTH;
    if (width >= WIDE || !has_bytecode)
        grid_add(grid, "source", LOOK_TEXT, FIELD_OF_SOURCE, 3)->readable = BYTECODE_WIDTH;
    if (has_bytecode)
        grid_add(grid, "bytecode", LOOK_TEXT, FIELD_OF_BYTECODE, 2)->readable = BYTECODE_WIDTH;
    grid_add(grid, part_titles[self->part], LOOK_TEXT, FIELD_OF_CODE, 0)->readable = CODE_WIDTH;
    for (struct column *column = place + 1; column < grid->columns + grid->column_count; column++) {
        column->natural = width;
        column->is_verbatim = true;
    }
    grid_fit(grid, width);
}

static void forget(struct view *view)
{
    struct code_view *self = (struct code_view *)view;
    code_sheet_free(&self->sheet);
    free(self->lines.items);
    self->lines = (code_lines){0};
}

/* Returns false if there is no version to show. */
static bool choose_version(struct code_view *self, struct area *area)
{
    const struct process *process = self->scene->process;
    code_list versions = code_versions(process, (struct code_wish){is_selected_function, self});
    size_t at = 0, count = versions.count;
    while (at < count && versions.items[at]->id != self->shown)
        at++;
    at = at < count ? (at + count + (size_t)self->turn) % count : 0;
    self->turn = 0;
    if (count > 0) {
        self->is_placed &= self->shown == versions.items[at]->id;
        self->shown = versions.items[at]->id;
        self->sheet = code_sheet_of(process, versions.items[at]);
        self->lines = code_lines_of(&self->sheet, self->part);
        char *title = code_sheet_title(&self->sheet);
        struct pen pen = area_pen(area);
        if (count > 1)
            pen_format(&pen, STYLE_CHOSEN, " %zu of %zu ", at + 1, count);
        pen_format(&pen, STYLE_STRONG, "%s%s", count > 1 ? " " : "", title);
        free(title);
    }
    free(versions.items);
    return count > 0;
}

static size_t costliest_line(const struct code_view *self)
{
    size_t best = 0;
    for (size_t i = 0; i < self->lines.count; i++)
        best = self->lines.items[i].time > self->lines.items[best].time ? i : best;
    return best;
}

/* The position of the instruction that the selected one jumps to, or SIZE_MAX. */
static size_t destination_of(const struct code_view *self)
{
    const struct code_line *line = &self->lines.items[self->cursor.position];
    uint32_t target =
        line->kind == CODE_LINE_INSTRUCTION
            ? code_sheet_find(&self->sheet,
                              self->sheet.code->instructions.items[line->item].destination)
            : NONE;
    for (size_t i = 0; target != NONE && i < self->lines.count; i++)
        if (self->lines.items[i].kind == CODE_LINE_INSTRUCTION &&
            self->lines.items[i].item == target)
            return i;
    return SIZE_MAX;
}

static void offer_keys(struct code_view *self, struct controls *controls)
{
    const struct code_line *line = &self->lines.items[self->cursor.position];
    struct place place = code_line_place(&self->sheet, line);
    char room[PLACE_ROOM], source[TEXT_ROOM];
    snprintf(self->help, sizeof self->help, "%s %s %s",
             place_text(self->sheet.process, place, room), symbol("│", "|"),
             source_at(self, place, source));
    controls->help = place.file && place.line ? self->help : NULL;
    controls->has_source = place.file;
    controls->enter = destination_of(self) != SIZE_MAX ? "follow" : NULL;
    controls_add_hint(controls, 'n', "next hot");
}

static void explain_absence(const struct code_view *self, struct area *area)
{
    char *text =
        !self->function && !self->file
            ? xstrdup("The selected line names no function. Esc goes back.")
            : xasprintf(
                  "No compiled code of %s %s Esc goes back.",
                  self->function ? self->function : "this line",
                  self->scene->live
                      ? "has been read yet. It is read when a sample falls in the function itself. "
                        "So there is none while that is interpreted, does not run, or has all its "
                        "time in what it calls."
                      : "is in the recording so far, which keeps that of the hottest functions.");
    area_paragraph(area, STYLE_PLAIN, text, area->height);
    free(text);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct code_view *self = (struct code_view *)view;
    self->scene = scene;
    forget(view);
    if (!choose_version(self, &area)) {
        explain_absence(self, &area);
        return;
    }
    controls_add_hint(controls, 'b',
                      self->part == CODE_MACHINE    ? "bytecode"
                      : self->part == CODE_BYTECODE ? "inlining"
                                                    : "machine code");
    if (self->lines.count == 0) {
        struct pen pen = area_pen(&area);
        pen_format(&pen, STYLE_PLAIN, "The VM does not tell the %s of this code.",
                   part_titles[self->part]);
        return;
    }
    if (!self->is_placed) {
        self->cursor = (struct cursor){0};
        self->jumps.count = 0;
        cursor_jump(&self->cursor, self->part == CODE_INLINING ? 0 : costliest_line(self),
                    area.height - 1);
    }
    self->is_placed = self->sheet.time > 0 || self->cursor.is_anchored || self->is_placed;
    struct grid grid = {
        .line_count = self->lines.count, .sorted = -1, .text = cell_text, .data = self};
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

static struct request enter(struct view *view, const struct scene *scene)
{
    struct code_view *self = (struct code_view *)view;
    (void)scene;
    PUSH(self->jumps) = self->cursor.position;
    cursor_jump(&self->cursor, destination_of(self), self->cursor.height);
    return (struct request){0};
}

/* Goes to the next line that has time or a taken exit, and from the last to the first. */
static void go_to_next_figure(struct code_view *self)
{
    for (size_t distance = 1; distance < self->lines.count; distance++) {
        size_t position = (self->cursor.position + distance) % self->lines.count;
        const struct code_line *line = &self->lines.items[position];
        if (line->time > 0 ||
            (line->kind == CODE_LINE_EXIT && self->sheet.exits[line->item].count > 0)) {
            cursor_jump(&self->cursor, position, self->cursor.height);
            return;
        }
    }
}

static bool obey(struct view *view, const struct scene *scene, int key)
{
    struct code_view *self = (struct code_view *)view;
    bool goes_back = key == ESCAPE && self->jumps.count > 0;
    (void)scene;
    self->is_placed |= self->lines.count > 0;
    if (goes_back)
        cursor_jump(&self->cursor, self->jumps.items[--self->jumps.count], self->cursor.height);
    if (key == 'n')
        go_to_next_figure(self);
    if (key == 'b') {
        self->part = (self->part + 1) % CODE_PARTS;
        self->is_placed = false;
    }
    return goes_back || key == 'n' || key == 'b' || key == 'a';
}

static void step(struct view *view, const struct scene *scene, int direction)
{
    (void)scene;
    ((struct code_view *)view)->turn = direction;
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct code_view *self = (const struct code_view *)view;
    (void)scene;
    if (self->cursor.position >= self->lines.count)
        return (struct selection){self->function, {self->file, self->line}};
    return (struct selection){
        NULL, code_line_place(&self->sheet, &self->lines.items[self->cursor.position])};
}

static void close_view(struct view *view)
{
    struct code_view *self = (struct code_view *)view;
    for (size_t i = 0; i < self->files.count; i++) {
        free(self->files.items[i].name);
        source_file_free(&self->files.items[i].file);
    }
    free(self->files.items);
    free(self->jumps.items);
    free(self->function);
    free(self->file);
}

static const struct view_ops ops = {.needs_process = true,
                                    .steps_through = "versions",
                                    .draw = draw,
                                    .obey = obey,
                                    .enter = enter,
                                    .selection = selection,
                                    .step = step,
                                    .forget = forget,
                                    .close = close_view};

struct view *code_open(struct selection selection)
{
    struct code_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    self->function = selection.function ? xstrdup(selection.function) : NULL;
    self->file = selection.place.file ? xstrdup(selection.place.file) : NULL;
    self->line = selection.place.line;
    return &self->view;
}
