// Sorting, filtering, and the verbatims behind a category or a cell. The page is whole without it.
"use strict";
const table = document.getElementById("category-table");
const grouped = [...table.tBodies[0].rows];
const rows = grouped.filter((row) => !row.matches(".main"));
const dialog = document.getElementById("verbatims");
const headings = [...table.tHead.rows[0].cells];
const rowOf = new Map(rows.map((row) => [Number(row.cells[0].dataset.category), row]));

const say = (key, values = {}) => dialog.dataset[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const nameOf = (category) => `\u2068${rowOf.get(category).cells[0].textContent}\u2069`;
const thousands = (number) => number.toLocaleString("en");
const numberIn = (cell) => parseFloat(cell.textContent.replace(/[,<>]/g, "").replace("−", "-"));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

let sorted = rows;
let mostRows = 300;
function showRows() {
  const plain = (words) => words.toLowerCase().replaceAll("_", " ").trim();
  const wanted = plain(document.getElementById("filter").value);
  // The main topics' subtotals make sense only above all of their categories.
  const shown = (sorted === rows && !wanted ? grouped : sorted).filter((row) => [row.cells[0], row.lastElementChild].some((cell) => plain(cell.textContent).includes(wanted)));
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...shown.slice(0, mostRows));
  document.getElementById("show-all").hidden = shown.length <= mostRows;
  const counts = { shown: thousands(shown.length), total: thousands(rows.length) };
  document.getElementById("filtered").textContent = wanted && say("filtered", counts);
}

function showAllRows() {
  mostRows = Infinity;
  showRows();
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const words = heading.matches(".name, .standing");
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => [words ? row.cells[column].textContent : numberIn(row.cells[column]), row]);
  // An undefined ratio goes last either way.
  keyed.sort(([a], [b]) => (words ? sign * collator.compare(a, b) : isNaN(a) - isNaN(b) || sign * (a - b)));
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  sorted = keyed.map(([, row]) => row);
  showRows();
}

let examples;
function examplesWhere(test) {
  examples ??= JSON.parse(document.getElementById("examples").textContent).map(
    ([row, text, actual, predicted, score, answered]) => ({ row, text, actual, predicted, score, answered }),
  );
  return examples.filter(test).sort((a, b) => (b.score ?? -1e308) - (a.score ?? -1e308) || a.row - b.row);
}

function exampleItem({ row, text, actual, predicted, score, answered }) {
  const names = (categories) => categories.map(nameOf).join(", ") || say("nothing");
  const about = [
    say("row", { row }),
    say("labels", { actual: names(actual), predicted: answered ? names(predicted) : say("missing") }),
    ...(score === null ? [] : [say("score", { score })]),
  ];
  return element("li", "", Object.assign(element("p", "", text), { dir: "auto" }), element("p", "soft small", about.join(" · ")));
}

function exampleList(total, test) {
  const found = examplesWhere(test);
  const note = say("some", { shown: thousands(found.length), total: thousands(total) });
  return [...(found.length < total ? [element("p", "soft small", note)] : []), element("ol", "", ...found.map(exampleItem))];
}

function show(title, parts) {
  document.getElementById("verbatims-title").textContent = title;
  const list = document.getElementById("verbatims-list");
  list.replaceChildren(...parts);
  dialog.showModal();
  list.scrollTop = 0;
}

function showCategory(category, parts = ["fn", "fp", "tp"]) {
  const lists = parts.flatMap((part) => {
    const column = headings.findIndex((heading) => heading.textContent === part.toUpperCase());
    const total = numberIn(rowOf.get(category).cells[column]);
    const test = (e) => e.actual.includes(category) === (part !== "fp") && e.predicted.includes(category) === (part !== "fn");
    return [element("h3", "", `${say(part)} (${part.toUpperCase()}): ${thousands(total)}`), ...exampleList(total, test)];
  });
  show(nameOf(category), lists);
}

// A cell is "actual predicted count", where predicted may also be "none" or "other".
function cellTitle(cell) {
  const [actual, predicted, count] = cell.split(" ");
  const key = predicted === "none" ? "noneTitle" : predicted === actual ? "rightTitle" : "cellTitle";
  const names = { actual: nameOf(Number(actual)), predicted: isNaN(predicted) ? say("other") : nameOf(Number(predicted)) };
  return `${say(key, names)}: ${thousands(Number(count))}`;
}

function showCell(cell) {
  const [actual, predicted, count] = cell.split(" ");
  const [a, p] = [Number(actual), Number(predicted)];
  const test = (e) => {
    if (predicted === "none") return e.predicted.length === 0;
    if (predicted === "other") return e.predicted.some((category) => !mapColumns.includes(String(category)));
    return e.predicted.includes(p) && (a === p || !(e.predicted.includes(a) || e.actual.includes(p)));
  };
  show(cellTitle(cell), exampleList(Number(count), (e) => e.actual.includes(a) && test(e)));
}

const map = document.getElementById("map-buttons");
const mapColumns = map ? map.dataset.columns.trim().split(" ") : [];
if (map) {
  map.style.gridTemplate = `repeat(${map.dataset.rows}, 1fr) / repeat(${mapColumns.length}, 1fr)`;
  for (const square of map.dataset.squares.split(",")) {
    const [row, column, count] = square.split(" ").map(Number);
    const cell = element("div");
    cell.dataset.cell = `${mapColumns[row]} ${mapColumns[column]} ${count}`;
    cell.style.gridArea = `${row + 1} / ${column + 1}`;
    map.append(cell);
  }
}

const OPENERS = "[data-category], [data-cell], [data-part]";
for (const target of [...headings, ...document.querySelectorAll(OPENERS)]) {
  const button = element("button", "", ...target.childNodes);
  if (target.dataset.cell) button.title = button.ariaLabel = cellTitle(target.dataset.cell);
  target.append(button);
}

// A matrix is one stop for the Tab key; the arrow keys move inside it.
for (const matrix of document.querySelectorAll("[data-arrows]")) {
  const buttons = [...matrix.querySelectorAll("button")];
  buttons.forEach((button, i) => (button.tabIndex = i ? -1 : 0));
  matrix.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const top = (button) => button.getBoundingClientRect().top;
    let at = buttons.indexOf(event.target) + step;
    while (/Up|Down/.test(event.key) && buttons[at] && (top(buttons[at]) - top(event.target)) * step < 2) at += step;
    if (!buttons[at]) return;
    [event.target.tabIndex, buttons[at].tabIndex] = [-1, 0];
    buttons[at].focus();
  });
}

document.addEventListener("click", ({ target }) => {
  const { category, cell, part } = target.closest(OPENERS)?.dataset ?? {};
  if (category) showCategory(Number(category));
  else if (cell) showCell(cell);
  else if (part) showCategory(parseInt(part), [part.split(" ")[1]]);
  else if (target.closest("#category-table th")) sortBy(target.closest("th"));
  else if (target.id === "show-all") showAllRows();
  else if (target === dialog || target.id === "verbatims-close") dialog.close();
});
document.getElementById("filter").addEventListener("input", showRows);
window.addEventListener("beforeprint", showAllRows);
showRows();
document.querySelector(".tools").hidden = false;
