// The list of cases. Its filters live in the address's fragment, so that any view is a link.

const PAGE = 100;
const OPEN_AT_FIRST = 3;
const [section, form, list, more, clear, shown] = ["cases", "filters", "list", "more", "clear", "shown"].map((id) =>
  document.getElementById(id),
);
const VALUES = {
  case: (one) => [one.id],
  status: (one) => [one.status],
  group: (one) => [one.group],
  rule: (one) => one.rules,
  tool: (one) => one.tools,
};
const searchable = new WeakMap();
let matching = [];

function textOf(value) {
  if (typeof value === "string") return value.toLowerCase();
  return value && typeof value === "object" ? Object.values(value).map(textOf).join("\n") : "";
}

function matches(one, [name, wanted]) {
  if (name !== "q") return !Object.hasOwn(VALUES, name) || VALUES[name](one).includes(wanted);
  if (!searchable.has(one)) searchable.set(one, textOf(one));
  return wanted.toLowerCase().split(/\s+/).every((word) => searchable.get(one).includes(word));
}

function show(filters) {
  matching = cases.filter((one) => [...filters].every((filter) => matches(one, filter)));
  const all = cases.length.toLocaleString("en");
  shown.textContent = filters.size ? `${matching.length.toLocaleString("en")} of ${all}` : all;
  clear.hidden = !filters.size;
  list.replaceChildren();
  showMore(filters.has("case") || matching.length === 1);
  if (!matching.length) list.append(el("p.quiet", "No case matches."));
}

function showMore(open) {
  const first = list.childElementCount;
  const opens = (one, index) => open || (first + index < OPEN_AT_FIRST && LOOKS[one.status][0] === "bad");
  list.append(...matching.slice(first, first + PAGE).map((one, index) => caseElement(one, opens(one, index))));
  const rest = matching.length - list.childElementCount;
  more.hidden = rest <= 0;
  more.textContent = `Show ${Math.min(rest, PAGE)} more of ${rest.toLocaleString("en")}`;
}

function followAddress() {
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
  const values = [...new Set(cases.flatMap(VALUES[name]))].sort();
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
  if (event.target.closest("a")?.hash === location.hash) goToCases(); // the address stays, so no hashchange comes
});
addEventListener("hashchange", followAddress);
followAddress();
