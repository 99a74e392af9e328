#include "agent/probe/waiting/looks.h"

#include "agent/probe/kit/clock.h"

#include <errno.h>
#include <stdlib.h>

struct looker looker_open(struct sampler *sampler, struct resolver *resolver)
{
    return (struct looker){.sampler = sampler,
                           .resolver = resolver,
                           .matcher = wait_matcher_for(resolver->reader->wait_patterns),
                           .refusal = target_memory_error(resolver->target),
                           .room = xcalloc(DEEPEST_STACK + CAPTURE_ROOM, 1)};
}

void looker_close(struct looker *looker)
{
    wait_matcher_close(&looker->matcher);
    free(looker->room);
}

bool look_at_call(struct looker *looker, pid_t tid)
{
    char text[CALL_TEXT_SIZE];
    int error =
        looker->refusal ? looker->refusal : deputy_read_call(&looker->sampler->deputy, tid, text);
    /* The files of a thread that is ending are root's, so only a refusal for the reading counts. */
    if (error == EPERM)
        looker->refusal = error;
    uint64_t now = probe_now();
    looker->sample = (struct sample){.tid = tid,
                                     .time = now,
                                     .target_time = now + looker->sampler->to_target_clock,
                                     .weight = 1,
                                     .is_waiting = true};
    return !error && call_parse(text, &looker->wait, looker->sample.registers);
}

/* A thread's stack ends with its mapping, but a coroutine's may lie anywhere in a large one. */
static size_t size_of_stack(const struct looker *looker, uint64_t pointer)
{
    struct target *target = looker->resolver->target;
    if (!target_mapping_at(target, pointer))
        target_doubt_mappings(target);
    const struct mapping *mapping = target_mapping_at(target, pointer);
    uint64_t size = mapping ? mapping->span.end - pointer : UINT64_MAX;
    return size <= DEEPEST_STACK ? size : LARGEST_STACK;
}

static void copy_stacks(struct looker *looker)
{
    const struct resolver *resolver = looker->resolver;
    struct sample *sample = &looker->sample;
    uint64_t pointer = sample->registers[SP];
    sample->stack = looker->room;
    sample->stack_size =
        target_read_fresh(resolver->target, pointer, looker->room, size_of_stack(looker, pointer));
    if (!resolver->reader->capture)
        return;
    looker->capture = (struct capture){.memory = target_memory_file(resolver->target),
                                       .room = looker->room + DEEPEST_STACK};
    resolver->reader->capture(resolver->state, sample, &looker->capture);
    sample->pieces = looker->capture.pieces;
    sample->piece_count = looker->capture.piece_count;
}

const struct stack *look_at_stack(struct looker *looker)
{
    struct resolver *resolver = looker->resolver;
    struct threads *threads = &looker->sampler->threads;
    struct sample *sample = &looker->sample;
    sample->thread = memcpy(looker->name, threads_name(threads, sample->tid), sizeof looker->name);
    copy_stacks(looker);
    if (threads_has_moved(threads, sample->tid))
        return NULL;
    /* What was read of the target before the thread came to rest may be out of date. */
    target_forget(resolver->target);
    const struct stack *stack = resolver_walk(resolver, sample);
    wait_correct(&looker->wait, &looker->matcher, stack);
    if (resolver->reader->explain_wait)
        resolver->reader->explain_wait(resolver->state, sample, stack, &looker->wait);
    return stack;
}
