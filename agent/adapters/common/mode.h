/* How much an adapter may slow its VM in order to count, as JITTOP_MODE says. */
#ifndef JITTOP_ADAPTERS_MODE_H
#define JITTOP_ADAPTERS_MODE_H

enum mode {
    MODE_UNSET, /* or set to an unknown word: each VM has its own default */
    MODE_LIGHT,
    MODE_FULL, /* all that is harmless */
    MODE_EXACT /* also the counts that slow or may disturb the VM */
};

/* Ignores case, and white space around the word. The text may be NULL. */
enum mode mode_from_text(const char *text);

enum mode mode_from_environment(void);

#endif
