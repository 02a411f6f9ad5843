"use strict";
// Helpers that build elements and format values. Text only ever enters the page as a text node, through `append`.

const { rows, noun, statuses } = JSON.parse(document.getElementById("data").textContent);

/** `el("p.quiet", "text", child)`. Children that are null, false or empty are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function byId(id) {
  return document.getElementById(id);
}

function button(label, onClick, classes = "") {
  const element = Object.assign(el(`button${classes}`, label), { type: "button" });
  element.addEventListener("click", onClick);
  return element;
}

function collapsible(label, content, open = false) {
  return content && Object.assign(el("details.part", el("summary", label), content), { open });
}

function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** Unfold all that hides the element, bring it on the screen, and give it the focus. */
function jumpTo(element, block = "center") {
  reveal(element);
  focusOn(element);
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : block });
}

function dotSeparated(...parts) {
  return parts.filter(Boolean).join(" · ");
}

function digits(number) {
  return number.toLocaleString("en");
}

function count(number, thing) {
  return `${digits(number)} ${thing}${number === 1 ? "" : "s"}`;
}

function duration(seconds) {
  if (seconds == null) return "";
  if (seconds >= 0 && seconds < 0.001) return "<1 ms";
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}
