// The panel with the verbatims behind a category or a count.
const dialog = byId("verbatims");
const examples = verbatims.map(([row, text, actual, predicted, answered, score, before]) => ({ row, text, actual, predicted, answered, score, before }));

const isRight = (example, answer) => answer.length === example.actual.length && answer.every((c) => example.actual.includes(c));
const CHANGES = {
  broken: (e) => e.before && isRight(e, e.before),
  fixed: (e) => e.before && isRight(e, e.predicted),
};
const PARTS = {
  fn: (e, c) => e.actual.includes(c) && !e.predicted.includes(c),
  fp: (e, c) => !e.actual.includes(c) && e.predicted.includes(c),
  tp: (e, c) => e.actual.includes(c) && e.predicted.includes(c),
  newFn: (e, c) => PARTS.fn(e, c) && e.before?.includes(c),
  newFp: (e, c) => PARTS.fp(e, c) && e.before && !e.before.includes(c),
};

// In multi-topic each category has a score of its own.
const scoreOf = (example, category) => (multiTopic ? example.score[category] : example.score) ?? null;

function exampleItem(example, category) {
  const names = (key, some) => say(key, { categories: some.map(nameOf).join(", ") || words.nothing });
  const answer = example.before ? "now" : "predicted";
  const score = scoreOf(example, category);
  const facts = [
    say("row", example),
    names("actual", example.actual),
    example.before && names("before", example.before),
    example.answered ? names(answer, example.predicted) : say(answer, { categories: words.missing }),
    score !== null && say(multiTopic ? "ownScore" : "score", { score: numbers.format(score), category: multiTopic && nameOf(category) }),
  ];
  const text = Object.assign(element("p", "", example.text), { dir: "auto" });
  return element("li", "", text, element("p", "about soft small", ...facts.filter(Boolean).flatMap((fact) => [element("span", "", fact), " "])));
}

// `category` is the one whose score is shown. The workbook has no list of the verbatims that are right.
function exampleList(total, test, { category, right }) {
  const score = (example) => scoreOf(example, category) ?? -Number.MAX_VALUE;
  const found = examples.filter(test).sort((a, b) => score(b) - score(a) || a.row - b.row);
  const list = element("ol", "", ...found.map((example) => exampleItem(example, category)));
  if (found.length === total) return [list];
  return [element("p", "soft small", shownOf("some", found.length, total), right ? "" : ` ${words.inWorkbook}`), list];
}

let openedAt;
function show(title, content, counts = []) {
  byId("verbatims-title").textContent = title;
  byId("verbatims-counts").replaceChildren(...counts);
  byId("verbatims-list").replaceChildren(...content);
  dialog.showModal();
  openedAt = performance.now();
  byId("verbatims-list").scrollTop = 0;
  // Back then closes the panel and stays in the report. A notebook's history is left alone.
  if (window === top) history.pushState("panel", "");
}

function showCategory(category, only) {
  const { counts, fell } = categories[category];
  const newParts = ["newFn", "newFp"].filter((part) => counts[part]);
  const parts = only ? [only] : fell ? [...newParts, "fn", "fp", "tp"] : ["fn", "fp", "tp", ...newParts];
  const sections = parts.map((part) => {
    const list = exampleList(counts[part], (e) => PARTS[part](e, category), { category, right: part === "tp" });
    return element("section", "", element("h3", "", counted(words[part], counts[part])), ...list);
  });
  show(nameOf(category), sections, only ? [] : sections.map(buttonTo));
}

function buttonTo(section) {
  const button = element("button", "", section.firstChild.textContent);
  button.addEventListener("click", () => (byId("verbatims-list").scrollTop = section.offsetTop));
  return button;
}

function showChanged(kind) {
  show(counted(words[kind], changed[kind]), exampleList(changed[kind], CHANGES[kind], {}));
}

// The second click of a double click lands on whatever the first one opened or uncovered.
function onFirstClick(target, act) {
  target.addEventListener("click", (event) => event.detail > 1 || act(event));
}

// A selection that is dragged out of the panel also ends in a click on the backdrop, so the press decides.
// Not every browser counts two clicks on different elements as a double click, so the time matters too.
let pressedBackdrop;
dialog.addEventListener("pointerdown", ({ target }) => (pressedBackdrop = target === dialog && performance.now() - openedAt > 500));
onFirstClick(dialog, ({ target }) => {
  if (target.id === "verbatims-close" || (target === dialog && pressedBackdrop)) dialog.close();
});
dialog.addEventListener("close", () => history.state === "panel" && history.back());
addEventListener("popstate", ({ state }) => (state === "panel" && byId("verbatims-title").textContent ? dialog.showModal() : dialog.close()));

const OPENERS = "[data-category], [data-part], [data-list]";
for (const target of document.querySelectorAll(OPENERS)) {
  if (!target.querySelector("button")) makeButton(target);
}
onFirstClick(document, ({ target }) => {
  const { category, part, list } = target.closest(OPENERS)?.dataset ?? {};
  if (category) showCategory(Number(category));
  else if (part) showCategory(parseInt(part), part.split(" ")[1]);
  else if (list) showChanged(list);
});
