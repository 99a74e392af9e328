#include "tui/screen/server.h"

#include <stdio.h>
#include <stdlib.h>

/* A number that changes whenever the sum would. */
static uint64_t version_of(const process_vector *members)
{
    const uint64_t prime = 1099511628211U;
    uint64_t version = members->count;
    for (size_t i = 0; i < members->count; i++) {
        const struct process *process = members->items[i];
        uint64_t facts[] = {process->stream, process->sample_count, process->state,
                            process->is_marked, process->tables.items[TABLE_PROCESS]->marked_time};
        for (size_t fact = 0; fact < COUNT_OF(facts); fact++)
            version = (version ^ facts[fact]) * prime;
    }
    return version;
}

static void free_oddities(struct server *server)
{
    for (size_t i = 0; server->oddities && i < server->members.count; i++)
        free(server->oddities[i]);
    free(server->oddities);
}

void server_update(struct server *server, process_vector members)
{
    if (members.count < 2) {
        server_free(server);
        free(members.items);
        return;
    }
    /* Another first member makes it another server, whose rows start afresh. */
    if (server->process && (uint32_t)server->process->stream != (uint32_t)members.items[0]->stream)
        server_free(server);
    uint64_t version = version_of(&members);
    if (!server->process || version != server->version) {
        free_oddities(server);
        server->oddities = family_oddities(&members);
        server->process = process_sum_update(&server->sum, &members);
        server->version = version;
    }
    free(server->members.items);
    server->members = members;
}

size_t server_find(const struct server *server, const struct process *process)
{
    for (size_t i = 0; i < server->members.count; i++)
        if (server->members.items[i] == process)
            return i;
    return SIZE_MAX;
}

/* Workers are the running children of one master, which may itself have no JIT and be missing. */
struct short_text server_size(const struct server *server)
{
    const process_vector *members = &server->members;
    uint64_t master = members->items[members->count - 1]->parent;
    size_t workers = 0, others = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct process *process = members->items[i];
        if (process_is_running(process) && process->pid != master)
            ++*(process->parent == master ? &workers : &others);
    }
    struct short_text size;
    if (workers > 0 && others == 0)
        snprintf(size.text, sizeof size.text, "%zu worker%s", workers, workers == 1 ? "" : "s");
    else
        snprintf(size.text, sizeof size.text, "%zu processes", members->count);
    return size;
}

void server_free(struct server *server)
{
    free_oddities(server);
    free(server->members.items);
    process_sum_free(&server->sum);
    *server = (struct server){0};
}
