#include "tui/reports/diff/shift.h"

#include "tui/reports/diff/function_matching.h"

#include <math.h>
#include <stdlib.h>

/* A spot's time is divided in two ways, to find the line and the caller that have changed. */
enum facet { BY_OFFSET, BY_CALLING_FUNCTION };

struct member {
    const struct process *process;
    enum side side;
    double weight;
    double *totals;
    uint32_t *functions; /* by the process's own number: that which both sides share */
};

struct builder {
    struct shift shift;
    VECTOR(struct member) members;
    struct map path_numbers, spot_numbers;
    struct tuples facet_keys; /* a spot, a facet and a value; their numbers are those of `facets` */
    VECTOR(struct tally) facets;
};

static void add_to(struct tally *tally, const struct member *member, uint32_t stack, double time)
{
    tally->times[member->side] += member->weight * time;
    if (time > tally->seen[member->side].time)
        tally->seen[member->side] = (struct sighting){member->process, stack, time};
}

static uint32_t function_at(const struct member *member, uint32_t stack)
{
    return member->functions[stack_get(member->process, stack)->function];
}

/* Follows the tree of a member's stacks. A function that is on the way already counts no more. */
static void add_paths(struct builder *builder, const struct member *member, uint32_t stack,
                      uint32_t parent, bool *is_on_way)
{
    struct shift *shift = &builder->shift;
    for (; stack; stack = stack_get(member->process, stack)->next_sibling) {
        uint32_t function = function_at(member, stack),
                 path = map_get(&builder->path_numbers, parent, function);
        bool was_on_way = is_on_way[function];
        if (member->totals[stack] == 0)
            continue;
        if (path == NONE) {
            struct shifted_path longer = {
                .parent = parent, function, shift->paths.items[parent].depth + 1};
            map_put(&builder->path_numbers, parent, function, path = (uint32_t)shift->paths.count);
            PUSH(shift->paths) = longer;
        }
        add_to(&shift->paths.items[path].tally, member, stack, member->totals[stack]);
        if (!was_on_way)
            add_to(&shift->functions.items[function], member, stack, member->totals[stack]);
        is_on_way[function] = true;
        add_paths(builder, member, stack_get(member->process, stack)->first_child, path, is_on_way);
        is_on_way[function] = was_on_way;
    }
}

static struct tally *facet_for(struct builder *builder, uint32_t spot, enum facet facet,
                               uint32_t value)
{
    uint32_t number = tuples_intern(&builder->facet_keys, (uint32_t[]){spot, facet, value});
    EXTEND(builder->facets, number + (size_t)1);
    return &builder->facets.items[number];
}

/* The nearest own function that calls the innermost one and is another, or NONE. */
static uint32_t calling_function(const struct member *member, uint32_t line)
{
    uint32_t stack = line;
    while (stack && function_at(member, stack) == function_at(member, line))
        stack = stack_get(member->process, stack_get(member->process, stack)->parent)->own;
    return stack ? function_at(member, stack) : NONE;
}

static void add_spot(struct builder *builder, const struct member *member,
                     const struct stack_time *row)
{
    const struct process *process = member->process;
    double time = (double)row->nanoseconds;
    uint32_t line = stack_blamed(process, row->stack), callee = stack_callee(process, row->stack);
    if (!line)
        return;
    callee = callee && stack_function(process, callee)->kind < FUNCTION_GAP ? callee : 0;
    uint32_t function = function_at(member, line),
             called = callee ? function_at(member, callee) : NONE - 1,
             number = map_get(&builder->spot_numbers, function, called);
    if (number == NONE) {
        map_put(&builder->spot_numbers, function, called,
                number = (uint32_t)builder->shift.spots.count);
        PUSH(builder->shift.spots) =
            (struct shifted_spot){.callee = {callee ? process : NULL, callee, 0}};
    }
    struct shifted_spot *spot = &builder->shift.spots.items[number];
    add_to(&spot->tally, member, line, time);
    spot->uncompiled[member->side] +=
        state_named(row->state) != CPU_COMPILED ? member->weight * time : 0;
    add_to(facet_for(builder, number, BY_OFFSET,
                     stack_frame(process, line)->line - stack_function(process, line)->line),
           member, line, time);
    add_to(facet_for(builder, number, BY_CALLING_FUNCTION, calling_function(member, line)), member,
           line, time);
}

/* Of each spot's facets, takes the one that has gone furthest in the spot's own direction. */
static void choose_facets(struct builder *builder)
{
    double(*furthest)[2] = xcalloc(builder->shift.spots.count, sizeof *furthest);
    for (uint32_t i = 0; i < builder->facets.count; i++) {
        const uint32_t *key = tuples_get(&builder->facet_keys, i);
        const struct tally *facet = &builder->facets.items[i];
        struct shifted_spot *spot = &builder->shift.spots.items[key[0]];
        double distance =
            tally_change(&spot->tally) < 0 ? -tally_change(facet) : tally_change(facet);
        if (distance <= furthest[key[0]][key[1]])
            continue;
        furthest[key[0]][key[1]] = distance;
        if (key[1] == BY_CALLING_FUNCTION)
            spot->call = tally_latest(facet);
        for (enum side side = 0; key[1] == BY_OFFSET && side < SIDES; side++)
            spot->tally.seen[side] =
                facet->seen[side].process ? facet->seen[side] : spot->tally.seen[side];
    }
    free(furthest);
}

