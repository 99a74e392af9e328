#include "tui/reports/documents/html_parts.h"

#include "tui/base/text.h"

#include <stdlib.h>
#include <string.h>

void html_wrap(FILE *out, const char *before, const char *text, const char *after)
{
    char *printable = text_printable(text, false);
    fputs(before, out);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    fputs(after, out);
    free(printable);
}

const char html_style[] =
    ":root{color-scheme:light dark;--page:#fff;--ink:#1c2128;--faint:#59636e;--rule:#d6dbe1;"
    "--box:#f5f7f9;\n"
    "--bad:#b3261e;--good:#17692f;--compiled:#1f9162;--interpreted:#e0751a;--runtime:#3478d2;\n"
    "--compiler:#9a5fd0;--gc:#d1437f;--kernel:#7d7460;--unknown:#aab1ba}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14181d;--ink:#e4e8ed;--faint:#a0aab6;"
    "--rule:#39414b;\n"
    "--box:#1e242b;--bad:#ff938a;--good:#6fd58b;--kernel:#b3a78c;--unknown:#59636e}}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;padding:1rem;max-width:64rem;background:var(--page);color:var(--ink);\n"
    "font:16px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:1.35rem;margin:.5rem 0}h2{font-size:1.15rem;margin:2rem 0 .5rem}\n"
    "h3{font-size:1rem;margin:1.5rem 0 .3rem}p{margin:.4rem 0}\n"
    ".note,small,figcaption{color:var(--faint)}.bad,.good{font-weight:600}\n"
    ".bad{color:var(--bad)}.good{color:var(--good)}\n"
    "article{margin:1rem 0;padding:.5rem .9rem;background:var(--box);"
    "border-left:4px solid var(--bad)}\n"
    "article.cleared{border-color:var(--rule)}article h3{margin:.2rem 0}\n"
    "pre,code,.source td{font:13px/1.5 ui-monospace,monospace}\n"
    "pre{margin:.4rem 0;padding:.4rem .6rem;background:var(--page);overflow-x:auto}\n"
    ".scroll{overflow-x:auto}\n"
    "table{border-collapse:collapse;min-width:100%;font-size:14px;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.25rem .6rem;text-align:left;overflow-wrap:normal;"
    "border-bottom:1px solid var(--rule)}\n"
    "th{font-size:12px;color:var(--faint);white-space:nowrap}th[tabindex]{cursor:pointer}\n"
    "th[aria-sort=ascending]:after{content:' \\25b2'}"
    "th[aria-sort=descending]:after{content:' \\25bc'}\n"
    ".n{text-align:right;white-space:nowrap}tfoot{font-weight:600}\n"
    ".source td{padding:0 .6rem;border:0;white-space:pre}.source td:last-child{width:100%}\n"
    ".source .n{color:var(--faint)}.source .found td{color:var(--bad);font-weight:600}\n"
    "figure{margin:1rem 0}svg{display:block;width:100%;height:9rem;background:var(--box)}\n"
    "svg line{stroke:var(--ink);stroke-width:2;stroke-dasharray:4 3;"
    "vector-effect:non-scaling-stroke}\n"
    ".split{display:flex;height:1.4rem;margin:.6rem 0 .3rem}\n"
    ".legend span{margin-right:1rem;white-space:nowrap;display:inline-block}\n"
    ".legend i{display:inline-block;width:.8rem;height:.8rem;margin-right:.3rem}\n"
    ".axis{display:flex;justify-content:space-between}\n"
    ".marks{position:relative;height:1.4rem;margin:0 .7rem 0 0}\n"
    ".marks b{position:absolute;padding:0 .3rem;background:var(--bad);color:var(--page);"
    "font-size:13px}\n";

/* It reads the numbers as they are shown, with their units. */
const char html_script[] =
    "const scales={k:1e3,M:1e6,G:1e9,T:1e12,P:1e15,E:1e18,KB:2**10,MB:2**20,GB:2**30,"
    "TB:2**40,\n"
    "PB:2**50,EB:2**60,us:1e3,ms:1e6,s:1e9};\n"
    "function amount(text){\n"
    "const match=/^[<>]?([-+]?[\\d,.]+) ?([A-Za-z]*)/.exec(text);\n"
    "return match?Number(match[1].replace(/,/g,''))*(scales[match[2]]||1):-Infinity}\n"
    "function sortBy(head){\n"
    "const isNumber=head.className=='n',body=head.closest('table').tBodies[0];\n"
    "const sign=head.ariaSort?(head.ariaSort=='ascending'?-1:1):isNumber?-1:1;\n"
    "const text=row=>row.cells[head.cellIndex].textContent;\n"
    "const order=(a,b)=>isNumber?amount(a)-amount(b)||0:a.localeCompare(b,'en',{numeric:true}"
    ");\n"
    "body.append(...[...body.rows].sort((a,b)=>sign*order(text(a),text(b))));\n"
    "for(const other of head.parentNode.cells)other.removeAttribute('aria-sort');\n"
    "head.setAttribute('aria-sort',sign>0?'ascending':'descending')}\n"
    "for(const head of document.querySelectorAll('thead th')){\n"
    "head.tabIndex=0;head.onclick=()=>sortBy(head);\n"
    "head.onkeydown=event=>{if(event.key=='Enter')sortBy(head)}}\n";
