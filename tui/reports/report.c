#include "tui/reports/report.h"

#include "tui/reports/csv.h"
#include "tui/reports/diff/diff_document.h"
#include "tui/reports/diff/diff_json.h"
#include "tui/reports/documents/html/html.h"
#include "tui/reports/documents/markdown.h"
#include "tui/reports/documents/summary.h"
#include "tui/reports/documents/text.h"
#include "tui/reports/folded.h"
#include "tui/reports/json.h"
#include "tui/reports/pprof/pprof.h"
#include "tui/reports/prometheus.h"

/* A format is either a document for people, or has writers of its own. */
static const struct writer {
    const struct document_format *document;
    void (*write)(const struct session *session, const struct report *report);
    void (*write_diff)(const struct comparison *comparison, const struct check *check, FILE *out);
    bool needs_samples;
} writers[FORMATS] = {
    [FORMAT_TEXT] = {.document = &text_format},
    [FORMAT_MARKDOWN] = {.document = &markdown_format},
    [FORMAT_HTML] = {.document = &html_format},
    [FORMAT_JSON] = {.write = json_write, .write_diff = diff_write_json},
    [FORMAT_CSV] = {.write = csv_write},
    [FORMAT_PROMETHEUS] = {.write = prometheus_write},
    [FORMAT_PPROF] = {.write = pprof_write, .needs_samples = true},
    [FORMAT_FOLDED] = {.write = folded_write, .needs_samples = true},
};

bool format_is_for_people(enum format format)
{
    return writers[format].document != NULL;
}

bool format_needs_samples(enum format format)
{
    return writers[format].needs_samples;
}

void report_write(const struct session *session, enum format format, const struct report *report)
{
    const struct writer *writer = &writers[format];
    if (writer->document)
        summary_write(&(struct document){writer->document, report, .out = report->out}, session);
    else
        writer->write(session, report);
}

void report_write_diff(const struct comparison *comparison, const struct check *check,
                       enum format format, const struct report *report)
{
    const struct writer *writer = &writers[format];
    if (writer->document)
        diff_write_document(&(struct document){writer->document, report, .out = report->out},
                            comparison, check);
    else
        writer->write_diff(comparison, check, report->out);
}
