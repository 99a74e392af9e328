#include "tui/reports/request.h"

#include "tui/query/order.h"
#include "tui/query/sort_names.h"

void report_query(const struct report *report, struct result *result, const struct process *process,
                  struct query query, size_t limit)
{
    query.filter = report->filter;
    query_sort_by_name(&query, process, report->sort);
    query_run(result, process, &query);
    order_range(result, 0, limit);
}

bool report_read_source(const struct report *report, const struct process *process,
                        struct place place, struct source_line *line)
{
    return report->source.read && place.file && place.line &&
           report->source.read(report->source.data, process, place, line);
}
