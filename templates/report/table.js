// Sorting and filtering the category table.
const table = byId("category-table");
const headings = [...table.tHead.rows[0].cells];
const grouped = [...table.tBodies[0].rows];
const rows = grouped.filter((row) => !row.matches(".main"));
let sorted = rows;
let mostRows = 300;

const decimalMark = numbers.formatToParts(0.5).find((part) => part.type === "decimal").value;
const notOfANumber = new RegExp(`[^\\d${decimalMark}−–]`, "g");
const numberIn = (cell) => parseFloat(cell.textContent.replace(notOfANumber, "").replace(decimalMark, ".").replace("−", "-"));

// Case, accents and underscores make no difference to the filter.
const plain = (text) => text.toUpperCase().toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("_", " ");

function matches(row, wanted) {
  const { name, label } = categories[row.cells[0].dataset.category];
  const text = plain(`${name ?? label} ${row.lastElementChild.textContent}`);
  return wanted.every((word) => text.includes(word));
}

function fillTable(shown) {
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...shown);
}

function showRows() {
  const wanted = plain(byId("filter").value).match(/\S+/g);
  // The main topics' subtotals make sense only above all of their categories.
  const shown = wanted ? sorted.filter((row) => matches(row, wanted)) : sorted === rows ? grouped : sorted;
  fillTable(shown.slice(0, mostRows));
  byId("show-all").hidden = shown.length <= mostRows;
  byId("filtered").textContent = wanted ? shownOf("filtered", shown.length, rows.length) : "";
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isText = heading.matches(".name, .rating");
  const collator = new Intl.Collator(language, { numeric: true });
  const keyed = rows.map((row) => [isText ? row.cells[column].textContent : numberIn(row.cells[column]), row]);
  // An undefined ratio goes last either way.
  keyed.sort(([a], [b]) => (isText ? sign * collator.compare(a, b) : isNaN(a) - isNaN(b) || sign * (a - b)));
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  sorted = keyed.map(([, row]) => row);
  showRows();
}

for (const heading of headings) {
  makeButton(heading);
  heading.addEventListener("click", () => sortBy(heading));
}
rows.forEach((row) => makeButton(row.cells[0]));
byId("show-all").addEventListener("click", () => {
  mostRows = Infinity;
  showRows();
});
byId("filter").addEventListener("input", showRows);
// Paper cannot show that a table is filtered, so it gets every row.
addEventListener("beforeprint", () => fillTable(grouped));
addEventListener("afterprint", showRows);
showRows();
document.querySelector(".tools").hidden = false;
