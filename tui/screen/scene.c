#include "tui/screen/scene.h"

#include <ctype.h>

#define NOTE_STAYS_NEW (10 * SECOND)

/* Among all the JITs of a machine, a server is a master with its descendants. Any other session
 * holds only what the user asked for. A program that gave way to another by exec is left out. */
static process_vector family_members(const struct scene *scene, const struct process *chosen)
{
    process_vector members = {0};
    if (scene->session->processes.count < 2)
        return members;
    if (!scene->discovers)
        members = session_sampled(scene->session);
    else if (chosen && chosen->sample_count > 0)
        members = session_family(scene->session, chosen);
    size_t kept = 0;
    for (size_t i = 0; i < members.count; i++)
        if (!members.items[i]->was_replaced)
            members.items[kept++] = members.items[i];
    bool has_master = kept > 1 && members.items[1]->parent == members.items[0]->pid;
    members.count = has_master || !scene->discovers ? kept : 0;
    return members;
}

/* The latest that has given a sample, or else the latest that has said hello. */
static const struct process *latest_process(const struct session *session)
{
    const struct process *latest = NULL;
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (process->vm && (!latest || process->sample_count > 0 || latest->sample_count == 0))
            latest = process;
    }
    return latest;
}

/* A note that differs from an earlier one only in a number is not new. */
static void see_note(struct scene *scene, const char *text)
{
    uint32_t hash = 0, stream = (uint32_t)scene->process->stream;
    for (const char *at = text; at && *at; at++)
        hash = isdigit((unsigned char)*at) ? hash : hash * 31 + (unsigned char)*at;
    if (!text || map_get(&scene->seen_notes, hash, stream) != NONE)
        return;
    map_put(&scene->seen_notes, hash, stream, 0);
    scene->last_note_time = scene->process->time;
}

/* Ranking a huge profile is slow, and cannot change a share by a point until its time has grown by
 * a hundredth. The first hot spot of such a profile is kept for that long. */
static bool can_keep_top(const struct scene *scene, const struct activity *now)
{
    enum { MANY_ROWS = 20000 };
    const struct process *process = scene->process;
    const struct table *stacks = process->profile[PROFILE_STACKS];
    const struct hot_spots *top = &scene->top;
    double growth = now->cpu - scene->ranked.cpu;
    return stacks && stacks->row_count > MANY_ROWS && !process->member_count &&
           process->stream == scene->ranked.stream && top->ranked.count > 0 &&
           top->ranked.items->wait == COMPUTING && !activity_is_blocked(now) &&
           process->store.stacks.count >= scene->ranked.stack_count &&
           table_since(process, stacks) == scene->ranked.since && growth >= 0 &&
           growth < now->cpu / 100;
}

static void rank_top(struct scene *scene)
{
    const struct process *process = scene->process;
    const struct table *stacks = process->profile[PROFILE_STACKS];
    struct activity now = activity_of(process);
    if (can_keep_top(scene, &now)) {
        scene->top.activity = now;
        return;
    }
    hot_spots_free(&scene->top);
    scene->top = hot_spots_in_brief(process, 1, NULL, 1);
    scene->ranked = (struct ranked_at){process->stream, stacks ? table_since(process, stacks) : 0,
                                       process->store.stacks.count, now.cpu};
}

void scene_update(struct scene *scene)
{
    const struct process *process = session_find(scene->session, scene->chosen);
    family_sum_update(&scene->family, family_members(scene, process));
    if (scene->family.process && !scene->is_alone)
        process = scene->family.process;
    else if (!scene->chosen && !scene->discovers)
        process = latest_process(scene->session);
    scene->process = process && process->vm ? process : NULL;
    if (!process || !scene_has_sample(scene)) {
        hot_spots_free(&scene->top);
        return;
    }
    rank_top(scene);
    see_note(scene, process->remarks.distortion);
    for (size_t i = 0; i < process->remarks.notes.count; i++)
        see_note(scene, process->remarks.notes.items[i].text);
}

const struct finding *scene_finding(const struct scene *scene)
{
    const struct finding *finding = findings_ranked(&scene->process->findings, 0);
    return finding && !finding->ended ? finding : NULL;
}

const struct hot_spot *scene_hot_spot(const struct scene *scene)
{
    return scene->top.ranked.count > 0 && !activity_is_idle(&scene->top.activity)
               ? scene->top.ranked.items
               : NULL;
}

bool scene_has_new_note(const struct scene *scene)
{
    return scene->process->time < scene->last_note_time + NOTE_STAYS_NEW;
}

void scene_free(struct scene *scene)
{
    family_sum_free(&scene->family);
    hot_spots_free(&scene->top);
    map_free(&scene->seen_notes);
}
