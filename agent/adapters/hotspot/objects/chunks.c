#include "chunks.h"

#include "agent/probe/kit/store.h"

/* A frame's return address and its caller's FP are just below SP. */
enum { ID_SHIFT = 48, BELOW_SP = 16, MOST_HEADER_BYTES = 256 };

/* The same reads first make the copy and later use it. */
struct copier {
    const struct chunks *chunks;
    const struct sample *sample;
    struct capture *capture; /* or NULL */
};

static const void *copy_of(const struct copier *copier, uint64_t address, size_t size)
{
    return copier->capture ? capture_read(copier->capture, address, size)
                           : sample_bytes(copier->sample, address, size);
}

static uint64_t number_at(const struct copier *copier, uint64_t address, size_t size)
{
    uint64_t number = 0;
    const void *bytes = copy_of(copier, address, size);
    return bytes ? *(uint64_t *)memcpy(&number, bytes, size) : 0;
}

static uint64_t field_of(const struct copier *copier, uint64_t object, uint64_t offset)
{
    const struct object_format *format = &copier->chunks->jvm->objects;
    size_t size = format->references.is_on ? 4 : 8;
    return object ? hotspot_referent(format, number_at(copier, object + offset, size), size) : 0;
}

static uint64_t tag_of(pid_t tid)
{
    return (uint64_t)tid / CARRIER_SLOTS << ID_SHIFT;
}

/* JDK 21 has the size of the outermost frame's arguments, where later ones have that frame's end.
 */
static size_t list_chunks(const struct copier *copier, struct span frames[MOST_CHUNKS])
{
    const struct chunks *at = copier->chunks;
    pid_t tid = copier->sample->tid;
    uint64_t thread = at->carriers[(uint32_t)tid % CARRIER_SLOTS] ^ tag_of(tid);
    if (!thread || thread >> ID_SHIFT)
        return 0;
    uint64_t handle = number_at(copier, thread + at->jvm->at.thread_object, 8),
             object = hotspot_referent(&at->jvm->objects, number_at(copier, handle, 8), 8),
             chunk = field_of(copier, field_of(copier, object, at->continuation), at->tail);
    size_t count = 0;
    for (int i = 0; i < MOST_CHUNKS && copy_of(copier, chunk, at->words); i++) {
        uint64_t sp = number_at(copier, chunk + at->sp, 4),
                 size = number_at(copier, chunk + at->size, 4),
                 bottom = at->bottom ? number_at(copier, chunk + at->bottom, 4)
                                     : size - number_at(copier, chunk + at->arguments, 4);
        frames[count] = (struct span){chunk + at->words + 8 * sp, chunk + at->words + 8 * bottom};
        if (sp < bottom &&
            !copy_of(copier, frames[count++].start - BELOW_SP, 8 * (size - sp) + BELOW_SP))
            return count - 1;
        chunk = field_of(copier, chunk, at->parent);
    }
    return count;
}

void hotspot_chunks_capture(const struct chunks *chunks, const struct sample *sample,
                            struct capture *capture)
{
    uint64_t barrier = chunks->barrier;
    struct span frames[MOST_CHUNKS];
    if (barrier && memmem(sample->stack, sample->stack_size, &barrier, sizeof barrier))
        list_chunks(&(struct copier){chunks, sample, capture}, frames);
}

static uint64_t offset_in(const struct jvm *jvm, uint64_t object, enum field_name name)
{
    uint64_t address = hotspot_field_address(jvm, object, name);
    return address ? address - object : 0;
}

/* This needs a carrier that has such a thread on it now. The words follow a chunk's fields, and the
 * lowest bit of their size is a flag. */
static void learn_offsets(struct chunks *chunks, const struct jvm *jvm, uint64_t thread,
                          uint64_t barrier)
{
    uint64_t object = hotspot_object_at(jvm, thread + jvm->at.thread_object, true),
             continuation = hotspot_field(jvm, object, FIELD_CONTINUATION),
             chunk = hotspot_field(jvm, continuation, FIELD_TAIL);
    chunks->jvm = jvm;
    chunks->continuation = offset_in(jvm, object, FIELD_CONTINUATION);
    chunks->tail = offset_in(jvm, continuation, FIELD_TAIL);
    chunks->parent = offset_in(jvm, chunk, FIELD_PARENT);
    chunks->size = offset_in(jvm, chunk, FIELD_SIZE);
    chunks->sp = offset_in(jvm, chunk, FIELD_SP);
    chunks->bottom = offset_in(jvm, chunk, FIELD_BOTTOM);
    chunks->arguments = offset_in(jvm, chunk, FIELD_ARGUMENTS);
    chunks->words =
        target_u32(jvm->target, hotspot_class_of(jvm, chunk) + jvm->at.class_shape) & ~1U;
    if (chunks->parent && chunks->size && chunks->sp && (chunks->bottom || chunks->arguments) &&
        chunks->words <= MOST_HEADER_BYTES)
        chunks->barrier = barrier;
}

size_t hotspot_chunks_of(struct chunks *chunks, struct java_threads *threads,
                         const struct sample *sample, uint64_t barrier,
                         struct span frames[MOST_CHUNKS])
{
    const struct java_thread *carrier = hotspot_thread_with_stack(threads, sample->registers[SP]);
    if (!carrier || threads->jvm->at.thread_virtual == ABSENT)
        return 0;
    if (!chunks->barrier)
        learn_offsets(chunks, threads->jvm, carrier->address, barrier);
    chunks->carriers[(uint32_t)sample->tid % CARRIER_SLOTS] =
        carrier->address ^ tag_of(sample->tid);
    return chunks->barrier == barrier ? list_chunks(&(struct copier){chunks, sample, NULL}, frames)
                                      : 0;
}
