// Shows one view at a time, and within it the pane and the device that the address names.
// The page is complete without its scripts.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const views = all(document, ".view");
const studyTitle = document.title;
const lastChoices = new Map();
const isShown = (element) => element.checkVisibility?.() ?? element.offsetParent !== null;

for (const details of all(document, "details.folded")) details.open = false;

// A choice is an element with an address and a value for each of its view's selectors.
const choicesOf = (view) =>
  all(view, "[data-choice]").map((element) => ({ element, values: JSON.parse(element.dataset.choice) }));

// Returns the choice that has this value, and is otherwise the most like the current one.
function nearestChoice(view, index, value) {
  const current = JSON.parse(lastChoices.get(view).dataset.choice);
  const score = ({ values }) => values.reduce((sum, own, k) => 2 * sum + (own === current[k]), 0);
  const candidates = choicesOf(view).filter(({ values }) => values[index] === value);
  return candidates.reduce((best, own) => (score(own) > score(best) ? own : best)).element;
}

function addSelectors(view) {
  const choices = choicesOf(view);
  const form = Object.assign(document.createElement("div"), { className: "selectors" });
  JSON.parse(view.dataset.selectors).forEach((name, index) => {
    const values = [...new Set(choices.map((choice) => choice.values[index]))];
    if (values.length < 2 && (index > 2 || !values[0])) return;
    const select = document.createElement("select");
    select.dataset.index = index;
    select.setAttribute("aria-label", name);
    select.append(...values.map((value) => new Option(value, value)));
    select.onchange = () => (location.hash = nearestChoice(view, index, select.value).id);
    const label = document.createElement("label");
    label.append(name, select);
    form.append(label);
  });
  view.querySelector(".pane")?.before(form);
}

function choose(view, choice) {
  lastChoices.set(view, choice);
  const pane = choice.closest(".pane"), device = choice.dataset.device;
  for (const other of all(view, ".pane")) other.classList.toggle("off", other !== pane);
  for (const element of device ? all(pane, "[data-for]") : []) {
    element.classList.toggle("off", !element.dataset.for.split(" ").includes(device));
  }
  const values = JSON.parse(choice.dataset.choice);
  for (const select of all(view, ".selectors select")) select.value = values[select.dataset.index];
}

// Folds the last open blocks until the view is short enough. A reader can open them again.
function foldToFit(view, keep) {
  const limit = view.dataset.screens * innerHeight;
  const open = all(view, "details[open]:not([data-choice])").filter((own) => isShown(own) && !own.contains(keep));
  while (open.length && document.documentElement.scrollHeight > limit) open.pop().open = false;
}

const prepared = new Set();
function route() {
  const target = document.getElementById(location.hash.slice(1)) ?? views[0];
  const view = target.closest(".view") ?? views[0];
  const isNewView = !view.classList.contains("current");
  for (const other of views) other.classList.toggle("current", other === view);
  for (const link of all(document, "nav a")) {
    if (link.hash !== `#${view.id}`) link.removeAttribute("aria-current");
    else link.setAttribute("aria-current", "page"), link.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  const heading = view.querySelector("h1, h2");
  document.title = view === views[0] ? studyTitle : `${heading.textContent} · ${studyTitle}`;
  if (!prepared.has(view)) addSelectors(view), view.dispatchEvent(new Event("firstshown", { bubbles: true }));
  // An address outside the panes, such as a source file's, keeps the pane that was shown last.
  const inside = target === view || target.matches(".pane") ? target.querySelector("[data-choice]") : null;
  const choice = target.closest("[data-choice]") ?? inside ?? lastChoices.get(view) ?? view.querySelector("[data-choice]");
  if (choice) choose(view, choice);
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  view.dispatchEvent(new Event("shown", { bubbles: true }));
  if (!prepared.has(choice ?? view)) foldToFit(view, target);
  prepared.add(view).add(choice ?? view);
  if (isNewView) heading.focus({ preventScroll: true });
  return { target, isTop: target === view || target.matches(".pane, [data-choice]") };
}

// Each entry of the browser's history remembers how far it was scrolled, for the Back button.
history.scrollRestoration = "manual";
function routeAndScroll() {
  const { target, isTop } = route();
  if (history.state?.top !== undefined) scrollTo(0, history.state.top);
  else if (isTop) scrollTo(0, 0);
  else target.scrollIntoView();
}
addEventListener("hashchange", routeAndScroll);
addEventListener("DOMContentLoaded", routeAndScroll);
addEventListener("load", () => requestAnimationFrame(routeAndScroll));
addEventListener("scrollend", () => history.replaceState({ top: scrollY }, ""));
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && link.hash === location.hash) {
    event.preventDefault();
    history.replaceState(null, "");
    routeAndScroll();
  } else if (link) history.replaceState({ top: scrollY }, "");
});

let foldedBeforePrint = [];
addEventListener("beforeprint", () => {
  foldedBeforePrint = all(document, "details:not([open])");
  for (const details of foldedBeforePrint) details.open = true;
});
addEventListener("afterprint", () => foldedBeforePrint.forEach((details) => (details.open = false)));
