/* The names of tables, values and labels on which the adapter, the reader and the rules agree. */
#ifndef JITTOP_JAVASCRIPTCORE_NAMES_H
#define JITTOP_JAVASCRIPTCORE_NAMES_H

/* The adapter fills these tables. */
#define JSC_COMPILATIONS_TABLE "compilations"
#define JSC_TYPE_CHANGES_TABLE "type changes"
#define JSC_LOGGED_TABLES                                                                          \
    "exits", "jittop.recompilations", JSC_COMPILATIONS_TABLE, JSC_TYPE_CHANGES_TABLE

/* The reader fills these tables, which have these values, reasons and gauges. */
#define JSC_OPTIONS_TABLE "compilers turned off"
#define JSC_UNOPTIMISED_TABLE "never optimised"
#define JSC_DISCARDS_TABLE "discarded code"
#define JSC_IS_OFF "off"
#define JSC_BYTECODE "bytecode"
#define JSC_DISCARDS "discards"
#define JSC_TOO_LARGE "too large"
#define JSC_NO_MEMORY "no executable memory"
#define JSC_NO_SITE "no site"
#define JSC_MEMORY_USED "executable memory used"
#define JSC_MEMORY_LEFT "executable memory left"

/* The reader gives samples these symbols of its own. An opcode follows the first. */
#define JSC_SLOW_PATH "slow path of "
#define JSC_STUB "inline cache or thunk"
#define JSC_PARSER "parser"
#define JSC_TRUNCATING "double to 32-bit integer"

/* The VM's functions whose names begin with these tell why a program is slow. */
#define JSC_REGEXP_INTERPRETER "JSC::Yarr::interpret"
#define JSC_JOINING_STRINGS "JSC::JSRopeString::resolveRope"
#define JSC_THROWING "JSC::VM::throwException"
#define JSC_MAKING_EXCEPTION "JSC::Exception::create"

#define JSC_THROW_LESS                                                                             \
    "Each new Error records the stack, each throw unwinds it, and each catch leaves optimised "    \
    "code. Where failing is usual, return a value such as undefined, or check first; throw only "  \
    "for what is rare."

#endif
