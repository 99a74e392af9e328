#include "agent/adapters/dotnet/objects/il.h"

#include "proto/protocol.h"

#include <stdio.h>
#include <string.h>

/* Each list names consecutive opcodes, and "-" stands for an unused one. After a colon comes the
 * operand: v and V are a variable, b and B a branch, t a token, s the table of a switch, and a
 * digit so many bytes that are not shown. */
static const char short_opcodes[] =
    "nop break ldarg.0 ldarg.1 ldarg.2 ldarg.3 ldloc.0 ldloc.1 ldloc.2 ldloc.3 stloc.0 stloc.1 "
    "stloc.2 stloc.3 ldarg.s:v ldarga.s:v starg.s:v ldloc.s:v ldloca.s:v stloc.s:v ldnull "
    "ldc.i4.m1 ldc.i4.0 ldc.i4.1 ldc.i4.2 ldc.i4.3 ldc.i4.4 ldc.i4.5 ldc.i4.6 ldc.i4.7 ldc.i4.8 "
    "ldc.i4.s:1 ldc.i4:4 ldc.i8:8 ldc.r4:4 ldc.r8:8 - dup pop jmp:t call:t calli:4 ret br.s:b "
    "brfalse.s:b brtrue.s:b beq.s:b bge.s:b bgt.s:b ble.s:b blt.s:b bne.un.s:b bge.un.s:b "
    "bgt.un.s:b ble.un.s:b blt.un.s:b br:B brfalse:B brtrue:B beq:B bge:B bgt:B ble:B blt:B "
    "bne.un:B bge.un:B bgt.un:B ble.un:B blt.un:B switch:s ldind.i1 ldind.u1 ldind.i2 ldind.u2 "
    "ldind.i4 ldind.u4 ldind.i8 ldind.i ldind.r4 ldind.r8 ldind.ref stind.ref stind.i1 stind.i2 "
    "stind.i4 stind.i8 stind.r4 stind.r8 add sub mul div div.un rem rem.un and or xor shl shr "
    "shr.un neg not conv.i1 conv.i2 conv.i4 conv.i8 conv.r4 conv.r8 conv.u4 conv.u8 callvirt:t "
    "cpobj:t ldobj:t ldstr:4 newobj:t castclass:t isinst:t conv.r.un - - unbox:t throw ldfld:t "
    "ldflda:t stfld:t ldsfld:t ldsflda:t stsfld:t stobj:t conv.ovf.i1.un conv.ovf.i2.un "
    "conv.ovf.i4.un conv.ovf.i8.un conv.ovf.u1.un conv.ovf.u2.un conv.ovf.u4.un conv.ovf.u8.un "
    "conv.ovf.i.un conv.ovf.u.un box:t newarr:t ldlen ldelema:t ldelem.i1 ldelem.u1 ldelem.i2 "
    "ldelem.u2 ldelem.i4 ldelem.u4 ldelem.i8 ldelem.i ldelem.r4 ldelem.r8 ldelem.ref stelem.i "
    "stelem.i1 stelem.i2 stelem.i4 stelem.i8 stelem.r4 stelem.r8 stelem.ref ldelem:t stelem:t "
    "unbox.any:t - - - - - - - - - - - - - conv.ovf.i1 conv.ovf.u1 conv.ovf.i2 conv.ovf.u2 "
    "conv.ovf.i4 conv.ovf.u4 conv.ovf.i8 conv.ovf.u8 - - - - - - - refanyval:t ckfinite - - "
    "mkrefany:t - - - - - - - - - ldtoken:t conv.u2 conv.u1 conv.i conv.ovf.i conv.ovf.u add.ovf "
    "add.ovf.un mul.ovf mul.ovf.un sub.ovf sub.ovf.un endfinally leave:B leave.s:b stind.i conv.u";

/* These follow the byte LONG_OPCODE. */
static const char long_opcodes[] =
    "arglist ceq cgt cgt.un clt clt.un ldftn:t ldvirtftn:t - ldarg:V ldarga:V starg:V ldloc:V "
    "ldloca:V stloc:V localloc - endfilter unaligned.:1 volatile. tail. initobj:t constrained.:t "
    "cpblk initblk no.:1 rethrow - sizeof:t refanytype readonly.";

enum { LONG_OPCODE = 0xfe, TOKEN_ROW_BITS = 24, MOST_SECTIONS = 16, LARGEST_METHOD = 1 << 20 };

/* Gives where the bytes at an offset of a mapping's file are, or 0. */
static uint64_t address_in_file(struct target *target, const struct mapping *file, uint64_t offset)
{
    size_t count;
    const struct mapping *mappings = target_mappings(target, &count);
    for (const struct mapping *each = mappings; each < mappings + count; each++)
        if (each->inode == file->inode && strcmp(each->path, file->path) == 0 &&
            offset - each->offset < each->span.end - each->span.start)
            return each->span.start + offset - each->offset;
    return 0;
}

