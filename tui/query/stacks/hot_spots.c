#include "tui/query/stacks/hot_spots.h"

#include <math.h>
#include <stdlib.h>

/* With less of the time than this under own lines, the answer lies in a library. */
#define LEAST_OWN_PART 0.1

/* A callee is named from the first of these parts of a line's time, and stands for it from the
 * second. */
#define TELLING_PART 0.2
#define WHOLE_PART 0.8

/* The stacks of a large profile fit no cache, so each is fetched so many rows before its turn. */
enum { LOOK_AHEAD = 24 };

struct candidate {
    uint32_t id, rank; /* the rank counts from 1, and is 0 for one that is not kept */
    int precedence;
    bool is_own;
    double time;
};

struct ranking {
    const struct process *process;
    const char *filter;
    struct hot_spots spots;
    VECTOR(struct candidate) candidates;
    uint32_t *by_id; /* a candidate's position plus one */
    double own_time, time;
};

static const struct table *table_of(const struct process *process, bool is_waiting)
{
    return choice_table(process, (struct time_choice){is_waiting, 0});
}

static bool is_wanted(const struct ranking *ranking, const struct row *row, bool is_waiting)
{
    const struct process *process = ranking->process;
    uint32_t stack = row_stack(row, STACKS_STACK);
    const char *thread = row_label(process, row, is_waiting ? WAITS_THREAD : STACKS_THREAD);
    return function_matches(stack_function(process, stack_blamed(process, stack)),
                            ranking->filter) ||
           function_matches(stack_function(process, stack_callee(process, stack)),
                            ranking->filter) ||
           (thread && strcasestr(thread, ranking->filter));
}

/* Waiting for a CPU is no fault of the line that happened to run, so it always comes last. */
static int precedence_of(const struct activity *activity, enum wait_kind wait)
{
    return wait == WAIT_CPU ? 2 : wait != COMPUTING && !activity_is_blocked(activity);
}

/* Until they are ranked, `ranks` holds each row's candidate. */
static void gather(struct ranking *ranking, bool is_waiting)
{
    const struct process *process = ranking->process;
    const struct table *table = table_of(process, is_waiting);
    uint32_t *numbers = ranking->spots.ranks[is_waiting] =
        xcalloc(table ? table->row_count : 0, sizeof *numbers);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        if (i + LOOK_AHEAD < table->row_count)
            __builtin_prefetch(&stack_get(process, row_stack(row + LOOK_AHEAD, STACKS_STACK))->own);
        double time = choice_amount(process, (struct time_choice){is_waiting, 0}, row);
        uint32_t stack = row_main_stack(process, table, row), line = stack_blamed(process, stack);
        if (time == 0 || !line || (ranking->filter && !is_wanted(ranking, row, is_waiting)))
            continue;
        enum wait_kind wait = is_waiting ? row_wait_kind(process, row) : COMPUTING;
        uint32_t id = stack_get(process, stack)->blamed_site * (COMPUTING + 1) + wait;
        bool is_own = line == stack_get(process, stack)->own;
        if (!ranking->by_id[id]) {
            PUSH(ranking->candidates) =
                (struct candidate){.id = id,
                                   .precedence = precedence_of(&ranking->spots.activity, wait),
                                   .is_own = is_own};
            ranking->by_id[id] = (uint32_t)ranking->candidates.count;
        }
        struct candidate *candidate = &ranking->candidates.items[ranking->by_id[id] - 1];
        numbers[i] = ranking->by_id[id];
        candidate->time += time;
        ranking->time += candidate->precedence == 0 ? time : 0;
        ranking->own_time += candidate->precedence == 0 && is_own ? time : 0;
    }
}

static bool precedes(const struct candidate *a, const struct candidate *b)
{
    return a->precedence != b->precedence ? a->precedence < b->precedence : a->time > b->time;
}

