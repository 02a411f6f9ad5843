// The list of cases. Its filters live in the URL's fragment, so that any view is a link.

const PAGE_SIZE = 100;
const OPEN_AT_FIRST = 3;
const [section, form, list, more, clear, shown] = ["cases", "filters", "list", "more", "clear", "shown"].map((id) =>
  document.getElementById(id),
);
const FILTER_VALUES = {
  case: (item) => [item.id],
  status: (item) => [item.status],
  group: (item) => [item.group],
  rule: (item) => item.rules,
  tool: (item) => item.tools,
};
const searchable = new WeakMap();
let matching = [];

function textOf(value) {
  if (typeof value === "string") return value.toLowerCase();
  return value && typeof value === "object" ? Object.values(value).map(textOf).join("\n") : "";
}

function matches(item, [name, wanted]) {
  if (name !== "q") return !Object.hasOwn(FILTER_VALUES, name) || FILTER_VALUES[name](item).includes(wanted);
  if (!searchable.has(item)) searchable.set(item, textOf(item));
  return wanted.toLowerCase().split(/\s+/).every((word) => searchable.get(item).includes(word));
}

function show(filters) {
  matching = cases.filter((item) => [...filters].every((filter) => matches(item, filter)));
  const all = cases.length.toLocaleString("en");
  shown.textContent = filters.size ? `${matching.length.toLocaleString("en")} of ${all}` : all;
  clear.hidden = !filters.size;
  list.replaceChildren();
  showMore(filters.has("case") || matching.length === 1);
  if (!matching.length) list.append(el("p.quiet", "No case matches."));
}

function showMore(open) {
  const first = list.childElementCount;
  const opens = (item, index) => open || (first + index < OPEN_AT_FIRST && STATUS_STYLES[item.status][0] === "bad");
  list.append(...matching.slice(first, first + PAGE_SIZE).map((item, index) => caseElement(item, opens(item, index))));
  const rest = matching.length - list.childElementCount;
  more.hidden = rest <= 0;
  more.textContent = `Show ${Math.min(rest, PAGE_SIZE)} more of ${rest.toLocaleString("en")}`;
}

function followUrl() {
  const filters = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) if (field.name) field.value = filters.get(field.name) ?? "";
  show(filters);
  if (filters.size) goToCases();
}

function followForm() {
  const filters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `#${filters}`);
  show(filters);
}

function goToCases() {
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

for (const name of ["group", "rule", "tool"]) {
  const values = [...new Set(cases.flatMap(FILTER_VALUES[name]))].sort();
  for (const value of values) form.elements[name].add(new Option(value, value));
  form.elements[name].parentElement.hidden = values.length < (name === "group" ? 2 : 1);
}
form.addEventListener("input", followForm);
form.addEventListener("submit", (event) => event.preventDefault());
clear.addEventListener("click", () => {
  form.reset();
  followForm();
  form.elements.q.focus();
});
more.addEventListener("click", () => {
  const last = list.lastChild;
  showMore(false);
  last.nextSibling.firstChild.focus();
});
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) goToCases(); // the URL stays, so no hashchange comes
});
addEventListener("hashchange", followUrl);
followUrl();
