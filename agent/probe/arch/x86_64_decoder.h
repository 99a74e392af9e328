/* Zydis's decoder, as all that reads machine code needs it. */
#ifndef PROBE_X86_64_DECODER_H
#define PROBE_X86_64_DECODER_H

#include <Zydis/Zydis.h>

static inline ZydisDecoder x86_64_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

#endif
