#include "agent/probe/target/residence.h"

#include "agent/probe/target/memory.h"
#include "proto/protocol.h"

#include <unistd.h>

static bool is_resident(const struct residence *residence, uint64_t page)
{
    return residence->entries[page - residence->first_page] >> 63;
}

struct span residence_next_run(struct residence *residence, struct span span)
{
    uint64_t page = span.start / PAGE, end = span.end / PAGE;
    if (page - residence->first_page >= residence->count) {
        size_t wanted = smaller(end - page, PAGEMAP_ENTRIES);
        ssize_t length = pread(residence->pagemap, residence->entries, wanted * sizeof(uint64_t),
                               (off_t)(page * sizeof(uint64_t)));
        residence->first_page = page;
        residence->count = length < 0 ? 0 : (size_t)length / sizeof(uint64_t);
        residence->pages_asked += wanted;
        if (!residence->count)
            return (struct span){span.end, span.end};
    }
    end = smaller(end, residence->first_page + residence->count);
    while (page < end && !is_resident(residence, page))
        page++;
    struct span run = {page * PAGE, 0};
    while (page < end && is_resident(residence, page))
        page++;
    run.end = page * PAGE;
    return run;
}
