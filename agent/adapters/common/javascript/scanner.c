#include "agent/adapters/common/javascript/scanner.h"

#include "agent/adapters/common/declare.h"

#include <stdlib.h>
#include <sys/param.h>

enum { WINDOW = 16384, RECENT = 16, DEEPEST = 256, MOST_DECLARATIONS = 8192, LONGEST = 1 << 16 };
enum { LONGEST_TEXT = 1 << 27 };
enum { END = 0, LITERAL = '"', TEMPLATE = '`' };

/* A regular expression may follow the words from RETURN on, and the condition of those from IF. */
enum keyword { CLASS, EXTENDS, FUNCTION, ASYNC, PROTOTYPE, IF, WHILE, FOR, RETURN, KEYWORDS = 17 };
static const char *const keywords[KEYWORDS] = {
    "class",  "extends", "function", "async", "prototype", "if",    "while", "for", "return",
    "typeof", "case",    "in",       "of",    "void",      "yield", "await", "else"};

/* A sign's hash is its character, and its word is empty. */
struct token {
    uint64_t hash;
    struct js_word word;
};

/* What is within one pair of brackets. */
struct level {
    unsigned closer;           /* the sign that ends it, or TEMPLATE */
    bool is_condition;         /* A statement follows it. */
    struct js_word owner;      /* the class whose body it is */
    struct js_word next_owner; /* the class whose body the next brace opens */
    size_t first_declaration;
};

/* A function's declaration has an offset, and `Owner.prototype.any = name` has an owner. */
struct declaration {
    uint64_t name;
    uint32_t offset;
    struct js_word owner;
};

struct scanner {
    struct js_text text;
    void (*take)(void *data, struct js_mark mark);
    void *data;
    bool has_failed;
    uint32_t at, window_start, window_size;
    size_t token_count, depth, declaration_count;
    uint64_t keywords[KEYWORDS];
    struct token tokens[RECENT];
    struct level levels[DEEPEST];
    struct declaration declarations[MOST_DECLARATIONS];
    uint16_t window[WINDOW];
};

static uint64_t add_to_hash(uint64_t hash, unsigned unit)
{
    return hash * 257 + unit;
}

uint64_t js_hash(struct js_text text)
{
    uint64_t hash = 0;
    for (uint32_t start = 0, count; start < text.length; start += count) {
        uint16_t units[256];
        count = MIN(text.length - start, (uint32_t)COUNT_OF(units));
        if (text.length > LONGEST || !text.read(text.engine, text.string, start, units, count))
            return 0;
        for (size_t i = 0; i < count; i++)
            hash = add_to_hash(hash, units[i]);
    }
    return hash;
}

/* ---- Characters ---------------------------------------------------------------------------- */

static bool move_window(struct scanner *scanner, uint32_t at)
{
    const struct js_text *text = &scanner->text;
    if (at >= text->length || scanner->has_failed)
        return false;
    scanner->window_start = at;
    scanner->window_size = MIN(text->length - at, WINDOW);
    scanner->has_failed =
        !text->read(text->engine, text->string, at, scanner->window, scanner->window_size);
    return !scanner->has_failed;
}

static inline unsigned unit_at(struct scanner *scanner, uint32_t at)
{
    if (at - scanner->window_start >= scanner->window_size && !move_window(scanner, at))
        return END;
    unsigned unit = scanner->window[at - scanner->window_start];
    return unit == END ? ' ' : unit;
}

static inline bool is_in_word(unsigned unit)
{
    enum { NO_BREAK_SPACE = 0xa0, BYTE_ORDER_MARK = 0xfeff };
    return (unit | 0x20) - 'a' < 26 || unit - '0' < 10 || unit == '_' || unit == '$' ||
           (unit > NO_BREAK_SPACE && unit != BYTE_ORDER_MARK);
}

static inline bool ends_line(unsigned unit)
{
    return unit == '\n' || unit == '\r' || unit == END;
}

static void skip_comment(struct scanner *scanner)
{
    uint32_t at = scanner->at + 1;
    if (unit_at(scanner, scanner->at) == '*') {
        for (unsigned unit; (unit = unit_at(scanner, at++)) != END;)
            if (unit == '*' && unit_at(scanner, at) == '/')
                break;
    } else {
        while (!ends_line(unit_at(scanner, at)))
            at++;
    }
    scanner->at = at + 1;
}

/* Goes past the closing quote, or in a template past the next "${", for which it returns true. */
static bool skip_string(struct scanner *scanner, unsigned quote)
{
    uint32_t at = scanner->at;
    unsigned unit;
    while ((unit = unit_at(scanner, at++)) != quote && unit != END &&
           !(unit == '$' && quote == TEMPLATE && unit_at(scanner, at) == '{'))
        at += unit == '\\';
    scanner->at = at + (unit == '$');
    return unit == '$';
}

/* ---- Tokens -------------------------------------------------------------------------------- */

