#include "pauses.h"

#include "agent/probe/kit/clock.h"

#include <stdio.h>

static uint64_t read_time(const struct jvm *jvm, int collector, const char *event)
{
    char name[64];
    snprintf(name, sizeof name, "sun.gc.collector.%d.last%sTime", collector, event);
    return target_u64(jvm->target, hotspot_counter(jvm, name));
}

/* Shenandoah counts its concurrent cycles among the pauses, so its counters are no use. */
struct pause hotspot_last_pause(struct pauses *pauses, const struct jvm *jvm)
{
    uint64_t longest = 0;
    for (int i = 0; i < COLLECTORS && !hotspot_flag_is(jvm, "UseShenandoahGC", true); i++) {
        uint64_t entered = read_time(jvm, i, "Entry"), left = read_time(jvm, i, "Exit"),
                 now = probe_now(), origin = now - larger(entered, left);
        struct pause *pause = &pauses->latest[i].pause;
        bool is_new = entered != pauses->latest[i].entered;
        if (!entered || (!is_new && (pause->ended || !pause->began)))
            continue;
        pauses->origin = pauses->origin ? smaller(pauses->origin, origin) : origin;
        pauses->latest[i].entered = entered;
        if (is_new) /* One that was over before the first call cannot be dated. */
            pause->began = pauses->is_following || left < entered ? pauses->origin + entered : 0;
        pause->ended = pause->began && left >= entered ? pause->began + (left - entered) : 0;
        uint64_t length = (pause->ended ? pause->ended : now) - pause->began;
        if (pause->began && length >= longest) {
            longest = length;
            pauses->shown = *pause;
        }
    }
    pauses->is_following = true;
    return pauses->shown;
}
