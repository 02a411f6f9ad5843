// The view lives in the address: its filters, its open rows and how many are drawn. The history's state holds what
// is unfolded and what has the focus, and the browser itself restores the scroll position.

let isTyping = false;

function filtersIn(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  if (rows.every((row) => row.facets.group[0] === given.get("group"))) given.delete("group"); // it would select all
  return new URLSearchParams([...given].filter(([name, value]) => FILTERS.includes(name) && value));
}

function remember() {
  const address = new URLSearchParams(view.filters);
  const open = [...list.children].flatMap((element, position) => (element.open ? [position] : [])).join("-");
  if (open !== openAtFirst().join("-")) address.set("open", open);
  if (list.childElementCount > PAGE_SIZE) address.set("drawn", list.childElementCount);
  const state = { unfolded: foldables().map(isOpen), focus: focusables().indexOf(document.activeElement) };
  const isSame = location.hash.slice(1) === `${address}` && JSON.stringify(state) === JSON.stringify(history.state);
  if (!isSame) history.replaceState(state, "", address.size || location.hash ? `#${address}` : undefined);
}

function foldables() {
  return [...document.querySelectorAll(FOLDABLE)].filter((element) => !element.matches(".case"));
}

function focusables() {
  return [...document.querySelectorAll("a, button, summary, mark, .finding")];
}

function restore() {
  const address = new URLSearchParams(location.hash.slice(1));
  const open = address.get("open")?.split("-").filter(Boolean).map(Number);
  isTyping = false;
  drawList(filtersIn(location.hash), { open, drawn: Number(address.get("drawn")) || PAGE_SIZE });
  if (history.state) {
    foldables().forEach((element, position) => setOpen(element, history.state.unfolded[position] ?? false));
    const focused = focusables()[history.state.focus];
    if (focused) focusOn(focused);
    return;
  }
  if (open?.length && list.children[open[0]]?.open) jumpTo(list.children[open[0]].firstChild, "start");
  else if (view.filters.size) jumpTo(byId("cases"), "start");
  remember();
}

/** As a new entry of the history, unless it only goes on with a search that is being typed. */
function showFiltered(filters, { isNewEntry = true } = {}) {
  if (isNewEntry) {
    remember();
    history.pushState(null, "", `#${filters}`);
  }
  drawList(filters);
  remember();
}

function goToList(filters) {
  isTyping = false;
  showFiltered(filters);
  jumpTo(byId("cases"), "start");
  remember();
}

function dropFilters(names) {
  goToList(new URLSearchParams([...view.filters].filter(([name]) => !names.includes(name))));
}

/** A jump within a row is an entry of the history too, so that Back undoes it. */
function goTo(element) {
  remember();
  history.pushState(history.state, "");
  jumpTo(element);
}

for (const control of controls) {
  control.addEventListener("input", () => {
    const filters = new URLSearchParams(view.filters);
    if (control.value) filters.set(control.name, control.value);
    else filters.delete(control.name);
    showFiltered(filters, { isNewEntry: !(isTyping && control === searchBox) });
    isTyping = control === searchBox;
    const { top } = byId("cases").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) byId("cases").scrollIntoView(); // so that the first results can be seen
  });
}
searchBox.addEventListener("blur", () => (isTyping = false));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) {
    remember();
    if (event.target.closest("summary")) setTimeout(remember); // its `details` opens only after this event
    return;
  }
  event.preventDefault();
  goToList(filtersIn(link.hash));
});
document.addEventListener("keyup", (event) => event.key === "Enter" && remember());
addEventListener("popstate", restore);
restore();
