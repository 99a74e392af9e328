#include "agent/probe/waiting/loops.h"

#include <uv.h>

enum { MOST_STEPS = 2048, MOST_HANDLES = 64 };

/* With "timer_resolution", nginx no longer reads the clock at each turn. */
static struct loop find_nginx_loop(struct target *target)
{
    struct module *program = target_program(target);
    uint64_t clock = program ? module_export(program, "ngx_current_msec") : 0;
    if (!clock || target_u64(target, module_export(program, "ngx_timer_resolution")))
        return (struct loop){0};
    return (struct loop){clock, .has_clients = true};
}

/* libuv's structs are part of its ABI, so those of our copy are those of the target's. */
static bool is_libuv_loop(struct target *target, uint64_t address)
{
    return address && target_u64(target, address + offsetof(uv_loop_t, wq_async.loop)) == address &&
           target_u32(target, address + offsetof(uv_loop_t, wq_async.type)) == UV_ASYNC;
}

static bool has_socket(struct target *target, uint64_t loop)
{
    uint64_t head = loop + offsetof(uv_loop_t, handle_queue), link = target_u64(target, head);
    for (int i = 0; i < MOST_HANDLES && link && link != head; i++, link = target_u64(target, link))
        if (target_u32(target, link - offsetof(uv_handle_t, handle_queue) +
                                   offsetof(uv_handle_t, type)) == UV_TCP)
            return true;
    return false;
}

/* uv_run keeps its loop in a register. The outermost counts, since execSync runs one of its own. */
static struct loop find_libuv_loop(struct target *target, const struct sample *sample)
{
    uint64_t loop = 0;
    struct native_frame frame = unwind_start(sample);
    for (int step = 0; step < MOST_STEPS && unwind_step(sample, &frame); step++) {
        const char *symbol = native_function_at(sample, frame_address(&frame)).symbol;
        for (size_t i = 0; symbol && strcmp(symbol, "uv_run") == 0 && i < REGISTERS; i++)
            if (is_libuv_loop(target, frame.registers[i]))
                loop = frame.registers[i];
    }
    if (!loop)
        return (struct loop){0};
    return (struct loop){loop + offsetof(uv_loop_t, time), has_socket(target, loop),
                         module_export(target_program(target), "loop_poll_events") != 0};
}

struct loop loop_find(struct target *target, const struct sample *sample)
{
    struct loop loop =
        sample->tid == target_pid(target) ? find_nginx_loop(target) : (struct loop){0};
    return loop.clock ? loop : find_libuv_loop(target, sample);
}

uint64_t loop_turn(struct target *target, struct loop loop)
{
    uint64_t milliseconds = 0;
    target_read_fresh(target, loop.clock, &milliseconds, sizeof milliseconds);
    return milliseconds * MILLISECOND;
}
