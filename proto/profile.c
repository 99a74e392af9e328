#include "proto/profile.h"

#include <stdlib.h>
#include <string.h>

const char *const wait_kind_names[WAIT_KINDS] = {"lock", "io", "sleep", "child", "cpu", "idle"};

#define WAIT_LABELS                                                                                \
    [WAITS_STACK] = {"stack", LABEL_STACK}, [WAITS_KIND] = {"kind", LABEL_TEXT},                   \
    [WAITS_THREAD] = {"thread", LABEL_TEXT}, [WAITS_SYMBOL] = {"symbol", LABEL_TEXT},              \
    [WAITS_HOLDER] = {"holder", LABEL_STACK}

const struct shape profile_shapes[PROFILE_TABLES] = {
    [PROFILE_STACKS] = {"jittop.stacks",
                        {[STACKS_STACK] = {"stack", LABEL_STACK},
                         [STACKS_STATE] = {"state", LABEL_TEXT},
                         [STACKS_SYMBOL] = {"symbol", LABEL_TEXT},
                         [STACKS_THREAD] = {"thread", LABEL_TEXT},
                         [STACKS_CAUSE] = {"cause", LABEL_TEXT}},
                        {{"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS}}},
    [PROFILE_WAITS] = {"jittop.waits",
                       {WAIT_LABELS, [WAITS_CAUSE] = {"cause", LABEL_TEXT}},
                       {{"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS}}},
    [PROFILE_DUMP] = {"jittop.dump", {WAIT_LABELS}, {{"threads", KIND_GAUGE, UNIT_COUNT}}},
    [PROFILE_STALLS] = {"jittop.stalls",
                        {[STALLS_STACK] = {"stack", LABEL_STACK},
                         [STALLS_THREAD] = {"thread", LABEL_TEXT},
                         [STALLS_STATE] = {"state", LABEL_TEXT}},
                        {[STALLS_COUNT] = {"count", KIND_COUNTER, UNIT_COUNT},
                         [STALLS_NANOSECONDS] = {"nanoseconds", KIND_COUNTER, UNIT_NANOSECONDS},
                         [STALLS_LONGEST] = {"longest", KIND_PEAK, UNIT_NANOSECONDS},
                         [STALLS_AT] = {"at", KIND_GAUGE, UNIT_NANOSECONDS}}},
    [PROFILE_EVIDENCE] = {"jittop.evidence",
                          {[EVIDENCE_CAUSE] = {"cause", LABEL_TEXT},
                           [EVIDENCE_FUNCTION] = {"function", LABEL_TEXT},
                           [EVIDENCE_FILE] = {"file", LABEL_TEXT},
                           [EVIDENCE_LINE] = {"line", LABEL_NUMBER},
                           [EVIDENCE_TEXT] = {"text", LABEL_TEXT}},
                          {{"current", KIND_GAUGE, UNIT_COUNT}}},
    [PROFILE_INSTRUCTIONS] = {"jittop.instructions",
                              {[INSTRUCTIONS_LISTING] = {"listing", LABEL_TEXT},
                               [INSTRUCTIONS_ADDRESS] = {"address", LABEL_ADDRESS}},
                              {[INSTRUCTIONS_NANOSECONDS] = {"nanoseconds", KIND_COUNTER,
                                                             UNIT_NANOSECONDS},
                               [INSTRUCTIONS_EXITS] = {"exits", KIND_COUNTER, UNIT_COUNT}}},
};

bool is_wished_function(const char *wish, const char *name, const char *file, uint32_t line)
{
    if (name && strcasestr(name, wish))
        return true;
    wish += strncmp(wish, "./", 2) == 0 ? 2 : 0;
    const char *colon = strrchr(wish, ':');
    size_t length = colon ? (size_t)(colon - wish) : 0;
    char *end;
    if (!length || !file || strlen(file) < length || !line ||
        strtoul(colon + 1, &end, 10) != line || *end)
        return false;
    const char *tail = file + strlen(file) - length;
    return strncmp(tail, wish, length) == 0 && (tail == file || tail[-1] == '/');
}
