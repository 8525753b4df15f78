// Opening a matrix's cells, and moving between them by keyboard.
const map = byId("map-buttons");
const mapColumns = map ? map.dataset.columns.trim().split(" ") : [];

// A cell is "actual predicted count", where predicted may also be "none" or "other".
function cellTitle(cell) {
  const [actual, predicted, count] = cell.split(" ");
  const key = { none: "noneTitle", other: "otherTitle", [actual]: "rightTitle" }[predicted] ?? "cellTitle";
  const names = { actual: nameOf(Number(actual)), predicted: key === "cellTitle" && nameOf(Number(predicted)) };
  return counted(say(key, names), Number(count));
}

function showCell(cell) {
  const [actual, predicted, count] = cell.split(" ");
  const [a, p] = [Number(actual), Number(predicted)];
  const test = (e) => {
    if (predicted === "none") return e.predicted.length === 0;
    if (predicted === "other") return e.predicted.some((category) => !mapColumns.includes(String(category)));
    return e.predicted.includes(p) && (a === p || !(e.predicted.includes(a) || e.actual.includes(p)));
  };
  const about = { category: isNaN(p) ? a : p, right: a === p };
  show(cellTitle(cell), exampleList(Number(count), (e) => e.actual.includes(a) && test(e), about));
}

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

for (const cell of document.querySelectorAll("[data-cell]")) {
  const button = makeButton(cell);
  button.title = button.ariaLabel = cellTitle(cell.dataset.cell);
}
onFirstClick(document, ({ target }) => {
  const cell = target.closest("[data-cell]");
  if (cell) showCell(cell.dataset.cell);
});

function inSameColumn(one, other) {
  const [a, b] = [one, other].map((button) => button.parentElement.getBoundingClientRect());
  return Math.abs(a.left - b.left) < a.width / 2;
}

// A matrix is one stop for the Tab key. Left and Right reach every cell; Up and Down keep to the column.
for (const matrix of document.querySelectorAll("[data-arrows]")) {
  const buttons = [...matrix.querySelectorAll("button")];
  buttons.forEach((button, i) => (button.tabIndex = i ? -1 : 0));
  matrix.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    let at = buttons.indexOf(event.target) + step;
    while (/Up|Down/.test(event.key) && buttons[at] && !inSameColumn(event.target, buttons[at])) at += step;
    if (!buttons[at]) return;
    buttons.forEach((button, i) => (button.tabIndex = i === at ? 0 : -1));
    buttons[at].focus();
  });
}
