// Makes the tables sortable and filterable. The page is complete without this script.
"use strict";
const FILTER_FROM_ROWS = 8;
const words = new Intl.Collator("en", { numeric: true });

function cellAt(row, column) {
  let end = 0;
  return [...row.cells].find((cell) => (end += cell.colSpan) > column);
}

// A number sorts by its value, whatever its SI prefix. Missing values come last in both directions.
function sortBy(table, heading, column) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = cellAt(row, column), text = cell ? cell.textContent.trim() : "";
    const value = cell && "v" in cell.dataset ? Number(cell.dataset.v) : null;
    return { row, text, value, tier: value !== null ? 0 : text && text !== "–" ? 1 : 2 };
  });
  keyed.sort((a, b) => a.tier - b.tier || sign * (a.tier ? words.compare(a.text, b.text) : a.value - b.value));
  table.tBodies[0].append(...keyed.map((item) => item.row));
  table.classList.add("rearranged");
}

function filterBy(table, query) {
  const wanted = query.toLowerCase().split(/\s+/);
  for (const row of table.tBodies[0].rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  table.classList.add("rearranged");
}

for (const table of document.querySelectorAll(".table table")) {
  const count = table.tBodies[0].rows.length;
  let next = 0;
  for (const heading of count > 1 ? [...table.tHead.rows].at(-1).cells : []) {
    const column = next;
    next += heading.colSpan;
    if (!heading.textContent.trim()) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.onclick = () => sortBy(table, heading, column);
    heading.append(button);
  }
  if (count >= FILTER_FROM_ROWS) {
    const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter rows" });
    input.setAttribute("aria-label", "Filter rows");
    input.oninput = () => filterBy(table, input.value);
    table.closest(".table").prepend(input);
  }
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  target?.scrollIntoView();
}
addEventListener("hashchange", openTarget);
openTarget();
