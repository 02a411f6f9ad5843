// Stepping from one match of the search to the next, through all the rows that have one.

const searchBox = document.querySelector("[name=q]");

function stepToMatch(direction) {
  const total = view.rows.length;
  if (!view.terms.length || !total) return;
  const current = list.querySelector("mark.current");
  let position = current ? positionOf(current) : (direction > 0 ? 0 : total - 1);
  current?.classList.remove("current");
  for (let tried = 0; tried <= total; tried++) {
    const marks = marksOf(position);
    const first = direction > 0 ? 0 : marks.length - 1;
    const index = current && !tried ? marks.indexOf(current) + direction : first;
    if (marks[index]) {
      marks[index].classList.add("current");
      const place = `${noun} ${digits(position + 1)} of ${digits(total)}`;
      byId("position").textContent = `Match ${index + 1} of ${marks.length} in ${place}`;
      jumpTo(marks[index]);
      return;
    }
    position = (position + direction + total) % total;
  }
}

/** It opens the row. The row's own line only repeats the body, unless the match is in its name. */
function marksOf(position) {
  drawUpTo(Math.ceil((position + 1) / PAGE_SIZE) * PAGE_SIZE);
  openRow(position, true);
  const element = list.children[position];
  const marks = [...element.querySelectorAll(".name mark, .body mark")];
  return marks.length ? marks : [...element.querySelectorAll(".summary-line mark, .facts mark")];
}

byId("next").addEventListener("click", () => stepToMatch(1));
byId("previous").addEventListener("click", () => stepToMatch(-1));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Enter" && event.target.matches("mark, [name=q]")) {
    event.preventDefault();
    stepToMatch(event.shiftKey ? -1 : 1);
  } else if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    searchBox.focus();
    searchBox.setSelectionRange(0, searchBox.value.length);
  }
});
