#include "agent/probe/kit/capture.h"

#include "agent/probe/target/memory.h"

#include <stdalign.h>

const void *capture_read(struct capture *capture, uint64_t address, size_t size)
{
    for (size_t i = 0; i < capture->piece_count; i++) {
        const void *known = piece_bytes(capture->pieces[i], address, size);
        if (known && (uintptr_t)known % alignof(uint64_t) == 0)
            return known;
    }
    uint8_t *bytes = capture->room + capture->size;
    if (capture->piece_count == MOST_PIECES || size > CAPTURE_ROOM - capture->size ||
        memory_read_fresh(&(struct memory){.file = capture->memory}, address, bytes, size) != size)
        return NULL;
    capture->pieces[capture->piece_count++] = (struct sample_piece){address, bytes, size};
    capture->size += (size + alignof(uint64_t) - 1) / alignof(uint64_t) * alignof(uint64_t);
    return bytes;
}

uint64_t capture_u64(struct capture *capture, uint64_t address)
{
    const uint64_t *word = capture_read(capture, address, sizeof *word);
    return word ? *word : 0;
}
