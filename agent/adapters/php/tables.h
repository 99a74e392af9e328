/* PHP's code sizes, counters and blacklist. */
#ifndef PHP_TABLES_H
#define PHP_TABLES_H

#include "agent/adapters/php/php.h"

void php_open_tables(struct php *php);
void php_refresh_tables(const struct php *php);
void php_list_blacklisted(const struct function *function, uint32_t line);

#endif
