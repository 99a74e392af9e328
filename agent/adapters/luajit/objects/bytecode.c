#include "bytecode.h"

#include <stdio.h>
#include <string.h>

#include "agent/adapters/common/declare.h"

/* JLOOP may also stand for ITERN or a return, so it keeps its own name. */
static const char *const opcode_names[] = {
    "ISLT",   "ISGE",   "ISLE",   "ISGT",  "ISEQV", "ISNEV", "ISEQS",  "ISNES",  "ISEQN", "ISNEN",
    "ISEQP",  "ISNEP",  "ISTC",   "ISFC",  "IST",   "ISF",   "ISTYPE", "ISNUM",  "MOV",   "NOT",
    "UNM",    "LEN",    "ADDVN",  "SUBVN", "MULVN", "DIVVN", "MODVN",  "ADDNV",  "SUBNV", "MULNV",
    "DIVNV",  "MODNV",  "ADDVV",  "SUBVV", "MULVV", "DIVVV", "MODVV",  "POW",    "CAT",   "KSTR",
    "KCDATA", "KSHORT", "KNUM",   "KPRI",  "KNIL",  "UGET",  "USETV",  "USETS",  "USETN", "USETP",
    "UCLO",   "FNEW",   "TNEW",   "TDUP",  "GGET",  "GSET",  "TGETV",  "TGETS",  "TGETB", "TGETR",
    "TSETV",  "TSETS",  "TSETB",  "TSETM", "TSETR", "CALLM", "CALL",   "CALLMT", "CALLT", "ITERC",
    "ITERN",  "VARG",   "ISNEXT", "RETM",  "RET",   "RET0",  "RET1",   "FORI",   "FORI",  "FORL",
    "FORL",   "FORL",   "ITERL",  "ITERL", "ITERL", "LOOP",  "LOOP",   "JLOOP",  "JMP",   "BNOT",
    "BAND",   "BOR",    "BXOR",   "BSHL",  "BSHR",  "BSAR"};

/* For each of those, in rows of ten: 2 or 3 operands, j for a jump, s for a signed number, and d
 * for a test that has no first operand. */
static const char operands[] = "2222222222"
                               "2222dd2222"
                               "2233333333"
                               "3333333332"
                               "2s22222222"
                               "j222223333"
                               "3332333223"
                               "33j2222jjj"
                               "j2jj2jj2j2"
                               "333333";

static const char *const header_names[HEADERS] = {"FUNCF", "FUNCF", "FUNCF", "FUNCV",
                                                  "FUNCV", "FUNCV", "FUNCC", "FUNCC"};

const char *luajit_opcode_name(unsigned first_header, unsigned opcode)
{
    if (opcode >= first_header)
        return opcode - first_header < HEADERS ? header_names[opcode - first_header] : NULL;
    bool is_known =
        first_header > OP_JMP && (opcode <= OP_JMP || first_header == COUNT_OF(opcode_names));
    return is_known ? opcode_names[opcode] : NULL;
}

unsigned luajit_jump_target(instruction bytecode, unsigned index)
{
    enum { JUMP_BIAS = 0x7fff };
    return index + operand_d(bytecode) - JUMP_BIAS;
}

int luajit_key_of(instruction bytecode)
{
    unsigned opcode = opcode_of(bytecode);
    if (opcode == OP_GGET || opcode == OP_GSET)
        return (int)operand_d(bytecode);
    return opcode == OP_TGETS || opcode == OP_TSETS ? (int)(operand_d(bytecode) & UINT8_MAX) : -1;
}

void luajit_spell_instruction(unsigned first_header, instruction bytecode, unsigned index,
                              char text[INSTRUCTION_TEXT_SIZE])
{
    unsigned opcode = opcode_of(bytecode), a = operand_a(bytecode), d = operand_d(bytecode);
    const char *name = luajit_opcode_name(first_header, opcode);
    if (!name)
        snprintf(text, INSTRUCTION_TEXT_SIZE, "opcode %u", opcode);
    else if (opcode >= first_header)
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s %u", name, a);
    else if (operands[opcode] == '3')
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s %u %u %u", name, a, d >> 8, d & UINT8_MAX);
    else if (operands[opcode] == 'j')
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s %u => %u", name, a,
                 luajit_jump_target(bytecode, index));
    else if (operands[opcode] == 'd')
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s %u", name, d);
    else
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s %u %d", name, a,
                 operands[opcode] == 's' ? (int16_t)d : (int)d);
}
