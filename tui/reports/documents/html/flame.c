#include "tui/reports/documents/html/flame.h"

#include "tui/reports/documents/html/page.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_LINKED 0.01 /* of the boxes that are not the user's own */

static const char *const kind_classes[] = {
    [FUNCTION_LIBRARY] = "lib", [FUNCTION_OWN] = "own",  [FUNCTION_BUILTIN] = "vm",
    [FUNCTION_GAP] = "gap",     [FUNCTION_STATE] = "vm", [FUNCTION_SYMBOL] = "vm"};

static void write_box(const struct document *document, const struct drawing *drawing,
                      const struct drawn_box *box)
{
    FILE *out = document->out;
    fputs("<a", out);
    if (box->kind == FUNCTION_OWN || box->width >= LEAST_LINKED)
        html_link(document, box->place, NULL);
    fprintf(out, " class=\"%s%s\" style=--x:%.3f;--w:%.3f;--y:%" PRIu32, kind_classes[box->kind],
            !drawing->shows_change ? ""
            : box->change > 0      ? " more"
                                   : " less",
            100 * box->start, 100 * box->width, box->depth);
    if (drawing->shows_change)
        fprintf(out, ";--heat:%.2f", 0.7 * fabs(box->change));
    html_wrap(out, " title=\"", box->name, ": ");
    html_wrap(out, "", box->detail, "\">");
    html_wrap(out, "", box->name, "</a>\n");
}

void html_write_flame(const struct document *document, const struct drawing *drawing)
{
    FILE *out = document->out;
    size_t depth = 0;
    for (size_t i = 0; i < drawing->boxes.count; i++)
        depth = larger(depth, drawing->boxes.items[i].depth);
    html_wrap(out, drawing->is_folded_away ? "<details><summary>" : "<details open><summary>",
              drawing->title, "</summary>\n");
    fputs(drawing->shows_change
              ? "<p class=legend><span><i class=more></i>more time</span><span><i "
                "class=less></i>less time</span><span><b>your code</b></span></p>\n"
              : "<p class=legend><span><i class=own></i><b>your code</b></span><span><i "
                "class=lib></i>libraries</span>"
                "<span><i class=vm></i>builtins and the VM</span></p>\n",
          out);
    fprintf(out, "<div class=flames><div class=flame style=--depth:%zu>\n", depth + 1);
    for (size_t i = 0; i < drawing->boxes.count; i++)
        write_box(document, drawing, &drawing->boxes.items[i]);
    fputs("</div></div></details>\n", out);
}
