// What the page's scripts share. The page is whole without them.
"use strict";
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);
const { categories, changed, multiTopic, verbatims } = JSON.parse(byId("examples").textContent);
const language = document.documentElement.lang;
const numbers = new Intl.NumberFormat(language, { numberingSystem: "latn", useGrouping: "always" });

const say = (key, values) => words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const counted = (title, count) => say("counted", { title, number: numbers.format(count) });
const shownOf = (key, shown, total) => say(key, { shown: numbers.format(shown), total: numbers.format(total) });
// A category is its number, or its name if only the baseline has it. The marks isolate right-to-left names.
const nameOf = (category) => `\u2068${typeof category === "string" ? category : categories[category].label}\u2069`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

// A click anywhere in `target` acts, and the button inside it serves the keyboard.
function makeButton(target) {
  return target.appendChild(element("button", "", ...target.childNodes));
}
