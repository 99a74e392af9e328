/* The bytes by which YJIT's memory is found and measured, from the probe and from the adapter. */
#ifndef RUBY_TABLES_X86_64_H
#define RUBY_TABLES_X86_64_H

/* YJIT fills what it has yet to write. A jump ends with its distance, in 32 bits. */
enum { FILLER = 0x1e, JUMP = 0xe9, JUMP_SIZE = 5 };

/* The way back to the interpreter restores three registers and returns. */
#define WAY_BACK "\x5b\x41\x5c\x41\x5d\xc3"

#endif
