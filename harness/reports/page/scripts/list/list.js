// The list: which rows the filters select, and which of those are drawn and open.

const PAGE_SIZE = 100;
const MOST_OPEN_AT_FIRST = 3;
const FILTERS = ["q", "case", "status", "group", "rule", "tool", "tag", "problem", "cell", "change", "calls", "check"];
const list = byId("list");
const controls = [...document.querySelectorAll("#cases [name]")];
const view = { filters: new URLSearchParams(), terms: [], rows: [] };

/** `open` holds positions in the list. Without it, a few failures or a single row are open. */
function drawList(filters, { open, drawn = PAGE_SIZE } = {}) {
  const facets = [...filters].filter(([name]) => name !== "q");
  const terms = termsOf(filters.get("q") ?? "");
  const hasFacets = (row) => facets.every(([name, value]) => row.facets[name]?.includes(value));
  Object.assign(view, { filters, terms, rows: rows.filter((row) => hasFacets(row) && holdsAll(row, terms)) });
  list.replaceChildren();
  drawUpTo(drawn);
  for (const position of open ?? openAtFirst()) if (list.children[position]) openRow(position, true);
  if (!view.rows.length) list.append(el("p.quiet", rows.length ? `No ${noun} matches.` : `There is no ${noun}.`));
  drawControls();
}

function openAtFirst() {
  const positions = [...view.rows.keys()];
  if (positions.length === 1 || view.filters.has("case")) return positions;
  const failing = positions.filter((position) => isFailing(view.rows[position]));
  return failing.length <= MOST_OPEN_AT_FIRST && !view.terms.length ? failing : [];
}

function drawUpTo(end) {
  for (const row of view.rows.slice(list.childElementCount, end)) list.append(rowElement(row, view.terms));
  const rest = view.rows.length - list.childElementCount;
  byId("more").hidden = rest <= 0;
  byId("more").textContent = `Show ${Math.min(rest, PAGE_SIZE)} more (${digits(rest)} not shown yet)`;
}

function openRow(position, open) {
  setRowOpen(list.children[position], view.rows[position], view.terms, open);
}

function positionOf(element) {
  return [...list.children].indexOf(element.closest(".case"));
}

function drawControls() {
  const { filters } = view;
  for (const control of controls) control.value = filters.get(control.name) ?? "";
  byId("shown").textContent = `${filters.size ? `${digits(view.rows.length)} of ` : ""}${digits(rows.length)}`;
  byId("stepper").hidden = !view.terms.length || !view.rows.length;
  byId("position").textContent = view.terms.length ? searchResult() : "";
  const withoutControl = [...filters].filter(([name]) => !controls.some((control) => control.name === name && control.value));
  const clear = Object.assign(button("Clear all filters", () => dropFilters(FILTERS), ".small"), { id: "clear" });
  byId("chosen").replaceChildren(...withoutControl.map(filterChip), clear);
  byId("chosen").hidden = !filters.size;
}

function searchResult() {
  const shortened = rows.filter((row) => row.is_shortened).length;
  const warning = shortened && `Text that was left out of ${count(shortened, noun)} is not searched`;
  return dotSeparated(`Found in ${count(view.rows.length, noun)}`, warning);
}

function filterChip([name, value]) {
  const chip = button(`${value} ✕`, () => dropFilters([name]), ".small.chip");
  return Object.assign(chip, { ariaLabel: `Remove the filter ${value}` });
}

// The default would open the row first, and fill it only in a later task.
list.addEventListener("click", (event) => {
  const summary = event.target.closest(".case > summary");
  if (!summary) return;
  event.preventDefault();
  openRow(positionOf(summary), !summary.parentElement.open);
});
byId("more").addEventListener("click", () => {
  const drawn = list.childElementCount;
  drawUpTo(drawn + PAGE_SIZE);
  list.children[drawn].firstChild.focus();
});
