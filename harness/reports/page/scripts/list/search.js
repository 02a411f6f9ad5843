// Finding words in a row, and marking them. Case, accents, curly quotes and JSON's escapes make no difference.

const UNSEARCHED_KEYS = new Set(["kind", "facets", "severity", "status", "outcome", "label"]);
const SNIPPET = { before: 50, after: 110 };
const CHARACTER = new RegExp(`${ESCAPE.source}|[^]`, "gu");
// A kana is not found in its voiced form, nor a Hangul syllable in a longer one.
const NO_FURTHER_PART = "(?![\\u3099\\u309a\\u1161-\\u11ff])";
const PLAIN_FORMS = { ß: "ss", ς: "σ", "‘": "'", "’": "'", "“": '"', "”": '"' };
const PIECE_OF_A_TERM = /\\*"|\\+|\s+|./gsu;
const PHRASE_OR_WORD = /"((?:\\"|[^"])+)"(?!\S)|\S+/g;
const searchableTexts = new WeakMap();

function comparable(text) {
  const lower = decoded(text).toLowerCase();
  if (!/[^\0-\x7f]/.test(lower)) return lower;
  const unaccented = lower.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  return unaccented.replace(/[ßς‘’“”]/g, (character) => PLAIN_FORMS[character]);
}

/** A pattern for each word of the query, and for each phrase in quotation marks. */
function termsOf(query) {
  const terms = [...comparable(query).matchAll(PHRASE_OR_WORD)].map(([word, phrase]) => phrase?.trim() || word);
  return terms.map((term) => new RegExp(term.match(PIECE_OF_A_TERM).map(patternOf).join("") + NO_FURTHER_PART));
}

/** JSON doubles its backslashes at each level of nesting, and may have space beside a string's quotation marks. */
function patternOf(piece, position, pieces) {
  const isQuote = (other) => other?.endsWith('"');
  if (isQuote(piece)) return String.raw`\\{0,7}"`;
  if (piece.startsWith("\\")) return String.raw`\\{1,16}`;
  if (!piece.trim()) return String.raw`(?:\s|\\{1,8}[nrt])+`;
  const literal = piece.replace(/[$^.*+?()[\]{}|]/, "\\$&");
  const [before, after] = [pieces[position - 1], pieces[position + 1]];
  if ("}]".includes(piece) && before) return String.raw`\s*${literal}`;
  if ("{[,:".includes(piece) && after && (isQuote(before) || isQuote(after))) return String.raw`${literal}\s*`;
  return literal;
}

/** Only as a whole, or else "change" would find every unchanged case. */
function isStatusOf(row, term) {
  const status = statuses[row.facets.status[0]];
  return status.match(term)?.[0] === status;
}

function textsOf(row) {
  const texts = [row.facets.case[0]];
  const collect = (value) => {
    if (typeof value === "string") texts.push(value);
    else if (value) for (const key of Object.keys(value)) if (!UNSEARCHED_KEYS.has(key)) collect(value[key]);
  };
  collect(row);
  return texts;
}

function holdsAll(row, terms) {
  if (terms.length && !searchableTexts.has(row)) searchableTexts.set(row, textsOf(row).map(comparable).join("\0"));
  return terms.every((term) => isStatusOf(row, term) || term.test(searchableTexts.get(row)));
}

/** Where the terms are in the text itself, as [start, end] in order. */
function spansIn(text, terms) {
  const anyTerm = new RegExp(terms.map((term) => term.source).sort((a, b) => b.length - a.length).join("|"), "g");
  const spans = [...comparable(text).matchAll(anyTerm)].map((found) => [found.index, found.index + found[0].length]);
  if (!spans.length || !/[^\0-\x7f]|\\u/.test(text)) return spans;
  const starts = [];
  const ends = [];
  for (const { 0: character, index } of text.matchAll(CHARACTER)) {
    const { length } = comparable(character);
    if (!length) ends[ends.length - 1] = index + character.length; // an accent goes with its letter
    starts.push(...Array(length).fill(index));
    ends.push(...Array(length).fill(index + character.length));
  }
  return spans.map(([start, end]) => [starts[start], ends[end - 1]]);
}

/** Mark every match, and unfold what would hide one. */
function highlight(root, terms) {
  if (!terms.length) return;
  for (const block of root.querySelectorAll("pre:has(del, ins)")) dropDiffAcrossMatches(block, terms);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((each) => !each.parentElement.closest("button, .actions, .who, dt"))) {
    for (const [start, end] of spansIn(node.data, terms).reverse()) {
      if (end > node.length) continue;
      node.splitText(end);
      const match = node.splitText(start);
      const mark = el("mark", match.data);
      match.replaceWith(mark);
      reveal(mark);
    }
  }
}

/** A match must lie in one node, and the marks of a diff may split a word such as get_billing_address. */
function dropDiffAcrossMatches(block, terms) {
  const withinNodes = [...block.childNodes].flatMap((node) => spansIn(node.textContent, terms));
  if (withinNodes.length < spansIn(block.textContent, terms).length) block.replaceChildren(block.textContent);
}

/** The words around the first match, for a closed row. A system prompt is the same in many rows, so it comes last. */
function snippetOf(row, terms) {
  const steps = row.trials.flatMap((item) => item.timeline ?? []);
  const system = new Set(steps.filter((step) => step.kind === "system").map((step) => step.text));
  const found = textsOf(row).filter((text) => terms[0].test(comparable(text)));
  const text = decoded(found.find((each) => !system.has(each)) ?? found[0] ?? "").replace(/\s+/g, " ");
  const [start, end] = spansIn(text, terms.slice(0, 1))[0] ?? [0, 0];
  const [from, to] = [Math.max(0, start - SNIPPET.before), end + SNIPPET.after];
  return `${from ? "…" : ""}${text.slice(from, to)}${to < text.length ? "…" : ""}`;
}
