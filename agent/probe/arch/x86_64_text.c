/* Turns instructions into text, in Intel's syntax. */
#include "agent/probe/arch/code.h"

#include "agent/probe/arch/x86_64_decoder.h"
#include <stdio.h>

enum { LARGEST_SMALL_NUMBER = 0xffff };

/* A heap may lie below 4 GB, where any 32-bit constant would pass for an address in it. */
static bool may_show(struct target *target, uint64_t value, unsigned bits)
{
    uint64_t negated = (0 - value) & (bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX);
    if (value <= LARGEST_SMALL_NUMBER || negated <= LARGEST_SMALL_NUMBER)
        return true;
    const struct mapping *mapping = target_mapping_at(target, value);
    return mapping && (value > UINT32_MAX || mapping->module || mapping->is_executable);
}

/* Hides a field of the encoding unless it may be shown, and says whether it did. */
static bool hide(struct target *target, struct instruction_text *out, uint64_t value, size_t offset,
                 unsigned bits)
{
    if (bits <= 16 || may_show(target, value, bits))
        return false;
    memset(out->bytes + 2 * offset, '?', bits / 4);
    return true;
}

static void set_style(ZydisFormatter *formatter)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {{ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
                 {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, (ZyanUPointer)ZYDIS_PADDING_DISABLED},
                 {ZYDIS_FORMATTER_PROP_DISP_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED},
                 {ZYDIS_FORMATTER_PROP_IMM_PADDING, (ZyanUPointer)ZYDIS_PADDING_DISABLED}};
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < sizeof style / sizeof *style; i++)
        ZydisFormatterSetProperty(formatter, style[i].property, style[i].value);
}

static void write_tokens(struct instruction_text *out, const ZydisFormatterToken *token,
                         bool hides_immediate, bool hides_displacement)
{
    size_t length = 0;
    do {
        ZydisTokenType type;
        ZyanConstCharPointer text;
        ZydisFormatterTokenGetValue(token, &type, &text);
        bool is_displacement = type == ZYDIS_TOKEN_DISPLACEMENT || type == ZYDIS_TOKEN_ADDRESS_ABS;
        bool is_hidden =
            type == ZYDIS_TOKEN_IMMEDIATE ? hides_immediate : is_displacement && hides_displacement;
        length += (size_t)snprintf(out->text + length, sizeof out->text - length, "%s",
                                   is_hidden ? "?" : text);
    } while (length < sizeof out->text && ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
}

struct instruction_text code_text(struct target *target, uint64_t address, const uint8_t *code,
                                  size_t size)
{
    ZydisDecoder decoder = x86_64_decoder();
    ZydisFormatter formatter;
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisFormatterToken *tokens;
    char room[512];
    set_style(&formatter);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &head, operands)) ||
        !ZYAN_SUCCESS(ZydisFormatterTokenizeInstruction(&formatter, &head, operands,
                                                        head.operand_count_visible, room,
                                                        sizeof room, address, &tokens, NULL)))
        return (struct instruction_text){.size = 1, .bytes = "??", .text = "(data)"};

    struct instruction_text out = {.size = head.length};
    for (size_t i = 0; i < out.size; i++)
        snprintf(out.bytes + 2 * i, sizeof out.bytes - 2 * i, "%02x", code[i]);
    const struct ZydisDecodedInstructionRawImm_ *immediate = &head.raw.imm[0];
    if (immediate->is_relative)
        out.destination = address + out.size + immediate->value.u;
    bool hides_immediate = !immediate->is_relative && hide(target, &out, immediate->value.u,
                                                           immediate->offset, immediate->size);
    bool hides_displacement =
        !(head.attributes & ZYDIS_ATTRIB_IS_RELATIVE) &&
        hide(target, &out, (uint64_t)head.raw.disp.value, head.raw.disp.offset, head.raw.disp.size);
    write_tokens(&out, tokens, hides_immediate, hides_displacement);
    return out;
}
