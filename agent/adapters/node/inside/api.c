#include "agent/adapters/node/inside/api.h"

#include "agent/adapters/common/declare.h"

#include <dlfcn.h>
#include <string.h>

#define FIELD(name) offsetof(struct api, name)

static const struct {
    size_t field;
    const char *symbol;
} functions[] = {
    {FIELD(set_flags), "_ZN2v82V823SetFlagsFromCommandLineEPiPPcb"},
    {FIELD(current_isolate), "_ZN2v87Isolate13TryGetCurrentEv"},
    {FIELD(before_each_call), "_ZN2v87Isolate28AddBeforeCallEnteredCallbackEPFvPS0_E"},
    {FIELD(request_interrupt), "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_"},
    {FIELD(set_code_handler),
     "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"},
    {FIELD(set_event_logger), "_ZN2v87Isolate14SetEventLoggerEPFvPKciE"},
    {FIELD(set_histogram_maker), "_ZN2v87Isolate26SetCreateHistogramFunctionEPFPvPKciimE"},
    {FIELD(set_histogram_adder), "_ZN2v87Isolate29SetAddHistogramSampleFunctionEPFvPviE"},
};

bool api_find(struct api *api)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = dlsym(RTLD_DEFAULT, functions[i].symbol);
        if (!function)
            return false;
        memcpy((char *)api + functions[i].field, &function, sizeof function);
    }
    return true;
}

static bool read_constant(void *memory, const char *symbol, int32_t *value)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address && own_memory_read(memory, (uintptr_t)address, value, sizeof *value);
}

bool api_open_heap(struct heap *heap, struct own_memory *memory)
{
    *heap = (struct heap){.read = own_memory_read, .data = memory};
    return !v8_load_layout(&heap->layout, read_constant, memory);
}
