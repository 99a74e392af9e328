#include "agent/adapters/node/inside/api.h"

#include "agent/adapters/common/declare.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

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
    for (size_t i = 0; i < LENGTH(functions); i++) {
        void *function = dlsym(RTLD_DEFAULT, functions[i].symbol);
        if (!function)
            return false;
        memcpy((char *)api + functions[i].field, &function, sizeof function);
    }
    return true;
}

static bool read_memory(void *pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec to = {bytes, size}, from = {(void *)address, size};
    bool is_read = process_vm_readv((pid_t)(intptr_t)pid, &to, 1, &from, 1, 0) == (ssize_t)size;
    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

static bool read_constant(void *heap, const char *symbol, int32_t *value)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);
    return address &&
           read_memory(((struct heap *)heap)->data, (uintptr_t)address, value, sizeof *value);
}

bool api_open_heap(struct heap *heap)
{
    *heap = (struct heap){.read = read_memory, .data = (void *)(intptr_t)getpid()};
    return !v8_load_layout(&heap->layout, read_constant, heap);
}

bool is_writable(void *byte)
{
    struct iovec same = {byte, 1};
    return process_vm_writev(getpid(), &same, 1, &same, 1, 0) == 1;
}