/* The last token is 0 back. */
static const struct token *back(const struct scanner *scanner, size_t count)
{
    return &scanner->tokens[(scanner->token_count - count) % RECENT];
}

static bool is_sign(const struct scanner *scanner, size_t count, unsigned sign)
{
    return back(scanner, count)->hash == sign;
}

static bool is_name(const struct scanner *scanner, size_t count)
{
    return back(scanner, count)->word.length > 0;
}

static bool is_keyword(const struct scanner *scanner, size_t count, enum keyword keyword)
{
    return back(scanner, count)->hash == scanner->keywords[keyword] &&
           is_sign(scanner, count + 1, '.') == (keyword == PROTOTYPE);
}

static bool follows_any(const struct scanner *scanner, enum keyword first, enum keyword end)
{
    while (first < end && !is_keyword(scanner, 0, first))
        first++;
    return first < end;
}

/* Gives `Owner` if the tokens end in `Owner.prototype.name =` this far back. */
static struct js_word prototype_owner(const struct scanner *scanner, size_t count)
{
    bool is_assigned = is_sign(scanner, count, '=') && is_sign(scanner, count + 2, '.') &&
                       is_keyword(scanner, count + 3, PROTOTYPE);
    return is_assigned ? back(scanner, count + 5)->word : (struct js_word){0};
}

/* ---- Marks --------------------------------------------------------------------------------- */

static void mark_method(struct scanner *scanner, uint32_t offset, struct js_word owner)
{
    if (owner.length)
        scanner->take(scanner->data, (struct js_mark){JS_METHOD, offset, 0, owner});
}

static void declare(struct scanner *scanner, struct declaration declaration)
{
    if (scanner->declaration_count < MOST_DECLARATIONS)
        scanner->declarations[scanner->declaration_count++] = declaration;
}

/* A declaration may come after the line that puts it on a prototype, so the two meet only here. */
static void end_declarations(struct scanner *scanner, size_t first)
{
    const struct declaration *all = scanner->declarations;
    for (size_t use = first; use < scanner->declaration_count; use++)
        for (size_t i = first; all[use].owner.length && i < scanner->declaration_count; i++)
            if (all[i].name == all[use].name && all[i].offset)
                mark_method(scanner, all[i].offset, all[use].owner);
    scanner->declaration_count = first;
}

static void begin_parameters(struct scanner *scanner, uint32_t offset)
{
    size_t count = is_name(scanner, 0) && !is_keyword(scanner, 0, FUNCTION);
    bool has_name = count > 0;
    count += is_sign(scanner, count, '*');
    mark_method(scanner, offset, scanner->levels[scanner->depth].owner);
    if (!is_keyword(scanner, count++, FUNCTION))
        return;
    struct js_word owner = prototype_owner(scanner, count + is_keyword(scanner, count, ASYNC));
    mark_method(scanner, offset, owner);
    if (has_name && !owner.length)
        declare(scanner, (struct declaration){.name = back(scanner, 0)->hash, .offset = offset});
}

/* A bundler writes `var Cart = class _Cart`, so the variable's name goes before such a one. */
static void name_class(struct scanner *scanner, struct token next)
{
    bool has_name = next.word.length && next.hash != scanner->keywords[EXTENDS];
    bool is_assigned = is_sign(scanner, 1, '=') && !is_sign(scanner, 3, '.');
    if (is_assigned && (!has_name || unit_at(scanner, next.word.start) == '_'))
        scanner->levels[scanner->depth].next_owner = back(scanner, 2)->word;
    else if (has_name)
        scanner->levels[scanner->depth].next_owner = next.word;
}

/* Takes what follows a slash as a pattern, unless the slash divides. */
static bool skip_pattern(struct scanner *scanner)
{
    bool follows_value = is_name(scanner, 0) ? !follows_any(scanner, RETURN, KEYWORDS)
                         : is_sign(scanner, 0, ')')
                             ? !scanner->levels[scanner->depth + 1].is_condition
                             : is_sign(scanner, 0, ']') || is_sign(scanner, 0, LITERAL) ||
                                   (is_sign(scanner, 0, '+') && is_sign(scanner, 1, '+')) ||
                                   (is_sign(scanner, 0, '-') && is_sign(scanner, 1, '-'));
    struct js_mark mark = {.kind = JS_PATTERN, .offset = scanner->at};
    bool is_in_set = false, is_escaped = false;
    for (uint32_t at = scanner->at; !follows_value && at - scanner->at <= LONGEST; at++) {
        unsigned unit = unit_at(scanner, at);
        if (ends_line(unit))
            break;
        if (unit == '/' && !is_escaped && !is_in_set) {
            scanner->at = at + 1;
            scanner->take(scanner->data, mark);
            return true;
        }
        is_in_set = is_escaped ? is_in_set : unit == '[' || (is_in_set && unit != ']');
        is_escaped = !is_escaped && unit == '\\';
        mark.hash = add_to_hash(mark.hash, unit);
    }
    return false;
}

