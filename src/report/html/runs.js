// Shows the runs a page at a time, sorted and filtered. Every cell is set as text.
"use strict";
const { headings, rows } = JSON.parse(document.getElementById("runs-data").textContent);
const [table, filter, count, more] = ["runs", "filter", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 100;
const VERDICTS = ["satisfied", "inconclusive", "violated"];
const SIGNS = ["✓", "?", "✗"];
const TESTS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b, "=": (a, b) => a === b };
const byText = new Intl.Collator("en", { numeric: true }).compare;

// A check's cell is its verdict and its margin. JSON has infinities as text.
const figure = (value) => (value === "inf" ? Infinity : value === "-inf" ? -Infinity : value);
const valueOf = (cell) => figure(Array.isArray(cell) ? cell[1] : cell);
const shown = (value) => (typeof value === "number" ? String(Number(value.toPrecision(6))) : (value ?? ""));
const textOf = (cell) => (Array.isArray(cell) ? `${SIGNS[cell[0]]} ${cell.length > 1 ? shown(cell[1]) : VERDICTS[cell[0]]}` : shown(cell));
const words = rows.map((row) => row.map(textOf).join(" ").toLowerCase());

let order = rows.map((_, index) => index);
let [sorted, direction, limit] = [-1, 1, PAGE];

function compare(a, b) {
  if (Array.isArray(a) && a[0] !== b[0]) return b[0] - a[0];
  const [x, y] = [valueOf(a) ?? Infinity, valueOf(b) ?? Infinity];
  return typeof x === "number" && typeof y === "number" ? (x > y) - (x < y) : byText(String(x), String(y));
}

// Each word must be in the row. A word such as `wind>3` compares a column with a number.
function test(word) {
  const [, name, operator, number] = word.match(/^(.+?)(<=|>=|<|>|=)(-?[\d.]+(?:e-?\d+)?)$/) ?? [];
  const column = headings.findIndex((heading) => heading.toLowerCase() === name);
  if (column < 0) return (index) => words[index].includes(word);
  return (index) => typeof valueOf(rows[index][column]) === "number" && TESTS[operator](valueOf(rows[index][column]), Number(number));
}

function draw() {
  const tests = filter.value.toLowerCase().replace(/\s*([<>=]+)\s*/g, "$1").split(/\s+/).map(test);
  const chosen = order.filter((index) => tests.every((passes) => passes(index)));
  const body = document.createElement("tbody");
  for (const index of chosen.slice(0, limit)) {
    const line = body.insertRow();
    for (const cell of rows[index]) {
      Object.assign(line.insertCell(), { textContent: textOf(cell), className: Array.isArray(cell) ? VERDICTS[cell[0]] : "" });
    }
  }
  table.tBodies[0].replaceWith(body);
  count.textContent = `${Math.min(limit, chosen.length)} shown of ${chosen.length} that match`;
  more.hidden = chosen.length <= limit;
}

const head = table.createTHead().insertRow();
headings.forEach((heading, column) => {
  const cell = head.appendChild(document.createElement("th"));
  Object.assign(cell.appendChild(document.createElement("button")), { textContent: heading }).addEventListener("click", () => {
    [sorted, direction, limit] = [column, sorted === column ? -direction : 1, PAGE];
    order.sort((a, b) => direction * compare(rows[a][column], rows[b][column]) || a - b);
    for (const other of head.cells) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    draw();
  });
});
filter.addEventListener("input", () => {
  limit = PAGE;
  draw();
});
more.addEventListener("click", () => {
  limit += 5 * PAGE;
  draw();
});
draw();
