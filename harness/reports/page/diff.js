// A word diff of a finding's expected and actual texts.

const MAX_DIFF_CELLS = 250_000;

/** Expected above actual, with the words that differ marked. Two texts with little in common are left unmarked. */
function diff(expected, actual, labels = ["expected", "actual"]) {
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
    expected != null && line(0, `− ${labels[0]}`, "del.good"),
    actual != null && line(1, `+ ${labels[1]}`, "ins.bad"),
  );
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