/* Few of the candidates are kept, so each is put in its place among the best so far. */
static void choose(struct ranking *ranking, size_t most)
{
    bool needs_libraries = ranking->own_time < LEAST_OWN_PART * ranking->time;
    size_t count = 0;
    most = smaller(most, ranking->candidates.count);
    struct candidate **best = xcalloc(most + 1, sizeof *best);
    for (size_t i = 0; i < ranking->candidates.count; i++) {
        struct candidate *candidate = &ranking->candidates.items[i];
        if (!candidate->is_own && !needs_libraries)
            continue;
        size_t at = count;
        for (; at > 0 && precedes(candidate, best[at - 1]); at--)
            best[at] = best[at - 1];
        best[at] = candidate;
        count = smaller(count + 1, most);
    }
    for (size_t i = 0; i < count; i++) {
        best[i]->rank = (uint32_t)i + 1;
        PUSH(ranking->spots.ranked) = (struct hot_spot){
            .wait = best[i]->id % (COMPUTING + 1), .time = best[i]->time, .id = best[i]->id};
    }
    free(best);
}

/* A kind of waiting is named by the sentence, so only a function or a system call adds to it. */
static bool has_callee(const struct process *process, const struct hot_spot *spot)
{
    return spot->callee_part >= TELLING_PART &&
           (spot->wait == COMPUTING ||
            stack_function(process, spot->callee)->kind != FUNCTION_STATE);
}

char *hot_spot_spent_in(const struct process *process, const struct hot_spot *spot)
{
    char *callee = has_callee(process, spot) ? callee_phrase(process, spot->callee) : NULL, *phrase;
    const char *name = stack_telling_name(process, spot->stack);
    if (spot->wait != COMPUTING)
        phrase = xasprintf("%s%s%s", wait_phrases[spot->wait].title, callee ? " in " : "",
                           callee ? callee : "");
    else if (!callee)
        phrase = xasprintf("%s itself", name                                      ? name
                                        : stack_frame(process, spot->stack)->line ? "the line"
                                                                                  : "the function");
    else
        phrase = spot->callee_part >= WHOLE_PART
                     ? xstrdup(callee)
                     : xasprintf("%.0f%% in %s", 100 * spot->callee_part, callee);
    free(callee);
    return phrase;
}

static char *computing_message(const struct process *process, const struct hot_spot *spot,
                               bool is_near)
{
    char room[PLACE_ROOM], *text;
    const char *place = stack_text(process, spot->stack, room),
               *name = stack_telling_name(process, spot->stack);
    char *callee = has_callee(process, spot) ? callee_phrase(process, spot->callee) : NULL;
    const char *verb = stack_function(process, spot->callee)->kind == FUNCTION_STATE ? "is in"
                       : callee && *callee == '/'                                    ? "matches"
                                                                                     : "calls";
    if (!callee)
        text = xasprintf("%s%s%s", place, name ? ", in " : "", name ? name : "");
    else if (spot->callee_part >= WHOLE_PART)
        text = xasprintf("%s %s %s", place, verb, callee);
    else
        text = xasprintf("%s, %.0f%% of it in %s", place, 100 * spot->callee_part, callee);
    if (is_near)
        replace_text(&text, xasprintf("near %s", text));
    replace_text(&text, finding_message(spot->share, text));
    free(callee);
    return text;
}

static char *waiting_message(const struct process *process, const struct activity *activity,
                             const struct hot_spot *spot)
{
    char room[PLACE_ROOM], holder_room[PLACE_ROOM];
    const struct wait_phrase *phrase = &wait_phrases[spot->wait];
    const char *place = stack_text(process, spot->stack, room);
    double threads =
        fmax(spot->threads, activity->elapsed > 0 ? spot->time / activity->elapsed : 0);
    char *message =
        threads >= 1.5
            ? xasprintf("%.0f threads %s at %s", threads, phrase->many, place)
            : xasprintf("%.0f%% of the time: %s %s", 100 * spot->share, place, phrase->one);
    if (spot->holder) {
        replace_text(&message, xasprintf("%s, held at %s", message,
                                         stack_text(process, spot->holder, holder_room)));
    } else if (has_callee(process, spot)) {
        char *callee = callee_phrase(process, spot->callee);
        replace_text(&message, xasprintf("%s%s in %s", message, threads >= 1.5 ? "," : "", callee));
        free(callee);
    }
    return message;
}

