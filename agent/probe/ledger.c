#include "agent/probe/ledger.h"

#include <stdlib.h>

/* /proc gives system time in steps of 10 ms, so user time is no more exact than that. */
#define CLOCK_ERROR (20 * MILLISECOND)

struct account {
    /* These are the latest samples. They stay until others come, and may bear so much more time. */
    VECTOR(struct ledger_entry) entries;
    uint64_t worth, allowance;
    bool are_new;
    uint64_t owed, unknown;
};

struct ledger ledger_open(struct profile *profile, uint64_t period)
{
    return (struct ledger){
        .profile = profile, .period = period, .accounts = ADDRESS_MAP(struct account)};
}

void ledger_close(struct ledger *ledger)
{
    size_t cursor = 0;
    for (struct account *account; (account = address_map_next(&ledger->accounts, &cursor, NULL));)
        free(account->entries.items);
    address_map_clear(&ledger->accounts);
    free(ledger->entries.items);
}

static struct account *account_of(struct ledger *ledger, const char *pool)
{
    return address_map_add(&ledger->accounts, (uintptr_t)pool);
}

void ledger_add_sample(struct ledger *ledger, struct ledger_entry entry)
{
    PUSH(ledger->entries) = entry;
}

void ledger_add_time(struct ledger *ledger, const char *pool, uint64_t time)
{
    account_of(ledger, pool)->owed += time;
    ledger->total += time;
}

static void enter(struct account *account, struct ledger_entry entry)
{
    if (!account->are_new)
        account->entries.count = account->worth = 0;
    account->are_new = true;
    account->worth += entry.worth;
    PUSH(account->entries) = entry;
}

static uint64_t part_of(uint64_t time, uint64_t part, uint64_t whole)
{
    return (uint64_t)((unsigned __int128)time * part / whole);
}

static uint64_t charge_state(struct ledger *ledger, struct account *account, const char *pool,
                             enum cpu_state state, uint64_t time)
{
    if (time)
        profile_add_time(profile_state_cells(ledger->profile, state, pool), time);
    account->owed -= time;
    return time;
}

static uint64_t time_without_samples(const struct account *account)
{
    return account->owed - smaller(account->owed, account->are_new ? account->worth : 0);
}

static uint64_t all_time(const struct account *account)
{
    return account->owed;
}

static void share_system_time(struct ledger *ledger, uint64_t (*claim_of)(const struct account *))
{
    size_t cursor = 0;
    uint64_t claims = 0, pool;
    struct account *account;
    while ((account = address_map_next(&ledger->accounts, &cursor, NULL)))
        claims += claim_of(account);
    uint64_t system = smaller(ledger->system_owed, claims);
    for (cursor = 0; system && (account = address_map_next(&ledger->accounts, &cursor, &pool));)
        ledger->system_owed -= charge_state(ledger, account, (const char *)(uintptr_t)pool,
                                            CPU_KERNEL, part_of(system, claim_of(account), claims));
}

/* Samples may bear more than their worth. Their number varies by chance, by up to three times its
 * root, and so does the kernel's own split of user and system time. */
static uint64_t allowance_of(const struct account *account, uint64_t system)
{
    uint64_t count = account->entries.count, root = 1;
    while (root * root < count)
        root++;
    return account->worth + account->worth / 16 + part_of(account->worth, 3 * root, count) +
           smaller(system / 4, account->worth);
}

static void share_among_samples(struct account *account)
{
    uint64_t time = smaller(account->owed, account->allowance), worth = 0, given = 0;
    for (size_t i = 0; time && i < account->entries.count; i++) {
        worth += account->entries.items[i].worth;
        uint64_t part = part_of(time, worth, account->worth) - given;
        profile_add_time(account->entries.items[i].cells, part);
        given += part;
    }
    account->owed -= time;
    account->allowance -= time;
}

void ledger_settle(struct ledger *ledger, uint64_t system, bool is_last,
                   const char *(*pool_of)(void *data, pid_t tid), void *data)
{
    for (size_t i = 0; i < ledger->entries.count; i++)
        enter(account_of(ledger, pool_of(data, ledger->entries.items[i].tid)),
              ledger->entries.items[i]);
    ledger->entries.count = 0;
    ledger->system += system;
    ledger->system_owed += system;
    /* A timer that fires in the kernel leaves no sample, so system time is what the samples lack.
     */
    share_system_time(ledger, time_without_samples);
    share_system_time(ledger, all_time);

    size_t cursor = 0;
    uint64_t pool, patience = is_last ? 0 : larger(CLOCK_ERROR, 4 * ledger->period);
    for (struct account *account;
         (account = address_map_next(&ledger->accounts, &cursor, &pool));) {
        if (account->are_new)
            account->allowance =
                allowance_of(account, system) +
                (pool && pool == (uintptr_t)ledger->clumped_pool ? account->worth : 0);
        if (ledger->is_paced && account->entries.count)
            account->allowance = larger(account->allowance, account->owed);
        /* Samples that came before their time wait for it together with the next ones. */
        account->are_new &= !account->owed;
        share_among_samples(account);
        uint64_t time = charge_state(ledger, account, (const char *)(uintptr_t)pool, CPU_UNKNOWN,
                                     account->owed - smaller(account->owed, patience));
        account->unknown += time;
        ledger->unknown += time;
    }
}

uint64_t ledger_unknown_time(const struct ledger *ledger, const char *pool)
{
    const struct account *account = address_map_find(&ledger->accounts, (uintptr_t)pool);
    return account ? account->unknown : 0;
}
