#include "cost.h"

#include "../names.h"
#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "places.h"
#include "x86_64.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* The log may take this much, and a part of the process's CPU time beyond it. */
enum { FREE_NANOSECONDS = 25000000, PARTS_OF_CPU = 16 };

/* The TypeScript compiler has a tenth as many. Each takes some 700 bytes. */
enum { MOST_ROWS = 10000 };

/* Another thread may be making a stub that logs, and so still need its description. */
enum { LAST_MESSAGES = 64 };

enum { CONFIG_SIZE = 8192, STUB_PROLOGUE = 256 };

/* Writes by way of the kernel, so that memory which is read-only is an error and not a crash. */
static bool poke(uintptr_t address, const void *bytes, size_t size)
{
    struct iovec from = {(void *)bytes, size}, to = {(void *)address, size};
    return process_vm_writev(getpid(), &from, 1, &to, 1, 0) == (ssize_t)size;
}

bool stub_count_in_place(uintptr_t stub, uint64_t *const counters[2])
{
    uint8_t code[STUB_PROLOGUE];
    if (!peek(stub, code, sizeof code))
        return false;
    for (size_t offset = 0; offset <= sizeof code - LOG_CALL_SIZE; offset++) {
        if (is_log_call(code + offset)) {
            emit_counting(code, counters);
            return poke(stub + offset, code, LOG_CALL_SIZE);
        }
    }
    return false;
}

/* ---- Options ------------------------------------------------------------------------------- */

/* Gives the address of the one byte that an option changes, or 0. It leaves the option off. */
static uintptr_t find_option(const struct library *library, const char *name)
{
    uint8_t on[CONFIG_SIZE], off[CONFIG_SIZE];
    uintptr_t config = (uintptr_t)library->config, found = 0;
    library->set_option(name, true);
    bool is_read = peek(config, on, sizeof on);
    library->set_option(name, false);
    if (!is_read || !peek(config, off, sizeof off))
        return 0;
    size_t changes = 0;
    for (size_t i = 0; i < sizeof on; i++) {
        changes += on[i] != off[i];
        if (on[i] == true && off[i] == false)
            found = config + i;
    }
    return changes == 1 ? found : 0;
}

/* Once it runs, the VM keeps its options in memory that is read-only, and so we leave it. */
static void turn_off(uintptr_t option)
{
    size_t size = (size_t)getpagesize();
    void *page = (void *)(option - option % size);
    if (poke(option, &(bool){false}, 1) || mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    poke(option, &(bool){false}, 1);
    mprotect(page, size, PROT_READ);
}

/* JSC_ variables would set the options too, but children would inherit them. */
bool budget_open(struct budget *budget, const struct library *library, bool is_unlimited)
{
    budget->is_unlimited = is_unlimited;
    if (!is_unlimited && (!(budget->code_option = find_option(library, "logJIT")) ||
                          !(budget->exits_option = find_option(library, "printEachOSRExit"))))
        return false;
    library->set_option("logJIT", true);
    library->set_option("printEachOSRExit", true);
    return true;
}

/* ---- Spending ------------------------------------------------------------------------------ */

bool budget_is_spent(const struct budget *budget)
{
    return budget->overdrafts > 0;
}

void budget_spend(struct budget *budget)
{
    static const char *const tables[] = {JSC_LOGGED_TABLES};
    unsigned before = budget->is_unlimited ? UINT32_MAX : budget->overdrafts++;
    if (before == LAST_MESSAGES)
        turn_off(budget->code_option);
    if (before > 0)
        return;
    turn_off(budget->exits_option);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_lower_bound(tables[i]);
    jittop_note("exits", "Following new code had become costly, so only the earlier sites are "
                         "still counted. \"jittop run --exact\" counts all.");
}

void budget_charge(struct budget *budget, uint64_t nanoseconds, uint64_t rows)
{
    uint64_t spent = atomic_fetch_add(&budget->nanoseconds, nanoseconds) + nanoseconds;
    rows += atomic_fetch_add(&budget->rows, rows);
    if (spent > budget->allowance)
        budget->allowance =
            FREE_NANOSECONDS + clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / PARTS_OF_CPU;
    if (spent > budget->allowance || rows > MOST_ROWS || budget_is_spent(budget))
        budget_spend(budget);
}

void budget_restart(struct budget *budget)
{
    budget->nanoseconds = 0;
    budget->allowance = 0;
}