/* Returns how many numbers the functions may have. */
static size_t gather_members(struct builder *builder, const struct weighted_run *runs, size_t count)
{
    struct function_matching matching = {0};
    for (const struct weighted_run *run = runs; run < runs + count; run++) {
        file_matching_take(&matching.files, run->session);
        for (size_t i = 0; i < run->session->processes.count; i++) {
            const struct process *process = run->session->processes.items[i];
            double *totals = stack_totals(process, (struct time_choice){0});
            PUSH(builder->members) =
                (struct member){process, run->side, run->weight, totals,
                                function_matching_add(&matching, process, run->side, totals)};
            builder->shift.paths.items->tally.times[run->side] += run->weight * totals[0];
        }
    }
    uint32_t *numbers = function_matching_solve(&matching);
    for (size_t i = 0; i < builder->members.count; i++) {
        const struct member *member = &builder->members.items[i];
        for (size_t function = 1; function < member->process->store.functions.count; function++)
            member->functions[function] = numbers[member->functions[function]];
    }
    size_t function_count = matching.entries.count;
    free(numbers);
    function_matching_free(&matching);
    return function_count;
}

/* It sorts whatever begins with a tally. */
static int by_change(const void *left, const void *right)
{
    double a = fabs(tally_change(left)), b = fabs(tally_change(right));
    return (a < b) - (a > b);
}

static void add_members(struct builder *builder, size_t function_count)
{
    struct shift *shift = &builder->shift;
    bool *is_on_way = xcalloc(function_count, sizeof *is_on_way);
    EXTEND(shift->functions, function_count);
    for (size_t i = 0; i < builder->members.count; i++) {
        const struct member *member = &builder->members.items[i];
        add_paths(builder, member, stack_get(member->process, 0)->first_child, 0, is_on_way);
        for (struct stack_time row = {0}; profile_next(member->process, PROFILE_STACKS, &row);)
            add_spot(builder, member, &row);
    }
    choose_facets(builder);
    if (shift->functions.count > 1)
        qsort(shift->functions.items, shift->functions.count, sizeof(struct tally), by_change);
    if (shift->spots.count > 1)
        qsort(shift->spots.items, shift->spots.count, sizeof(struct shifted_spot), by_change);
    free(is_on_way);
}

struct shift shift_of(const struct weighted_run *runs, size_t count)
{
    struct builder builder = {.facet_keys.length = 3};
    PUSH(builder.shift.paths) = (struct shifted_path){0};
    size_t function_count = gather_members(&builder, runs, count);
    const double *totals = builder.shift.paths.items->tally.times;
    if (totals[BEFORE] > 0 && totals[AFTER] > 0)
        add_members(&builder, function_count);
    for (size_t i = 0; i < builder.members.count; i++) {
        free(builder.members.items[i].totals);
        free(builder.members.items[i].functions);
    }
    free(builder.members.items);
    free(builder.facets.items);
    map_free(&builder.path_numbers);
    map_free(&builder.spot_numbers);
    tuples_free(&builder.facet_keys);
    return builder.shift;
}

void shift_free(struct shift *shift)
{
    free(shift->paths.items);
    free(shift->functions.items);
    free(shift->spots.items);
}

const struct shifted_spot *shift_culprit(const struct shift *shift, bool only_uncompiled)
{
    const struct shifted_spot *culprit = NULL;
    double most = 0;
    for (size_t i = 0; i < shift->spots.count; i++) {
        const struct shifted_spot *spot = &shift->spots.items[i];
        const double *times = only_uncompiled ? spot->uncompiled : spot->tally.times;
        if (times[AFTER] - times[BEFORE] > most) {
            most = times[AFTER] - times[BEFORE];
            culprit = spot;
        }
    }
    return culprit;
}

struct via spot_via(const struct shifted_spot *spot)
{
    struct weighted_stack only = {spot->call.stack, 1};
    return spot->call.process ? via_of(spot->call.process, &(weighted_stacks){&only, 1, 1})
                              : (struct via){0};
}

char *spot_phrase(const struct shifted_spot *spot)
{
    struct sighting seen = tally_latest(&spot->tally);
    char *callee =
        spot->callee.process ? callee_phrase(spot->callee.process, spot->callee.stack) : NULL;
    char *phrase = stack_get(seen.process, seen.stack)->own
                       ? xstrdup(stack_function(seen.process, seen.stack)->short_name)
                       : callee_phrase(seen.process, seen.stack);
    if (callee)
        replace_text(&phrase, xasprintf("%s calls %s", phrase, callee));
    free(callee);
    return phrase;
}
