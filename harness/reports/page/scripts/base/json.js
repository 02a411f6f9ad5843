// JSON made readable. It works on the text, since parsing would round numbers and drop repeated keys.

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s"{}[\],:]+/g;
const WIDEST_JSON_LINE = 60;
// JSON inside a JSON string has more backslashes. A surrogate pair is two escapes for one character.
const ESCAPE = /\\{1,8}u([dD][89abAB][\da-fA-F]{2})\\{1,8}u([\da-fA-F]{4})|\\{1,8}u([\da-fA-F]{4})/g;
const VISIBLE = /^[\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}\u200c\u200d]$/u;

/** Each \u escape as its character. Those of control characters stay, so that they can be seen. */
function decoded(text) {
  if (!text.includes("\\u")) return text;
  return text.replace(ESCAPE, (escape, high, low, single) => {
    const units = single ? [single] : [high, low];
    const character = String.fromCharCode(...units.map((unit) => parseInt(unit, 16)));
    return VISIBLE.test(character) ? character : escape;
  });
}

/** An object or a list that is too long for a line gets a line for each item. Other text stays as it is. */
function formatJson(text) {
  try {
    JSON.parse(text);
    return indented(readValue(text.match(JSON_TOKEN).reverse()), "");
  } catch {
    return text;
  }
}

/** Takes one value off the end of the reversed tokens. `line` is the whole of it on one line. */
function readValue(tokens) {
  const opening = tokens.pop();
  if (opening !== "{" && opening !== "[") return { line: opening };
  const items = [];
  while (tokens.at(-1) !== "}" && tokens.at(-1) !== "]") {
    if (items.length) tokens.pop();
    const key = opening === "{" ? `${tokens.pop()}${tokens.pop()} ` : "";
    items.push([key, readValue(tokens)]);
  }
  const closing = tokens.pop();
  return { opening, items, closing, line: opening + items.map(([key, value]) => key + value.line).join(", ") + closing };
}

function indented({ opening, items, closing, line }, indent) {
  if (!items || line.length <= WIDEST_JSON_LINE) return line;
  const lines = items.map(([key, value]) => `${indent}  ${key}${indented(value, `${indent}  `)}`);
  return `${opening}\n${lines.join(",\n")}\n${indent}${closing}`;
}
