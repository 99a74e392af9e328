/* Reads .NET 8 to 10 from outside. */
#include "agent/probe/reader.h"

#include "agent/adapters/dotnet/causes.h"
#include "agent/adapters/dotnet/listing.h"
#include "agent/adapters/dotnet/tables.h"
#include "agent/adapters/dotnet/waits.h"
#include "agent/adapters/dotnet/walk.h"

#include <stdio.h>
#include <stdlib.h>

static const struct state_pattern thread_states[] = {
    {".NET Tiered*", CPU_COMPILER}, {".NET BGC", CPU_GC}, {".NET Server GC", CPU_GC}, {0}};

static bool recognise(struct target *target)
{
    return dotnet_module(target) != NULL;
}

static void *open_dotnet(struct target *target, const struct watch_status *status)
{
    struct dotnet *dotnet = xcalloc(1, sizeof *dotnet);
    char note[TEXT_LIMIT];
    (void)status;
    dotnet_layout_open(&dotnet->layout, target);
    dotnet_methods_open(&dotnet->methods, &dotnet->layout);
    dotnet->holders = ADDRESS_MAP(pid_t);
    dotnet_open_walk(dotnet);
    dotnet_open_tables(dotnet);
    snprintf(dotnet->title, sizeof dotnet->title, ".NET %u", dotnet->layout.major);
    snprintf(note, sizeof note, "jittop reads .NET 8 to 10, so the methods of %s have no names.",
             dotnet->layout.major ? dotnet->title : "this runtime");
    if (!dotnet->layout.release)
        jittop_note(NULL, note);
    return dotnet;
}

static void close_dotnet(void *state)
{
    struct dotnet *dotnet = state;
    dotnet_layout_close(&dotnet->layout);
    address_map_clear(&dotnet->heaps);
    address_map_clear(&dotnet->holders);
    free(dotnet);
}

static const char *title(void *state)
{
    const struct dotnet *dotnet = state;
    return dotnet->layout.major ? dotnet->title : NULL;
}

static void poll_dotnet(void *state)
{
    struct dotnet *dotnet = state;
    dotnet_layout_complete(&dotnet->layout);
    uint32_t count = target_u32(dotnet->layout.target, dotnet->layout.collections);
    dotnet->collecting_before = dotnet->collecting;
    dotnet->collecting = (struct collecting){count, count - dotnet->collecting.count, 0, 0};
}

static void refresh(void *state)
{
    dotnet_refresh_tables(state);
}

const struct vm_reader dotnet_reader = {.name = ".NET",
                                        .stack_size = 32768,
                                        .thread_states = thread_states,
                                        .recognise = recognise,
                                        .open = open_dotnet,
                                        .close = close_dotnet,
                                        .title = title,
                                        .poll = poll_dotnet,
                                        .refresh = refresh,
                                        .walk = dotnet_walk,
                                        .classify = dotnet_classify,
                                        .explain = dotnet_explain,
                                        .wait_patterns = dotnet_wait_patterns,
                                        .explain_wait = dotnet_explain_wait,
                                        .list_code = dotnet_list_code,
                                        .name_code = dotnet_name_code};
