#include "tui/screen/bars/footer.h"

#include "tui/screen/terminal.h"

static void draw_hint(struct controls *controls, struct pen *pen, int key, const char *name,
                      const char *meaning)
{
    int x = pen->x;
    if (pen->end - x < width_of(name) + 1 + width_of(meaning))
        return;
    pen_text(pen, STYLE_STRONG, name);
    pen_format(pen, STYLE_FAINT, " %s", meaning);
    controls_add_key(controls, pen, x, key);
    pen_skip_to(pen, pen->x + 2, STYLE_PLAIN);
}

static void draw_position(const struct controls *controls, struct pen *pen)
{
    const struct cursor *cursor = controls->focus.cursor;
    char text[160];
    if (!cursor || !controls->focus.sort || (int)cursor->count <= cursor->height)
        return;
    snprintf(text, sizeof text, "  %s/%s",
             format_quantity(quantity_whole((wide)cursor->position + 1, UNIT_COUNT), true).text,
             format_quantity(quantity_whole((wide)cursor->count, UNIT_COUNT), true).text);
    struct pen right = *pen;
    pen_skip_to(&right, pen->end - width_of(text), STYLE_PLAIN);
    pen->end = right.x;
    pen_whole(&right, STYLE_FAINT, text);
}

/* Of a long filter, the end is shown, since that is where the user types. */
static void draw_filter(const struct settings *settings, struct pen *pen)
{
    const char *text = settings->filter;
    pen_text(pen, STYLE_NOTICE, "Filter: ");
    for (int excess = width_of(text) - (pen->end - pen->x) + 1; excess > 0 && *text;)
        excess -= text_next_glyph(&text, output_is_ascii()).width;
    pen_text(pen, STYLE_NOTICE, text);
    pen_text(pen, settings->is_typing ? STYLE_CHOSEN : STYLE_PLAIN, " ");
    pen_skip_to(pen, pen->x + 1, STYLE_PLAIN);
    if (settings->is_typing)
        pen_whole(pen, STYLE_FAINT, " Enter keeps it, Esc clears it");
}

void footer_draw(const struct scene *scene, const struct tabs *tabs, struct controls *controls,
                 struct pen pen)
{
    const struct settings *settings = &scene->settings;
    bool is_replay = scene->replay != NULL, has_list = controls->focus.sort != NULL;
    const struct {
        bool applies;
        int key;
        const char *name, *meaning;
    } hints[] = {
        {true, 'q', "q", "quit"},
        {true, '?', "?", "help"},
        {tabs_are_covered(tabs) || scene->is_alone, ESCAPE, "Esc", "back"},
        {is_replay && !tabs_top(tabs)->ops->step && !tabs_top(tabs)->ops->uses_arrows,
         SPECIAL(KEY_RIGHT), symbol("←→", "<- ->"), "seek"},
        {tabs_top(tabs)->ops->step != NULL, SPECIAL(KEY_RIGHT), symbol("←→", "<- ->"),
         tabs_top(tabs)->ops->steps_through},
        {controls->enter != NULL, '\r', "Enter", controls->enter},
        {controls->has_source, 'v', "v", "source"},
        {controls->has_source && scene->process->code.pieces.count > 0 &&
             !tabs_top(tabs)->ops->steps_through,
         'a', "a", "code"},
        {scene->process != NULL, 'r', "r", "reset"},
        {has_list, 's', "s", "sort"},
        {has_list && !*settings->filter, '/', "/", "filter"},
        {controls->can_group, 'b', "b", "group"},
        {true, 'p', "p", "pause"},
        {is_replay, '+', "+-", "speed"},
        {is_replay, 'm', "m", "range"},
        {controls->has_graph, 'w', "w", "time span"},
        {controls->can_hide_zeros, 'z', "z", controls->hides_zeros ? "show zeros" : "hide zeros"},
        {has_list, 'e', "e", settings->is_exact ? "scaled" : "exact"},
    };
    draw_position(controls, &pen);
    if (settings->is_typing || *settings->filter)
        draw_filter(settings, &pen);
    for (size_t i = 0; !settings->is_typing && i < COUNT_OF(hints); i++) {
        /* A view's own keys come before those that every view has. */
        for (size_t own = 0; hints[i].key == 'r' && own < controls->hint_count; own++)
            draw_hint(controls, &pen, controls->hints[own].key,
                      (char[]){controls->hints[own].key, '\0'}, controls->hints[own].meaning);
        if (hints[i].applies)
            draw_hint(controls, &pen, hints[i].key, hints[i].name, hints[i].meaning);
    }
}
