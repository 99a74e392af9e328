#include "tui/reports/report.h"

#include "tui/query/columns.h"
#include "tui/query/order.h"

void report_result(const struct report *report, struct result *result,
                   const struct process *process, struct query query, size_t limit)
{
    query.filter = report->filter;
    query_sort_by_name(&query, process->tables.items[query.table], report->sort);
    query_run(result, process, &query);
    order_range(result, 0, limit);
}

void report_write(const struct session *session, enum format format, const struct report *report)
{
    if (format == FORMAT_PROMETHEUS) {
        prometheus_write(session, report->out);
        return;
    }
    if (format == FORMAT_CSV)
        csv_write_header(report);
    if (format == FORMAT_TEXT && session->processes.count > 1)
        text_write_summary(report, session);
    for (size_t i = 0, written = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (!process->vm)
            continue;
        if (format == FORMAT_JSON) {
            json_write_process(report, process);
        } else if (format == FORMAT_CSV) {
            csv_write_process(report, process);
        } else {
            fputs(written++ ? "\n\n" : "", report->out);
            text_write_process(report, process);
        }
    }
}
