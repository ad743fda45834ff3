// Makes the tables sortable and filterable, and keeps their headings in view.
const FILTER_FROM_ROWS = 8, SCROLL_FROM_ROWS = 30;
const words = new Intl.Collator("en", { numeric: true });
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A number sorts by its value, whatever its SI prefix. Missing values come last in both directions.
function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of all(table.tHead, "th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex], text = cell.textContent.trim();
    const isNumber = "value" in cell.dataset;
    return { row, text, value: Number(cell.dataset.value), tier: isNumber ? 0 : text && text[0] !== "–" ? 1 : 2 };
  });
  keyed.sort((a, b) => a.tier - b.tier || sign * (a.tier ? words.compare(a.text, b.text) : a.value - b.value));
  table.tBodies[0].append(...keyed.map((item) => item.row));
}

function filter(figure) {
  const query = figure.querySelector("input").value.trim(), rows = all(figure, "tbody tr");
  const wanted = query.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const names = all(row, ".backend[title]").map((backend) => backend.title);
    const text = [...[...row.cells].map((cell) => cell.textContent), ...names].join(" ").toLowerCase();
    row.classList.toggle("unmatched", !wanted.every((word) => text.includes(word)));
  }
  const hasMatch = rows.some((row) => !row.matches(".unmatched, .off"));
  figure.querySelector("[role=status]").textContent = hasMatch || !query ? "" : `No row matches “${query}”.`;
}

function enhance(figure) {
  const table = figure.querySelector("table"), count = table.tBodies[0].rows.length;
  for (const heading of count > 1 ? all(table.tHead, "th[scope]") : []) {
    const button = make("button", { onclick: () => sortBy(table, heading) });
    button.append(...heading.childNodes);
    heading.append(button);
  }
  const tools = figure.querySelector(".files");
  if (count >= FILTER_FROM_ROWS) {
    const input = make("input", { type: "search", placeholder: `Filter ${count} rows`, oninput: () => filter(figure) });
    input.setAttribute("aria-label", "Filter rows");
    tools.prepend(input);
    table.parentElement.after(make("p", { role: "status", className: "aside" }));
  }
  if (table.querySelector(".minor")) {
    const button = make("button", { className: "widen", textContent: "All columns", ariaPressed: "false" });
    button.onclick = () => {
      button.ariaPressed = figure.classList.toggle("wide");
      fit(figure);
    };
    tools.prepend(button);
  }
}

// A heading sticks to the window only if its table is not in a box that scrolls. So a table gets
// such a box only if it is too wide or very long, and its heading then sticks to the box.
function fit(root) {
  const boxes = all(root, ".scroll").filter(isShown);
  const fits = boxes.map((box) => {
    const rows = all(box, "tbody tr:not(.off)").length;
    return rows < SCROLL_FROM_ROWS && box.firstElementChild.offsetWidth <= box.offsetWidth;
  });
  boxes.forEach((box, k) => {
    box.classList.toggle("fits", fits[k]);
    box.tabIndex = fits[k] ? -1 : 0;
  });
}

addEventListener("firstshown", (event) => all(event.target, "figure.table").forEach(enhance));
addEventListener("shown", (event) => {
  all(event.target, "figure.table:has(input)").forEach(filter);
  fit(event.target);
});
addEventListener("toggle", (event) => event.target.open && fit(event.target), true);
addEventListener("resize", () => fit(document.querySelector(".view.current")));
