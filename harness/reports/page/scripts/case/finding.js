// A finding, a change in behaviour, and the buttons that jump between findings.

function findingStyle(found) {
  if (found.was_expected) return ["neutral", "~", "not counted"];
  if (found.severity === "error") return ["bad", "✕", "error"];
  return ["warn", "!", "warning"];
}

function findingElement(found) {
  const [tone, sign, grade] = findingStyle(found);
  const facts = el("small", dotSeparated(grade, found.cause));
  const hasArguments = typeof found.arguments === "string";
  // The message of a fuzzed call quotes the start of its arguments, which are shown in full below it.
  const message = hasArguments ? found.message.replace(/^arguments: .*\n?/m, "").trim() : found.message;
  return el(
    `div.finding.${tone}`,
    el("div.head", el("strong", `${sign} ${found.rule}`), facts, el("small.end", found.place)),
    prose(message),
    hasArguments && el("div.diff", el("small", "arguments"), argumentsBlock(found.arguments)),
    (found.expected || found.actual) && diff(found.expected, found.actual),
    found.hint && !found.was_expected && el("p.hint.quiet", `Hint: ${found.hint}`),
    copyable("Regression test", found.regression_test),
  );
}

/** What the model does stands out from what it only says. */
function changeElement(change) {
  const tone = ["answer", "remark"].includes(change.kind) ? "neutral" : "bad";
  const hasBoth = change.old != null && change.new != null;
  const kind = change.kind.replace("-", " ");
  return el(
    `div.finding.${tone}`,
    el("div.head", el("strong", kind), el("small.end", change.place)),
    (!hasBoth || kind === "arguments") && prose(change.message.replace(`${kind}: `, "")),
    hasBoth && diff(change.old, change.new, ["old", "new"]),
  );
}

/** In a long conversation a finding may be screens away. This lists them, and leads from each to the next. */
function findingIndex(conversation) {
  const findings = [...conversation.querySelectorAll(".finding")];
  if (!findings.length) return null;
  const entries = findings.map((found) => {
    const label = [el("strong", found.querySelector("strong").textContent), " ", firstLine(found.querySelector(".prose"))];
    return button(label, () => goTo(found), `.jump.${found.classList[1]}`);
  });
  findings.forEach((found, position) => {
    const next = findings[position + 1];
    found.append(el(
      "p.actions",
      next && button("Next finding", () => goTo(next), ".small"),
      button("Back to the findings", () => goTo(entries[position]), ".small"),
    ));
  });
  return el("div.jumps", el("small", `${count(findings.length, "finding")} in the conversation below`), entries);
}

function firstLine(block) {
  return block?.textContent.split("\n", 1)[0];
}
