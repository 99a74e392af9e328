#include "proto/protocol.h"

#include <string.h>

const char *const kind_names[KINDS] = {"counter", "gauge", "peak", "ranking", "ratio"};
const char *const unit_names[UNITS] = {"count", "bytes", "nanoseconds", "percent"};
const char *const label_type_names[LABEL_TYPES] = {"text", "number", "address", "flag", "stack"};
const char *const measure_names[MEASURES] = {"growth", "rate", "value", "share"};
const char *const cpu_state_names[CPU_STATES] = {"compiled", "interpreted", "runtime", "compiler",
                                                 "gc",       "kernel",      "unknown"};

const struct shape builtin_shapes[BUILTINS] = {
    [TABLE_COUNTERS] = {"counters", {{"name", LABEL_TEXT}}, {{"value", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_CODE] = {"code",
                    {{"name", LABEL_TEXT}},
                    {[CODE_BYTES] = {"bytes", KIND_COUNTER, UNIT_BYTES},
                     [CODE_COUNT] = {"count", KIND_COUNTER, UNIT_COUNT},
                     [CODE_LIVE] = {"live", KIND_GAUGE, UNIT_BYTES}}},
    [TABLE_EXITS] = {"exits",
                     {[EXIT_OPCODE] = {"opcode", LABEL_TEXT},
                      [EXIT_REASON] = {"reason", LABEL_TEXT},
                      [EXIT_ORIGIN] = {"origin", LABEL_TEXT},
                      [EXIT_FUNCTION] = {"function", LABEL_TEXT},
                      [EXIT_TIER] = {"tier", LABEL_TEXT},
                      [EXIT_BYTECODE] = {"bytecode", LABEL_NUMBER},
                      [EXIT_ID] = {"id", LABEL_NUMBER},
                      [EXIT_ADDRESS] = {"address", LABEL_ADDRESS},
                      [EXIT_WATCHPOINT] = {"watchpoint", LABEL_FLAG},
                      [EXIT_FILE] = {"file", LABEL_TEXT},
                      [EXIT_LINE] = {"line", LABEL_NUMBER},
                      [EXIT_ACTION] = {"action", LABEL_TEXT}},
                     {{"count", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_OPCODES] = {"opcodes", {{"name", LABEL_TEXT}}, {{"count", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_TIMERS] = {"timers",
                      {{"name", LABEL_TEXT}},
                      {{"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS}}},
    [TABLE_PROCESS] = {"process", {{"name", LABEL_TEXT}}, {{"value", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_RECOMPILATIONS] = {"jittop.recompilations",
                              {{"name", LABEL_TEXT}},
                              {{"count", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_OVERFLOW] = {"jittop.overflow",
                        {{"name", LABEL_TEXT}},
                        {{"count", KIND_COUNTER, UNIT_COUNT}}},
    [TABLE_CPU] = {"jittop.cpu",
                   {[CPU_STATE] = {"state", LABEL_TEXT},
                    [CPU_TIER] = {"tier", LABEL_TEXT},
                    [CPU_FUNCTION] = {"function", LABEL_TEXT},
                    [CPU_FILE] = {"file", LABEL_TEXT},
                    [CPU_LINE] = {"line", LABEL_NUMBER},
                    [CPU_SYMBOL] = {"symbol", LABEL_TEXT},
                    [CPU_OPCODE] = {"opcode", LABEL_TEXT},
                    [CPU_CAUSE] = {"cause", LABEL_TEXT}},
                   {{"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS}}},
    [TABLE_THREADS] = {"jittop.threads",
                       {{"name", LABEL_TEXT}},
                       {{"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS}}},
};

size_t shape_label_count(const struct shape *shape)
{
    size_t count = 0;
    while (count < COLUMN_LIMIT && shape->labels[count].name)
        count++;
    return count;
}

size_t shape_value_count(const struct shape *shape)
{
    size_t count = 0;
    while (count < COLUMN_LIMIT && shape->values[count].name)
        count++;
    return count;
}

const struct value_column usage_rows[USAGES] = {
    [USAGE_USER_TIME] = {"user_time", KIND_COUNTER, UNIT_NANOSECONDS},
    [USAGE_SYSTEM_TIME] = {"system_time", KIND_COUNTER, UNIT_NANOSECONDS},
    [USAGE_PEAK_MEMORY] = {"peak_memory", KIND_PEAK, UNIT_BYTES},
    [USAGE_RECLAIMS] = {"page_reclaims", KIND_COUNTER, UNIT_COUNT},
    [USAGE_FAULTS] = {"page_faults", KIND_COUNTER, UNIT_COUNT},
    [USAGE_VOLUNTARY] = {"voluntary_context_switches", KIND_COUNTER, UNIT_COUNT},
    [USAGE_INVOLUNTARY] = {"involuntary_context_switches", KIND_COUNTER, UNIT_COUNT},
    [USAGE_MEMORY] = {"memory", KIND_GAUGE, UNIT_BYTES},
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint32_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t hash = size, word = 0;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *next++;
    return (uint32_t)mix(mix(hash, word), 0);
}
