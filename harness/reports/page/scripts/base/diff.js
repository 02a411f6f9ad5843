// A word diff of two texts.

const MAX_DIFF_CELLS = 1_000_000;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+|\s+|./gsu;

/** Expected above actual, with the words that differ marked. */
function diff(expected, actual, labels = ["expected", "actual"]) {
  const [before, after] = markedDifferences(expected ?? "", actual ?? "");
  return el(
    "div.diff",
    expected != null && [el("small", `− ${labels[0]}`), folded(el("pre", before))],
    actual != null && [el("small", `+ ${labels[1]}`), folded(el("pre", after))],
  );
}

/** The nodes of both texts. Two texts with little in common are left unmarked. */
function markedDifferences(left, right) {
  const differOnlyInEscapes = decoded(left) === decoded(right) && left !== right;
  const texts = differOnlyInEscapes ? [left, right] : [decoded(left), decoded(right)];
  const sides = texts.map((text) => text.match(WORD) ?? []);
  const shared = commonWords(...sides);
  const sharedLength = sides[0].filter((_, index) => shared[0].has(index)).join("").trim().length;
  if (sharedLength <= 0.2 * Math.min(texts[0].length, texts[1].length)) return texts;
  return [marked(sides[0], shared[0], "del"), marked(sides[1], shared[1], "ins")];
}

/** Neighbours are joined, so that a search finds a phrase in them. */
function marked(words, shared, tag) {
  const runs = [];
  words.forEach((word, index) => {
    const isShared = shared.has(index);
    if (runs.at(-1)?.isShared === isShared) runs.at(-1).text += word;
    else runs.push({ isShared, text: word });
  });
  return runs.map(({ isShared, text }) => (isShared ? text : el(tag, text)));
}

/** The positions, on each side, of a longest common subsequence. */
function commonWords(left, right) {
  const shared = [new Set(), new Set()];
  if (left.length * right.length > MAX_DIFF_CELLS) return shared;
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
    } else if (longest[i + 1][j] >= longest[i][j + 1]) {
      i++;
    } else {
      j++;
    }
  }
  return shared;
}
