// Sorts tables, and zooms and searches flame graphs. A host's text is only ever read as text.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Numbers are read as they are shown, with their units.
const scales = {
  k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18, us: 1e3, ms: 1e6, s: 1e9,
  KB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40, PB: 2 ** 50, EB: 2 ** 60,
};

function amount(text) {
  const match = /^[<>]?([-+]?[\d,.]+) ?([A-Za-z]*)/.exec(text);
  return match ? Number(match[1].replaceAll(",", "")) * (scales[match[2]] || 1) : -Infinity;
}

function sortBy(head) {
  const isNumber = head.className === "n";
  const body = head.closest("table").tBodies[0];
  const sign = head.ariaSort ? (head.ariaSort === "ascending" ? -1 : 1) : isNumber ? -1 : 1;
  const text = row => row.cells[head.cellIndex].textContent;
  const order = isNumber ? (a, b) => amount(a) - amount(b) || 0 : new Intl.Collator("en", {numeric: true}).compare;
  body.append(...[...body.rows].sort((a, b) => sign * order(text(a), text(b))));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const head of all("thead th")) {
  head.tabIndex = 0;
  head.title = "Sort by this column";
  head.onclick = () => sortBy(head);
  head.onkeydown = event => event.key === "Enter" && sortBy(head);
}

// A finger cannot hover, so what a column of the timeline holds is also written below it.
for (const chart of all("svg.states")) {
  const readout = make("p", {className: "readout", textContent: "Point at the chart to read it."});
  chart.closest("figure").querySelector(".ticks").after(readout);
  chart.onpointerover = event => {
    if (event.target.matches("rect")) readout.textContent = event.target.textContent;
  };
}

function enliven(flame) {
  const SLACK = 0.002; // Positions are rounded.
  const boxes = all("a", flame).map(element => {
    const [x, w, y] = ["--x", "--w", "--y"].map(name => Number(element.style.getPropertyValue(name)));
    return {element, x, w, y};
  });
  const search = make("input", {type: "search", placeholder: "Search functions and files", ariaLabel: "Search"});
  const reset = make("button", {textContent: "Zoom out", disabled: true});
  const tools = make("div", {className: "tools"});
  const readout = make("p", {className: "readout", textContent: "Click a box to zoom in."});
  tools.append(search, reset);
  flame.parentNode.before(tools, readout);

  function zoom(chosen) {
    const holds = (outer, inner) => outer.y <= inner.y &&
      outer.x <= inner.x + SLACK && inner.x + inner.w <= outer.x + outer.w + SLACK;
    flame.style.setProperty("--from", chosen.x);
    flame.style.setProperty("--span", chosen.w);
    for (const box of boxes) box.element.hidden = !holds(box, chosen) && !holds(chosen, box);
    reset.disabled = chosen === boxes[0];
    readout.textContent = chosen.element.title + " ";
    if (chosen.element.hash) readout.append(make("a", {href: chosen.element.hash, textContent: "Show the source"}));
  }

  // A function that calls itself counts once, so the matches are joined from left to right.
  function highlight() {
    const wanted = search.value.trim().toLowerCase();
    const matches = boxes.filter(box =>
      box.element.classList.toggle("match", wanted !== "" && box.element.title.toLowerCase().includes(wanted)));
    let share = 0, edge = 0;
    for (const box of matches.sort((a, b) => a.x - b.x)) {
      share += Math.max(0, box.x + box.w - Math.max(box.x, edge));
      edge = Math.max(edge, box.x + box.w);
    }
    readout.textContent = wanted && `The boxes that match have ${share.toFixed(1)}% of the time.`;
  }

  for (const box of boxes) {
    box.element.onclick = event => {
      event.preventDefault();
      zoom(box);
    };
  }
  reset.onclick = () => zoom(boxes[0]);
  search.oninput = highlight;
}

all(".flame").forEach(enliven);