/* The metadata counts from the start of a loaded image, but an assembly without precompiled code is
 * mapped as it lies in its file. The PE headers' sections lead from the one to the other. */
static uint64_t address_in_image(const struct metadata *metadata, uint32_t place)
{
    enum { PE_HEADER = 0x3c, SECTION_COUNT = 6, OPTIONAL_SIZE = 20, OPTIONAL_HEADER = 24 };
    struct target *target = metadata->target;
    const struct mapping *file = target_mapping_at(target, metadata->strings.start);
    uint64_t image = file && file->inode ? address_in_file(target, file, 0) : 0,
             header = image + target_u32(target, image + PE_HEADER);
    if (!image || target_u32(target, header) != ('P' | 'E' << 8))
        return 0;
    uint64_t sections = header + OPTIONAL_HEADER + target_u16(target, header + OPTIONAL_SIZE);
    struct {
        uint32_t name[2], size, place, size_in_file, offset, unread[4];
    } section;
    for (size_t i = 0; i < smaller(target_u16(target, header + SECTION_COUNT), MOST_SECTIONS); i++)
        if (target_read(target, sections + i * sizeof section, &section, sizeof section) &&
            place - section.place < section.size)
            return address_in_file(target, file, section.offset + (place - section.place));
    return 0;
}

/* A method begins with a header of one byte, or of several words that hold its size. */
struct span il_of_method(const struct metadata *metadata, uint32_t row)
{
    enum { FORM_MASK = 3, TINY = 2, FAT = 3, FAT_SIZE = 4 };
    struct target *target = metadata->target;
    uint64_t at = address_in_image(metadata, metadata_cell(metadata, METHODS, row, 0));
    uint16_t flags = target_u16(target, at);
    if ((flags & FORM_MASK) == TINY)
        return (struct span){at + 1, at + 1 + ((uint8_t)flags >> 2)};
    if ((flags & FORM_MASK) != FAT)
        return (struct span){0};
    uint64_t start = at + (flags >> 12) * sizeof(uint32_t);
    return (struct span){start, start + smaller(target_u32(target, at + FAT_SIZE), LARGEST_METHOD)};
}

/* A token is a table and a row. An instance of a generic method is named after that method. */
static const char *name_of_token(const struct metadata *metadata, uint32_t token)
{
    enum metadata_table table = token >> TOKEN_ROW_BITS;
    uint32_t row = token & ((1U << TOKEN_ROW_BITS) - 1);
    if (table == METHOD_INSTANCES) {
        uint32_t method = metadata_cell(metadata, table, row, 0);
        table = method & 1 ? MEMBER_REFERENCES : METHODS;
        row = method >> 1;
    }
    bool has_name = table == TYPE_REFERENCES || table == TYPES || table == FIELDS ||
                    table == METHODS || table == MEMBER_REFERENCES;
    return has_name ? metadata_string(metadata, metadata_cell(metadata, table, row,
                                                              table == METHODS ? METHOD_NAME : 1))
                    : NULL;
}

static const char *nth_word(const char *words, unsigned number)
{
    for (; words && number > 0; number--)
        words = (words = strchr(words, ' ')) ? words + 1 : NULL;
    return words;
}

static uint64_t operand_size(char kind, uint32_t operand)
{
    return !kind                ? 0
           : strchr("vb", kind) ? 1
           : kind == 'V'        ? 2
           : strchr("Bt", kind) ? 4
           : kind == 's'        ? 4 + 4 * (uint64_t)operand
                                : (uint64_t)(kind - '0');
}

struct il_instruction il_decode(const struct metadata *metadata, struct span il, uint32_t offset)
{
    struct target *target = metadata->target;
    struct il_instruction decoded = {0};
    uint64_t at = il.start + offset, is_long = target_u8(target, at) == LONG_OPCODE;
    const char *word =
        nth_word(is_long ? long_opcodes : short_opcodes, target_u8(target, at + is_long));
    if (at >= il.end || !word || *word == '-')
        return decoded;
    int length = (int)strcspn(word, ": ");
    char kind = (char)(word[length] == ':' ? word[length + 1] : 0), number[16] = "";
    uint32_t operand = target_u32(target, at + is_long + 1);
    decoded.size = is_long + 1 + operand_size(kind, operand);
    if (kind == 'v' || kind == 'V')
        snprintf(number, sizeof number, "%u", operand & (kind == 'v' ? UINT8_MAX : UINT16_MAX));
    int64_t distance = kind == 'b' ? (int8_t)operand : (int32_t)operand;
    if (kind == 'b' || kind == 'B')
        snprintf(number, sizeof number, "%u",
                 (uint32_t)(offset + decoded.size + (uint64_t)distance));
    const char *name = kind == 't' ? name_of_token(metadata, operand) : NULL;
    snprintf(decoded.text, sizeof decoded.text, "%.*s%s%s", length, word,
             name || *number ? " " : "", name ? name : number);
    return decoded;
}