/* What the rows of one hot spot have, each with its time. */
struct parts {
    weighted_stacks lines, callees, holders;
    double near_time; /* that is only known to be near the line */
};

static void sort_rows(struct ranking *ranking, bool is_waiting, struct parts *all)
{
    const struct process *process = ranking->process;
    const struct table *table = table_of(process, is_waiting);
    uint32_t *ranks = ranking->spots.ranks[is_waiting];
    double window = table ? table_window(process, table) * (double)SECOND : 0;
    for (size_t i = 0; table && i < table->row_count; i++) {
        if (!ranks[i] || !(ranks[i] = ranking->candidates.items[ranks[i] - 1].rank))
            continue;
        const struct row *row = &table->rows.items[i];
        struct parts *parts = &all[ranks[i] - 1];
        double time = row_amount(process, table, row);
        uint32_t stack = row_stack(row, STACKS_STACK), callee = stack_callee(process, stack);
        uint32_t line = stack_blamed(process, stack);
        PUSH(parts->lines) = (struct weighted_stack){line, time};
        parts->near_time += stack_frame(process, line)->is_near ? time : 0;
        ranking->spots.ranked.items[ranks[i] - 1].threads += row->growth / window;
        if (callee)
            PUSH(parts->callees) = (struct weighted_stack){callee, time};
        if (is_waiting)
            PUSH(parts->holders) =
                (struct weighted_stack){stack_blamed(process, row_stack(row, WAITS_HOLDER)), time};
    }
}

static void describe(const struct process *process, const struct activity *activity,
                     struct hot_spot *spot, struct parts *parts, size_t via_length)
{
    struct weighted_stack callee = heaviest_by(process, &parts->callees, SAME_FUNCTION);
    double whole = activity->cpu + (spot->wait == COMPUTING ? 0 : activity->waiting);
    spot->share = spot->time / (whole > spot->time ? whole : spot->time);
    spot->stack = heaviest_by(process, &parts->lines, SAME_FUNCTION).stack;
    spot->callee = callee.stack;
    spot->callee_part = callee.time / spot->time;
    spot->holder = heaviest_by(process, &parts->holders, SAME_LINE).stack;
    spot->via = via_within(process, &parts->lines, via_length);
    spot->message = spot->wait == COMPUTING
                        ? computing_message(process, spot, parts->near_time > spot->time / 2)
                        : waiting_message(process, activity, spot);
    free(parts->lines.items);
    free(parts->callees.items);
    free(parts->holders.items);
}

struct hot_spots hot_spots_in_brief(const struct process *process, size_t most, const char *filter,
                                    size_t via_length)
{
    struct ranking ranking = {
        process, filter && *filter ? filter : NULL, .spots.activity = activity_of(process),
        .by_id =
            xcalloc(((size_t)process->store.sites.count + 1) * (COMPUTING + 1), sizeof(uint32_t))};
    struct hot_spots *spots = &ranking.spots;
    RESERVE(ranking.candidates, 1);
    RESERVE(spots->ranked, 1);
    gather(&ranking, false);
    gather(&ranking, true);
    choose(&ranking, most);
    struct parts *parts = xcalloc(spots->ranked.count, sizeof *parts);
    sort_rows(&ranking, false, parts);
    sort_rows(&ranking, true, parts);
    for (size_t i = 0; i < spots->ranked.count; i++)
        describe(process, &spots->activity, &spots->ranked.items[i], &parts[i], via_length);
    free(parts);
    free(ranking.candidates.items);
    free(ranking.by_id);
    return *spots;
}

struct hot_spots hot_spots_of(const struct process *process, size_t most, const char *filter)
{
    return hot_spots_in_brief(process, most, filter, LONGEST_VIA);
}

void hot_spots_free(struct hot_spots *spots)
{
    for (size_t i = 0; i < spots->ranked.count; i++)
        free(spots->ranked.items[i].message);
    free(spots->ranked.items);
    free(spots->ranks[0]);
    free(spots->ranks[1]);
    *spots = (struct hot_spots){0};
}
