/* Finds in the text of a script what no engine keeps: the class of each method, the patterns that
 * are literals, and where properties are assigned. It follows tokens and brackets, and parses
 * nothing. Offsets count UTF-16 units, as the engines' do. */
#ifndef JAVASCRIPT_SCANNER_H
#define JAVASCRIPT_SCANNER_H

#include "agent/adapters/common/javascript/text.h"

struct js_word {
    uint32_t start, length;
};

struct js_mark {
    enum js_mark_kind {
        JS_METHOD,    /* The offset is that of its list of parameters. */
        JS_PATTERN,   /* as in /a+/g */
        JS_ASSIGNMENT /* as in node.parent = tree */
    } kind;
    uint32_t offset;
    uint64_t hash;        /* of the pattern, or of the property's name */
    struct js_word owner; /* the name of a method's class */
};

/* Passes each mark to `take`. Returns false if the text cannot be read or its brackets do not
 * match, and the classes may then be wrong. */
bool js_scan(struct js_text text, void (*take)(void *data, struct js_mark mark), void *data);

/* Gives the hash that a mark has for this text, or 0 if it cannot be read or is huge. */
uint64_t js_hash(struct js_text text);

#endif