/* ---- Brackets ------------------------------------------------------------------------------ */

static void open_level(struct scanner *scanner, unsigned closer)
{
    struct level *outer = &scanner->levels[scanner->depth];
    if ((scanner->has_failed |= scanner->depth + 2 == DEEPEST))
        return;
    scanner->levels[++scanner->depth] =
        (struct level){.closer = closer,
                       .is_condition = closer == ')' && follows_any(scanner, IF, RETURN),
                       .owner = closer == '}' ? outer->next_owner : (struct js_word){0},
                       .first_declaration = scanner->declaration_count};
    if (closer == '}')
        outer->next_owner = (struct js_word){0};
}

/* These return the sign that stands for what they have passed. */
static unsigned pass_string(struct scanner *scanner, unsigned quote)
{
    if (!skip_string(scanner, quote))
        return LITERAL;
    open_level(scanner, TEMPLATE);
    return '{';
}

static unsigned close_level(struct scanner *scanner, unsigned sign)
{
    const struct level *level = &scanner->levels[scanner->depth];
    bool is_in_template = level->closer == TEMPLATE && sign == '}';
    if ((scanner->has_failed |= level->closer != sign && !is_in_template))
        return sign;
    end_declarations(scanner, level->first_declaration);
    scanner->depth--;
    return is_in_template ? pass_string(scanner, TEMPLATE) : sign;
}

static unsigned pass_sign(struct scanner *scanner, unsigned sign, unsigned next)
{
    switch (sign) {
    case '"':
    case '\'':
    case TEMPLATE:
        return pass_string(scanner, sign);
    case '/':
        return skip_pattern(scanner) ? LITERAL : sign;
    case '(':
        begin_parameters(scanner, scanner->at - 1);
        open_level(scanner, ')');
        return sign;
    case '{':
    case '[':
        open_level(scanner, sign == '{' ? '}' : ']');
        return sign;
    case ')':
    case '}':
    case ']':
        return close_level(scanner, sign);
    case '=':
        if (next != '=' && is_name(scanner, 0) && is_sign(scanner, 1, '.'))
            scanner->take(scanner->data, (struct js_mark){.kind = JS_ASSIGNMENT,
                                                          .offset = back(scanner, 0)->word.start,
                                                          .hash = back(scanner, 0)->hash});
        return sign;
    default:
        return sign;
    }
}

static struct token next_token(struct scanner *scanner)
{
    for (;;) {
        uint32_t at = scanner->at;
        unsigned unit;
        while ((unit = unit_at(scanner, at)) != END && (unit <= ' ' || unit > '~') &&
               !is_in_word(unit))
            at++;
        struct token token = {.word.start = at};
        for (; is_in_word(unit); unit = unit_at(scanner, ++at))
            token.hash = add_to_hash(token.hash, unit);
        token.word.length = at - token.word.start;
        scanner->at = at + !token.word.length;
        if (token.word.length)
            return token;
        bool may_begin_comment = unit == '/' || (unit == '#' && at == 0);
        unsigned next = may_begin_comment ? unit_at(scanner, at + 1) : END;
        if (next != '/' && next != '*' && (next != '!' || unit != '#'))
            return (struct token){.hash = unit};
        skip_comment(scanner);
    }
}

static void scan(struct scanner *scanner)
{
    for (struct token token; !scanner->has_failed && (token = next_token(scanner)).hash != END;) {
        bool is_word = token.word.length > 0;
        if (is_keyword(scanner, 0, CLASS) && (is_word || token.hash == '{'))
            name_class(scanner, token);
        if ((is_word || token.hash == ';' || token.hash == ',') &&
            prototype_owner(scanner, 1).length)
            declare(scanner, (struct declaration){.name = back(scanner, 0)->hash,
                                                  .owner = prototype_owner(scanner, 1)});
        if (!is_word)
            token.hash = pass_sign(scanner, (unsigned)token.hash, unit_at(scanner, scanner->at));
        scanner->tokens[++scanner->token_count % RECENT] = token;
    }
    end_declarations(scanner, 0);
}

bool js_scan(struct js_text text, void (*take)(void *data, struct js_mark mark), void *data)
{
    struct scanner *scanner = text.length <= LONGEST_TEXT ? calloc(1, sizeof *scanner) : NULL;
    if (!scanner)
        return false;
    scanner->text = text;
    scanner->take = take;
    scanner->data = data;
    for (size_t i = 0; i < KEYWORDS; i++)
        for (const char *letter = keywords[i]; *letter; letter++)
            scanner->keywords[i] = add_to_hash(scanner->keywords[i], (unsigned char)*letter);
    scan(scanner);
    bool is_sound = !scanner->has_failed && scanner->depth == 0;
    free(scanner);
    return is_sound;
}
