#include "agent/adapters/node/tables/sites.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"

#include <jittop.h>
#include <stdio.h>

void v8_site_locate(struct site *site, struct catalog *catalog, const struct code *code,
                    struct position position)
{
    struct position caller = {-1, -1};
    for (size_t i = 0; i < MOST_INLINED; i++, position = caller) {
        site->frames[i].function = v8_catalog_function(
            catalog, v8_function_at(catalog->heap, code, position.inlining, &caller));
        site->frames[i].offset = position.offset;
        if (position.inlining < 0 || !site->frames[i].function)
            break;
    }
}

static struct place place_of_frame(const struct site *site, size_t index, struct map_loader *maps)
{
    const struct js_function *function = site->frames[index].function;
    return function ? v8_function_place(function, maps, (int32_t)site->frames[index].offset)
                    : (struct place){0};
}

uint64_t *v8_exit_counter(const struct site *site, struct map_loader *maps, const char *opcode)
{
    char origin[1024] = "", label[LABEL_SIZE];
    for (size_t i = 0, length = 0;
         i < MOST_INLINED && site->frames[i].function && length < sizeof origin; i++) {
        const char *name = site->frames[i].function->name;
        struct place place = place_of_frame(site, i, maps);
        length += (size_t)snprintf(origin + length, sizeof origin - length, "%s%s%s%s:%u",
                                   i ? " <- " : "", name, *name ? " " : "",
                                   place.file ? path_tail(place.file) : "eval", place.line);
    }
    struct place place = place_of_frame(site, 0, maps);
    /* The offset is in the innermost function, so it is the compiled one's only if that is it. */
    bool has_offset =
        site->resumption.offset >= 0 && site->frames[0].function && !site->frames[1].function;
    return jittop_exit_counter(&(jittop_exit_site){
        .opcode = opcode && *opcode ? opcode : NULL,
        .reason = *site->reason ? site->reason : NULL,
        .origin = *origin ? origin : NULL,
        .function = site->function ? v8_function_label(site->function, maps, label) : NULL,
        .tier = site->tier < TIERS ? v8_tier_names[site->tier] : NULL,
        .bytecode = has_offset ? (uint64_t)site->resumption.offset : 0,
        .flags = has_offset ? JITTOP_HAS_BYTECODE : 0,
        .file = place.file,
        .line = place.line,
        .action = site->event == LAZY_EXIT ? "lazy" : "eager",
    });
}

uint64_t *v8_function_counter(const char *table, const struct js_function *function,
                              struct map_loader *maps, const char *reason)
{
    char label[LABEL_SIZE], line[16];
    struct place place = function ? v8_function_place(function, maps, -1) : (struct place){0};
    snprintf(line, sizeof line, "%u", place.line);
    const char *labels[] = {function ? v8_function_label(function, maps, label) : NULL, place.file,
                            place.line ? line : NULL, reason};
    return jittop_cell(table, "count", labels, COUNT_OF(labels));
}
