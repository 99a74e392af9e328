#include "tui/screen/widgets/flame_draw.h"

#include <stdio.h>
#include <stdlib.h>

/* The viewer knows no VM's tiers, so those with the most compiled time get the first looks. */
enum { NAMED_TIERS = 3 };
enum look_of_box { BOX_INTERPRETED = NAMED_TIERS, BOX_NATIVE, BOX_MATCH, LOOKS };

static const struct {
    enum style style;
    const char *fill, *ascii_fill, *name;
} looks[LOOKS] = {
    {STYLE_BOX_GREEN, "═", "=", NULL},
    {STYLE_BOX_CYAN, "─", "-", NULL},
    {STYLE_BOX_YELLOW, "┄", "+", NULL},
    [BOX_INTERPRETED] = {STYLE_BOX_RED, "·", ".", "interpreted"},
    [BOX_NATIVE] = {STYLE_BOX_WHITE, "░", ":", "native"},
    [BOX_MATCH] = {STYLE_BOX_MAGENTA, "█", "#", NULL},
};

struct tier {
    const char *name;
    double compiled, interpreted;
};

struct tiers {
    struct tier items[16]; /* from the most compiled time */
    size_t count;
};

static int most_compiled_first(const void *left, const void *right)
{
    const struct tier *a = left, *b = right;
    double ours = a->compiled - a->interpreted, theirs = b->compiled - b->interpreted;
    return (ours < theirs) - (ours > theirs);
}

/* Gives the count of tiers for one that is not among them. */
static size_t find_tier(const struct tiers *tiers, const char *name)
{
    size_t at = 0;
    while (at < tiers->count && tiers->items[at].name != name)
        at++;
    return at;
}

static struct tiers tiers_of(const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    uint32_t interpreted = texts_find(&process->texts, cpu_state_names[CPU_INTERPRETED]),
             compiled = texts_find(&process->texts, cpu_state_names[CPU_COMPILED]);
    struct tiers tiers = {0};
    for (size_t i = 0; i < process->store.frames.count && tiers.count < COUNT_OF(tiers.items);
         i++) {
        const char *name = process->store.frames.items[i].tier;
        if (name && find_tier(&tiers, name) == tiers.count)
            tiers.items[tiers.count++].name = name;
    }
    for (size_t i = 0; i < cpu->row_count; i++) {
        const struct row *row = &cpu->rows.items[i];
        size_t at = find_tier(&tiers, row_label(process, row, CPU_TIER));
        uint32_t state = row_label_id(row, CPU_STATE);
        if (at < tiers.count && (state == compiled || state == interpreted))
            *(state == compiled ? &tiers.items[at].compiled : &tiers.items[at].interpreted) +=
                (double)cell_lifetime(&process->cells.items[row->cell]);
    }
    qsort(tiers.items, tiers.count, sizeof *tiers.items, most_compiled_first);
    return tiers;
}

static size_t look_of(const struct flame_picture *picture, const struct tiers *tiers,
                      const struct flame_box *box)
{
    const struct function *function = stack_function(picture->process, box->stack);
    const char *tier = stack_frame(picture->process, box->stack)->tier;
    if (picture->highlight && box->stack && function_matches(function, picture->highlight))
        return BOX_MATCH;
    if (!tier)
        return function->kind <= FUNCTION_OWN ? BOX_INTERPRETED : BOX_NATIVE;
    size_t at = find_tier(tiers, tier);
    if (at < tiers->count && tiers->items[at].interpreted > tiers->items[at].compiled)
        return BOX_INTERPRETED;
    return smaller(at, NAMED_TIERS - 1);
}

/* The cell at which a moment of the graph lies. What is zoomed to fills the width. */
static int edge_at(const struct flame *flame, double time, int width)
{
    const struct flame_box *zoomed = &flame->boxes.items[flame->zoomed];
    double part = zoomed->time > 0 ? (time - zoomed->start) / zoomed->time : 1;
    return part >= 1 ? width : (int)(part * width + 0.5);
}

bool flame_box_is_visible(const struct flame *flame, uint32_t box, int width)
{
    const struct flame_box *known = &flame->boxes.items[box];
    return edge_at(flame, known->start + known->time, width) > edge_at(flame, known->start, width);
}

/* Where the whole name has no room, its method says more than the start of its class does. */
static const char *fitting_name(const char *name, int room)
{
    const char *method = name + strlen(name);
    while (method > name && !strchr(".#: ", method[-1]))
        method--;
    bool has_method =
        method > name && *method && !is_in_number(*method) && method[-1] != ' ' && *name != '/';
    return width_of(name) > room && has_method ? method : name;
}

static void draw_box(const struct flame_picture *picture, const struct flame_box *box, size_t look,
                     struct pen *pen)
{
    const struct process *process = picture->process;
    uint32_t function = stack_get(process, box->stack)->function;
    enum style style = looks[look].style;
    bool has_exits =
        picture->exits && box->stack && !box->is_package && picture->exits[function].count > 0;
    pen_text(pen, style, symbol("▏", "|"));
    if (function_get(process, function)->kind == FUNCTION_OWN)
        pen_text(pen, style, "*");
    if (has_exits)
        pen_text(pen, style, "!");
    if (pen->end - pen->x >= 2)
        pen_text(pen, style, fitting_name(flame_box_name(process, box), pen->end - pen->x));
    pen_text(pen, style, " ");
    if (has_colours())
        pen_skip_to(pen, pen->end, style);
    while (pen->x < pen->end)
        pen_text(pen, style, symbol(looks[look].fill, looks[look].ascii_fill));
}

void flame_draw(const struct flame_picture *picture, struct controls *controls, struct area area)
{
    const struct flame *flame = picture->flame;
    struct tiers tiers = tiers_of(picture->process);
    for (uint32_t i = 0; i < flame->boxes.count; i++) {
        const struct flame_box *box = &flame->boxes.items[i];
        if (box->depth < picture->top || box->depth - picture->top >= (size_t)area.height)
            continue;
        int x = area.x + edge_at(flame, box->start, area.width);
        struct pen pen = {area.y + (int)(box->depth - picture->top), x,
                          area.x + edge_at(flame, box->start + box->time, area.width),
                          i == picture->selected};
        draw_box(picture, box, look_of(picture, &tiers, box), &pen);
        controls_add(controls, &pen, x, (struct click_target){.kind = CLICK_PART, .list.part = i});
    }
}

void flame_draw_legend(const struct flame_picture *picture, struct pen pen)
{
    struct tiers tiers = tiers_of(picture->process);
    pen_text(&pen, STYLE_FAINT, "* own  ! exits");
    for (size_t step = 0; step < BOX_MATCH; step++) {
        size_t look = step > BOX_INTERPRETED ? step : (step + BOX_INTERPRETED) % BOX_NATIVE;
        const struct tier *tier = &tiers.items[look];
        const char *name = look >= NAMED_TIERS                   ? looks[look].name
                           : tier->compiled >= tier->interpreted ? tier->name
                                                                 : NULL;
        if (!name || pen.end - pen.x < 4 + width_of(name))
            continue;
        pen_skip_to(&pen, pen.x + 2, STYLE_PLAIN);
        pen_text(&pen, looks[look].style,
                 has_colours() ? " " : symbol(looks[look].fill, looks[look].ascii_fill));
        pen_format(&pen, STYLE_FAINT, " %s", name);
    }
}
