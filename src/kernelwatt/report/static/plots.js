// Shows a point's value and interval while it is pointed at or has the focus.
const REACH_PX = 24;
const tooltip = document.body.appendChild(make("div", { id: "tooltip", role: "tooltip", hidden: true }));
const pointsOf = (svg) => all(svg, ".points:not(.off) circle");

function describe(point) {
  document.querySelector("circle.active")?.classList.remove("active");
  tooltip.hidden = !point;
  if (!point) return;
  point.classList.add("active");
  tooltip.textContent = point.getAttribute("aria-label");
  const box = point.getBoundingClientRect(), widest = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
  const above = box.top - tooltip.offsetHeight - 6;
  tooltip.style.left = `${scrollX + Math.max(4, Math.min(box.left, widest))}px`;
  tooltip.style.top = `${scrollY + (above > 50 ? above : box.bottom + 6)}px`;
}

function pointAt(event) {
  const svg = event.target.closest?.(".panels svg");
  let nearest = null, least = REACH_PX;
  for (const point of svg ? pointsOf(svg) : []) {
    const box = point.getBoundingClientRect();
    const distance = Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
    if (distance < least) [nearest, least] = [point, distance];
  }
  describe(nearest ?? (document.activeElement.matches("circle") ? document.activeElement : null));
}

// Tab stops at each line's first point, and the arrow keys move among the panel's points.
addEventListener("firstshown", (event) => {
  for (const point of all(event.target, ".points circle")) {
    point.setAttribute("aria-label", point.textContent);
    point.setAttribute("role", "img");
    point.setAttribute("tabindex", point.previousElementSibling ? -1 : 0);
    point.replaceChildren(); // its title would be a second tooltip
  }
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") describe(null);
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!step || event.altKey || !event.target.matches("circle")) return;
  const points = pointsOf(event.target.closest("svg"));
  points.at((points.indexOf(event.target) + step) % points.length).focus();
  event.preventDefault();
});
addEventListener("pointermove", pointAt);
addEventListener("pointerdown", pointAt);
addEventListener("focusin", (event) => describe(event.target.matches?.("circle") ? event.target : null));
addEventListener("shown", () => describe(null));
