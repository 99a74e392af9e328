#include "tui/reports/documents/stack_parts.h"

#include "tui/query/stacks/breakdown.h"
#include "tui/query/stacks/flame.h"
#include "tui/query/stacks/hot_spots.h"
#include "tui/reports/documents/sheet.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BOXES = 1500, SHALLOW = 24 };

#define LEAST_BOX 0.001
#define LEAST_SPOT 0.001   /* in a report that is short of room */
#define LEAST_WAITING 0.05 /* of the CPU time, for a flame graph of its own */

size_t write_hot_spots(const struct document *document, const struct process *process, size_t limit)
{
    char room[PLACE_ROOM];
    bool is_page = document_is_page(document);
    struct hot_spots spots = hot_spots_of(process, limit, document->report->filter);
    struct sheet sheet;
    double least = is_page ? 0 : LEAST_SPOT, all = spots.activity.cpu + spots.activity.waiting;
    bool has_waits = false;
    for (const struct hot_spot *spot = spots.ranked.items;
         spot < spots.ranked.items + spots.ranked.count; spot++)
        has_waits |= spot->wait != COMPUTING && spot->share >= least;
    char *headings =
        xasprintf("your line|%s|#time|spent in%s", has_waits ? "#of cpu|#of all" : "#share",
                  is_page ? "|function|called from" : "");
    sheet_begin(&sheet, headings);
    for (size_t i = 0; i < spots.ranked.count; i++) {
        const struct hot_spot *spot = &spots.ranked.items[i];
        if (spot->share < least)
            continue;
        sheet_row(&sheet, stack_place(process, spot->stack));
        sheet_text(&sheet, stack_text(process, spot->stack, room));
        sheet_share(&sheet, spot->wait == COMPUTING ? spot->share : NAN);
        if (has_waits)
            sheet_share(&sheet, fmin(spot->time / all, 1));
        sheet_time(&sheet, spot->time);
        sheet_take(&sheet, hot_spot_spent_in(process, spot));
        if (is_page) {
            sheet_text(&sheet, stack_function(process, spot->stack)->short_name);
            sheet_text(&sheet,
                       spot->via.count ? stack_text(process, *spot->via.stacks, room) : NULL);
        }
    }
    size_t count = sheet.grid.line_count;
    if (count > 0 && is_page) {
        document_section(document, "Hot spots");
        document_say(document, TONE_NOTE,
                     "A line of your code is charged with its own time and with that of the "
                     "libraries which it calls.%s",
                     has_waits ? " \"Of all\" is its share of CPU and waiting time together." : "");
    }
    sheet_write(document, &sheet, "hot spots", limit);
    hot_spots_free(&spots);
    free(headings);
    return count;
}

static int by_total(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->total != b->total ? (a->total < b->total) - (a->total > b->total)
                                : (a->key > b->key) - (a->key < b->key);
}

static const struct view {
    enum division division;
    const char *title, *headings;
    size_t fewest_parts; /* with fewer, it would say nothing */
} views[] = {
    {BY_FUNCTION, "CPU time with callees", "function|#with callees|#itself|place", 1},
    {BY_PACKAGE, "CPU time by package", "package|#with callees|#itself", 3},
    {BY_CLASS, "CPU time by class", "class|#with callees|#itself", 3},
    {BY_FILE, "CPU time by file", "file|#with callees|#itself", 3},
};

static void add_part(struct sheet *sheet, const struct process *process,
                     const struct breakdown *breakdown, const struct part *part)
{
    char room[PLACE_ROOM];
    const struct function *function = stack_function(process, part->stack);
    bool is_function = breakdown->query.division == BY_FUNCTION;
    if (is_function && function->kind == FUNCTION_GAP)
        return;
    sheet_row(sheet, is_function ? stack_place(process, part->stack) : (struct place){0});
    sheet_text(sheet, is_function ? function->short_name
                                  : part_name(process, breakdown->query.division, part));
    sheet_share(sheet, part->total / breakdown->whole);
    sheet_share(sheet, part->own / breakdown->whole);
    if (is_function)
        sheet_text(sheet,
                   function->file
                       ? place_text(process, (struct place){function->file, function->line}, room)
                       : NULL);
}

