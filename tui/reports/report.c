#include "tui/reports/report.h"

#include "tui/reports/csv.h"
#include "tui/reports/json.h"
#include "tui/reports/prometheus.h"
#include "tui/reports/text.h"

static void (*const writers[FORMATS])(const struct session *session,
                                      const struct report *report) = {
    [FORMAT_TEXT] = text_write,     [FORMAT_JSON] = json_write,
    [FORMAT_CSV] = csv_write,       [FORMAT_PROMETHEUS] = prometheus_write,
    [FORMAT_MARKDOWN] = text_write, [FORMAT_HTML] = text_write,
};

void report_write(const struct session *session, enum format format, const struct report *report)
{
    writers[format](session, report);
}
