#include "tui/reports/diff/shift_parts.h"

#include "tui/reports/documents/sheet.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BOXES = 1500 };

#define LEAST_PART 0.001 /* of the time, for a box or a change to be shown */

static char *change_text(const struct tally *tally)
{
    return xasprintf("%s%s", tally_change(tally) > 0 ? "+" : "",
                     format_time(tally_change(tally)).text);
}

static bool is_wanted(const struct document *document, const struct shift *shift,
                      const struct tally *tally)
{
    const double *totals = shift->paths.items->tally.times;
    struct sighting seen = tally_latest(tally);
    return fabs(tally_change(tally)) >= LEAST_PART * fmax(totals[BEFORE], totals[AFTER]) &&
           (!document->report->filter ||
            function_matches(stack_function(seen.process, seen.stack), document->report->filter));
}

/* The source at hand is taken to be the newer, so only a place on the second side leads to it. */
static struct place place_of(const struct tally *tally)
{
    struct sighting seen = tally->seen[AFTER];
    return seen.process ? stack_place(seen.process, seen.stack) : (struct place){0};
}

/* Takes over the name. */
static void add_row(struct sheet *sheet, char *name, const struct tally *tally)
{
    char room[PLACE_ROOM];
    sheet_row(sheet, place_of(tally));
    sheet_take(sheet, name);
    sheet_take(sheet, change_text(tally));
    for (enum side side = 0; side < SIDES; side++) {
        struct sighting seen = tally->seen[side];
        struct place place =
            seen.process ? stack_place(seen.process, seen.stack) : (struct place){0};
        sheet_time(sheet, tally->times[side]);
        sheet_text(sheet, place.file ? place_text(seen.process, place, room) : NULL);
    }
}

void write_shifted_spots(const struct document *document, const struct shift *shift, size_t limit)
{
    struct sheet sheet;
    sheet_begin(&sheet, "your code|#change|#before|at|#after|at");
    for (size_t i = 0; i < shift->spots.count; i++)
        if (is_wanted(document, shift, &shift->spots.items[i].tally))
            add_row(&sheet, spot_phrase(&shift->spots.items[i]), &shift->spots.items[i].tally);
    sheet_write(document, &sheet, "your code, with the libraries that it calls", limit);
}

/* The framework around the user's code changes with all of it, and would fill a short list. */
static bool is_telling(const struct document *document, struct sighting seen)
{
    enum function_kind kind = stack_function(seen.process, seen.stack)->kind;
    return kind != FUNCTION_GAP && (document_is_page(document) || kind != FUNCTION_LIBRARY ||
                                    stack_get(seen.process, seen.stack)->own);
}

void write_shifted_functions(const struct document *document, const struct shift *shift,
                             size_t limit)
{
    struct sheet sheet;
    sheet_begin(&sheet, "function, with callees|#change|#before|at|#after|at");
    for (size_t i = 0; i < shift->functions.count; i++) {
        const struct tally *tally = &shift->functions.items[i];
        struct sighting seen = tally_latest(tally);
        if (is_wanted(document, shift, tally) && is_telling(document, seen))
            add_row(&sheet, xstrdup(stack_function(seen.process, seen.stack)->short_name), tally);
    }
    sheet_write(document, &sheet, "every function, with its callees", limit);
}

static struct drawn_box box_of(const struct shifted_path *path, double start, double width,
                               double largest)
{
    const struct tally *tally = &path->tally;
    struct sighting seen = tally_latest(tally);
    const struct function *function = path->depth ? stack_function(seen.process, seen.stack) : NULL;
    char *change = change_text(tally);
    replace_text(&change,
                 xasprintf("%s, from %s to %s", change, format_time(tally->times[BEFORE]).text,
                           format_time(tally->times[AFTER]).text));
    return (struct drawn_box){
        path->depth,
        start,
        width,
        function ? function->short_name : "all",
        change,
        function ? function->kind : FUNCTION_GAP,
        copysign(sqrt(fabs(tally_change(tally)) / largest), tally_change(tally)),
        place_of(tally)};
}

static size_t count_at_least(const struct shift *shift, enum side side, double time)
{
    size_t count = 0;
    for (size_t i = 0; i < shift->paths.count; i++)
        count += shift->paths.items[i].tally.times[side] >= time;
    return count;
}

static void write_flame(const struct document *document, const struct shift *shift, enum side side,
                        const char *title)
{
    struct drawing drawing = {title, .shows_change = true, .is_folded_away = side == BEFORE};
    double whole = shift->paths.items->tally.times[side], least = LEAST_PART * whole;
    double *edges =
        xcalloc(shift->paths.count, sizeof *edges); /* where each one's next child goes */
    double largest = 1; /* of the changes, which gets the strongest colour */
    for (size_t i = 0; i < shift->paths.count; i++)
        largest = fmax(largest, fabs(tally_change(&shift->paths.items[i].tally)));
    while (count_at_least(shift, side, least) > MOST_BOXES)
        least *= 1.5;
    for (size_t i = 0; i < shift->paths.count; i++) {
        const struct shifted_path *path = &shift->paths.items[i];
        if (path->tally.times[side] < least)
            continue;
        double width = path->tally.times[side] / whole;
        edges[i] = edges[path->parent];
        PUSH(drawing.boxes) = box_of(path, edges[i], width, largest);
        edges[path->parent] += i > 0 ? width : 0;
    }
    document_flame(document, &drawing);
    free(edges);
}

void write_shifted_flames(const struct document *document, const struct shift *shift)
{
    if (shift->paths.count < 2)
        return;
    document_section(document, "Flame graph");
    write_flame(document, shift, AFTER, "Each box is as wide as its time after the change");
    write_flame(document, shift, BEFORE,
                "Each box is as wide as its time before, which shows what has gone");
}