void write_breakdowns(const struct document *document, const struct process *process, size_t limit)
{
    const char *filter = document->report->filter;
    for (const struct view *view = views; view < views + COUNT_OF(views); view++) {
        struct breakdown breakdown =
            breakdown_of(process, (struct breakdown_query){.division = view->division});
        size_t count = breakdown.parts.count < view->fewest_parts ? 0 : breakdown.parts.count;
        struct sheet sheet;
        sheet_begin(&sheet, view->headings);
        if (count > 1)
            qsort(breakdown.parts.items, count, sizeof(struct part), by_total);
        for (size_t i = 0; i < count; i++)
            if (!filter ||
                function_matches(stack_function(process, breakdown.parts.items[i].stack), filter))
                add_part(&sheet, process, &breakdown, &breakdown.parts.items[i]);
        sheet_write(document, &sheet, view->title, limit);
        breakdown_free(&breakdown);
    }
}

static struct drawn_box drawn_box_of(const struct process *process, const struct flame_box *box,
                                     double whole)
{
    char room[PLACE_ROOM];
    const struct function *function = stack_function(process, box->stack);
    const char *tier = box->is_package ? NULL : stack_frame(process, box->stack)->tier;
    struct place place = box->is_package ? (struct place){0} : stack_place(process, box->stack);
    return (struct drawn_box){box->depth,
                              box->start / whole,
                              box->time / whole,
                              flame_box_name(process, box),
                              xasprintf("%s, %s%s%s%s%s", format_share(box->time / whole).text,
                                        format_time(box->time).text, place.file ? ", " : "",
                                        place_text(process, place, room), tier ? ", " : "",
                                        tier ? tier : ""),
                              box->stack ? function->kind : FUNCTION_GAP,
                              .place = place};
}

/* Leaves out ever wider boxes until the graph is small enough for a page. */
static struct flame bounded_flame(const struct process *process, struct flame_query query)
{
    for (query.least_share = LEAST_BOX;; query.least_share *= 1.5) {
        struct flame flame = flame_of(process, &query);
        if (flame.boxes.count <= MOST_BOXES)
            return flame;
        flame_free(&flame);
    }
}

/* The depth at which its time lies, on average. */
static double depth_of(const struct flame *flame)
{
    double sum = 0;
    for (size_t i = 1; i < flame->boxes.count; i++)
        sum += flame->boxes.items[i].time / flame->boxes.items->time;
    return sum;
}

static void draw(const struct document *document, const struct process *process,
                 const struct flame *flame, struct drawing drawing)
{
    for (size_t i = 0; i < flame->boxes.count && flame->boxes.items->time > 0; i++)
        PUSH(drawing.boxes) =
            drawn_box_of(process, &flame->boxes.items[i], flame->boxes.items->time);
    document_flame(document, &drawing);
}

/* Under a framework the user's code lies deep down, so then the graph with folded libraries leads.
 */
static void write_flame(const struct document *document, const struct process *process,
                        bool is_waiting)
{
    struct flame_query query = {.time.is_waiting = is_waiting};
    struct flame whole = bounded_flame(process, query);
    query.folds_libraries = true;
    struct flame folded = bounded_flame(process, query);
    bool folds = depth_of(&whole) > SHALLOW && depth_of(&folded) < 0.7 * depth_of(&whole);
    if (folds)
        draw(document, process, &folded,
             (struct drawing){.title = is_waiting ? "Waiting time, with libraries folded"
                                                  : "CPU time, with libraries folded"});
    draw(document, process, &whole,
         (struct drawing){is_waiting ? "Waiting time, by every function"
                                     : "CPU time, by every function",
                          .is_folded_away = folds});
    flame_free(&whole);
    flame_free(&folded);
}

void write_flames(const struct document *document, const struct process *process)
{
    struct activity activity = activity_of(process);
    bool is_blocked = activity_is_blocked(&activity),
         waits = activity.waiting - activity.waits[WAIT_CPU] > LEAST_WAITING * activity.cpu;
    if (!profile_has(process, PROFILE_STACKS) && !waits)
        return;
    document_section(document, "Flame graph");
    document_say(
        document, TONE_NOTE,
        "A box is a function, as wide as its time. Below it are the functions that it calls.");
    write_flame(document, process, is_blocked);
    if (waits)
        write_flame(document, process, !is_blocked);
}
