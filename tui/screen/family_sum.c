#include "tui/screen/family_sum.h"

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

static void free_oddities(struct family_sum *family)
{
    for (size_t i = 0; family->oddities && i < family->members.count; i++)
        free(family->oddities[i]);
    free(family->oddities);
}

void family_sum_update(struct family_sum *family, process_vector members)
{
    if (members.count < 2) {
        family_sum_free(family);
        free(members.items);
        return;
    }
    /* Another first member makes it another server, whose rows start afresh. */
    if (family->process && (uint32_t)family->process->stream != (uint32_t)members.items[0]->stream)
        family_sum_free(family);
    uint64_t version = version_of(&members);
    if (!family->process || version != family->version) {
        free_oddities(family);
        family->oddities = family_oddities(&members);
        family->process = process_sum_update(&family->sum, &members);
        family->version = version;
    }
    free(family->members.items);
    family->members = members;
}

size_t family_sum_find(const struct family_sum *family, const struct process *process)
{
    for (size_t i = 0; i < family->members.count; i++)
        if (family->members.items[i] == process)
            return i;
    return SIZE_MAX;
}

struct short_text family_sum_size(const struct family_sum *family)
{
    return family_size_text(family_size(&family->members));
}

void family_sum_free(struct family_sum *family)
{
    free_oddities(family);
    free(family->members.items);
    process_sum_free(&family->sum);
    *family = (struct family_sum){0};
}
