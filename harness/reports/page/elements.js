"use strict";
// Small pieces. Text only ever enters the page as a text node, through `append`.

const MOST_DIFF_CELLS = 250_000;
const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s"{}[\],:]+/g;

/** `el("p.quiet", "text", child)`. Children that are null, false or empty are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function joined(...parts) {
  return parts.filter(Boolean).join(" · ");
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function duration(seconds) {
  if (seconds == null) return "";
  if (seconds >= 0 && seconds < 0.001) return "<1 ms";
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}

function folded(label, text, open = false) {
  return text && Object.assign(el("details.output", el("summary", label), el("pre", text)), { open });
}

/** Long JSON with a line for each outer key. It works on the text, since parsing would round numbers and drop keys. */
function laidOut(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const newline = text.length > 60 ? "\n" : "";
  let depth = 0;
  const spaced = (token) => {
    if (token === "{" || token === "[") return ++depth === 1 && newline ? `${token}\n  ` : token;
    if (token === "}" || token === "]") return --depth === 0 ? newline + token : token;
    if (token === ",") return depth === 1 && newline ? ",\n  " : ", ";
    return token === ":" ? ": " : token.replace(/\\(?:u(\w{4})|.)/g, letterFor);
  };
  return text.match(JSON_TOKEN).map(spaced).join("");
}

function letterFor(escape, digits) {
  const character = digits && String.fromCharCode(parseInt(digits, 16));
  return character && /\p{L}/u.test(character) ? character : escape;
}

/** Expected above actual, with the words that differ marked. Two texts with little in common are left unmarked. */
function diff(expected, actual) {
  const sides = [expected, actual].map((text) => text?.match(/\w+|\s+|./gsu) ?? []);
  const shared = commonWords(...sides);
  const sharedLength = sides[0].filter((_, index) => shared[0].has(index)).join("").trim().length;
  const alike = sharedLength > 0.2 * Math.min(expected?.length, actual?.length);
  const line = (side, label, mark) => [
    el("small", label),
    el("pre", sides[side].map((word, index) => (alike && !shared[side].has(index) ? el(mark, word) : word))),
  ];
  return el(
    "div.diff",
    expected != null && line(0, "− expected", "del.good"),
    actual != null && line(1, "+ actual", "ins.bad"),
  );
}

/** The positions, on each side, of a longest common subsequence. */
function commonWords(left, right) {
  const shared = [new Set(), new Set()];
  if (left.length * right.length > MOST_DIFF_CELLS) return shared;
  const longest = Array.from({ length: left.length + 1 }, () => new Uint16Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      longest[i][j] = left[i] === right[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < left.length && j < right.length; ) {
    if (left[i] === right[j]) {
      shared[0].add(i++);
      shared[1].add(j++);
    } else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return shared;
}
