#include "agent/probe/sampler/copier.h"

#include "proto/protocol.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MICROSECOND (MILLISECOND / 1000)

enum { TID = 7 };

/* What the kernel writes for a sample of user code and for the switch that follows it. */
struct records {
    struct sample_record sample;
    uint64_t registers[REGISTERS], room, stack, filled;
    struct perf_event_header switch_header;
    struct record_origin switch_origin;
};

static const uint64_t on_the_heap = 44;

static void capture_word(const void *state, const struct sample *sample, struct capture *capture)
{
    (void)sample;
    capture_u64(capture, (uintptr_t)state);
}

/* Says whether a copy is made if the thread is switched out or in so long after its sample. */
static bool is_copied(uint64_t delay, uint16_t direction)
{
    uint32_t pid = (uint32_t)getpid();
    size_t sample_size = offsetof(struct records, switch_header);
    struct {
        struct perf_event_mmap_page control;
        struct records records;
    } page = {
        {.data_offset = sizeof page.control, .data_size = 256, .data_head = sizeof page.records},
        {.sample = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint16_t)sample_size},
                    {pid, TID, .time = SECOND},
                    .abi = PERF_SAMPLE_REGS_ABI_64},
         .room = sizeof(uint64_t),
         .filled = sizeof(uint64_t),
         .switch_header = {PERF_RECORD_SWITCH, direction,
                           (uint16_t)(sizeof page.records - sample_size)},
         .switch_origin = {pid, TID, .time = SECOND + delay}}};
    assert_in_range(sizeof page.records, page.control.data_size / 2 + 1, page.control.data_size);
    struct copy_orders orders = {.deputy = &(struct deputy){.target = (pid_t)pid},
                                 .memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC),
                                 .alarm = eventfd(0, EFD_CLOEXEC),
                                 .stack_size = PAGE,
                                 .capture = capture_word,
                                 .state = &on_the_heap};
    struct ring ring = {.file = eventfd(1, EFD_CLOEXEC), .control = &page.control};

    /* The ring is over half full, so the copier sounds the alarm once it has looked. */
    struct copier *copier = copier_start(&orders, &ring);
    assert_int_equal(poll(&(struct pollfd){orders.alarm, POLLIN, 0}, 1, -1), 1);
    copier_pause(copier);
    const struct copy *copy = copier_find(copier, 0);
    if (copy)
        assert_memory_equal(copy->capture.pieces[0].bytes, &on_the_heap, sizeof on_the_heap);
    copier_resume(copier);
    copier_stop(copier);
    close(ring.file);
    close(orders.alarm);
    close(orders.memory);
    return copy != NULL;
}

TEST(a_thread_that_the_samples_interrupt_switched_out_is_copied_also_on_a_slow_machine)
{
    assert_true(is_copied(5 * MICROSECOND, PERF_RECORD_MISC_SWITCH_OUT));
    assert_true(is_copied(200 * MICROSECOND, PERF_RECORD_MISC_SWITCH_OUT));
}

TEST(a_thread_that_ran_on_for_a_time_slice_is_not_copied)
{
    assert_false(is_copied(700 * MICROSECOND, PERF_RECORD_MISC_SWITCH_OUT));
}

TEST(a_thread_that_has_its_cpu_is_not_copied)
{
    assert_false(is_copied(5 * MICROSECOND, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_thread_that_the_samples_interrupt_switched_out_is_copied_also_on_a_slow_machine),
        cmocka_unit_test(a_thread_that_ran_on_for_a_time_slice_is_not_copied),
        cmocka_unit_test(a_thread_that_has_its_cpu_is_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
