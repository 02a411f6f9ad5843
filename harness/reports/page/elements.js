"use strict";
// Helpers that build elements and format values. Text only ever enters the page as a text node, through `append`.

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s"{}[\],:]+/g;

/** `el("p.quiet", "text", child)`. Children that are null, false or empty are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function dotSeparated(...parts) {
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

function collapsible(label, text, open = false) {
  return text && Object.assign(el("details.output", el("summary", label), el("pre", text)), { open });
}

/** Long JSON with a line for each outer key. It works on the text, since parsing would round numbers and drop keys. */
function formatJson(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const newline = text.length > 60 ? "\n" : "";
  let depth = 0;
  const spaced = (token) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return depth === 1 && newline ? `${token}\n  ` : token;
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return depth === 0 ? newline + token : token;
    }
    if (token === ",") return depth === 1 && newline ? ",\n  " : ", ";
    return token === ":" ? ": " : token.replace(/\\(?:u(\w{4})|.)/g, unescapeLetter);
  };
  return text.match(JSON_TOKEN).map(spaced).join("");
}

/** A \u escape is shown as its character only if that is a letter, so that control characters stay visible. */
function unescapeLetter(escape, digits) {
  const character = digits && String.fromCharCode(parseInt(digits, 16));
  return character && /\p{L}/u.test(character) ? character : escape;
}
