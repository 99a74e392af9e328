/* bare_copier PID HZ
 *
 * The least that it takes to copy a stack which a VM keeps on its heap. At each sample of the main
 * thread it wakes on that thread's CPU and makes three small reads, as for the VM's thread, its
 * frames and their values. It asks for no native stack, checks nothing and keeps nothing. */
#include <asm/perf_regs.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, READS = 3, READ_SIZE = 256 };

struct seat {
    int cpu, event, memory;
};

/* A sample is four words and ends with the stack pointer, so it never goes round the ring's end. */
static uint64_t last_stack_pointer(struct perf_event_mmap_page *control)
{
    const uint64_t *words = (const uint64_t *)control + PAGE / sizeof *words;
    control->data_tail = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    return words[(control->data_tail - sizeof *words) % PAGE / sizeof *words];
}

static void *copy(void *data)
{
    const struct seat *seat = data;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)seat->cpu, &cpus);
    void *ring = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, seat->event, 0);
    if (ring == MAP_FAILED || sched_setaffinity(0, sizeof cpus, &cpus) != 0 ||
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        err(1, "cannot take CPU %d", seat->cpu);
    char bytes[READ_SIZE];
    for (struct pollfd file = {seat->event, POLLIN, 0};
         poll(&file, 1, -1) > 0 && file.revents == POLLIN;) {
        uint64_t address = last_stack_pointer(ring);
        for (int i = 0; i < READS; i++)
            if (pread(seat->memory, bytes, sizeof bytes, (off_t)address) < 0)
                break;
    }
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "usage: bare_copier PID HZ");
    long pid = strtol(arguments[1], NULL, 10);
    char path[32];
    snprintf(path, sizeof path, "/proc/%ld/mem", pid);
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period =
                                             1000000000 / strtoul(arguments[2], NULL, 10),
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER,
                                         .sample_regs_user = 1 << PERF_REG_X86_SP,
                                         .wakeup_events = 1};
    static struct seat seats[CPU_SETSIZE];
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN) && cpu < CPU_SETSIZE; cpu++) {
        seats[cpu] = (struct seat){
            cpu, (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC),
            open(path, O_RDONLY | O_CLOEXEC)};
        if (seats[cpu].event < 0 || seats[cpu].memory < 0 ||
            pthread_create(&(pthread_t){0}, NULL, copy, &seats[cpu]) != 0)
            err(1, "cannot sample process %ld", pid);
    }
    pause();
}
