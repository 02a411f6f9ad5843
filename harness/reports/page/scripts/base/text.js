// Blocks of text. A long one is folded to its first lines, and one that is meant to be pasted has a copy button.

const MOST_UNFOLDED_LINES = 10;
const CHARACTERS_IN_A_LINE = 100;
const FOLDABLE = "details, .long";

function prose(text) {
  return text && folded(el("p.prose", text));
}

function code(text) {
  return text && folded(el("pre", text));
}

/** An escaped backslash stays, since a model that escapes its arguments twice has made a mistake. */
function argumentsBlock(text) {
  return code(formatJson(text).split("\\\\").map(decoded).join("\\\\"));
}

function resultBlock(text) {
  return text && code(decoded(formatJson(text)));
}

/** The block itself if it is short. Otherwise its first lines, above a button that says how much there is. */
function folded(block) {
  const lines = block.textContent.split("\n");
  const wrappedLines = lines.reduce((sum, line) => sum + Math.ceil((line.length || 1) / CHARACTERS_IN_A_LINE), 0);
  if (wrappedLines <= MOST_UNFOLDED_LINES) return block;
  const box = el("div.long", block, button("", () => toggleFold(box), ".fold"));
  const hasManyLines = lines.length > MOST_UNFOLDED_LINES;
  box.dataset.size = hasManyLines ? count(lines.length, "line") : count(block.textContent.length, "character");
  setOpen(box, false);
  return box;
}

function toggleFold(box) {
  setOpen(box, !isOpen(box));
  if (!isOpen(box)) box.scrollIntoView({ block: "nearest" });
}

function isOpen(foldable) {
  return foldable.hasAttribute("open");
}

function setOpen(foldable, open) {
  foldable.toggleAttribute("open", open);
  if (!foldable.matches(".long")) return;
  foldable.lastChild.textContent = open ? "Show less" : `Show all ${foldable.dataset.size}`;
  foldable.lastChild.ariaExpanded = open;
}

function reveal(element) {
  for (let inner = element; inner.parentElement; inner = inner.parentElement) {
    if (inner.parentElement.matches(FOLDABLE) && !inner.matches("summary")) setOpen(inner.parentElement, true);
  }
}

/** The text is shown and copied exactly as it is. */
function copyable(label, text) {
  if (!text) return null;
  const block = el("pre", text);
  const head = el("div.head", el("small", label), copyButton(`Copy ${label.toLowerCase()}`, text));
  return el("div.copyable", head, folded(block));
}

function copyButton(label, text) {
  const element = button(label, async () => {
    element.textContent = (await copy(text)) ? "Copied" : "The browser would not copy it";
    element.focus();
    setTimeout(() => (element.textContent = label), 2000);
  }, ".small.end");
  element.ariaLive = "polite";
  return element;
}

/** A page that is served over plain HTTP, or in a frame, may not use the clipboard's API. */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const field = Object.assign(el("textarea.off-screen"), { value: text, readOnly: true });
    document.body.append(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    return isCopied;
  }
}

for (const block of document.querySelectorAll("[data-folds]")) block.replaceWith(prose(block.textContent));
for (const block of document.querySelectorAll("[data-copies]")) {
  block.replaceWith(copyable(block.dataset.copies, block.textContent));
}
