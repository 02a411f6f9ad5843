// What an open case shows: its prompt and answers, its findings, and its conversation.

const LONG_TIMELINE = 6;

function caseBody(item, line) {
  const steps = item.timeline ?? [];
  const placed = new Set(steps.flatMap((row) => row.findings ?? []));
  const unplaced = item.findings.filter((_, position) => !placed.has(position));
  const conversation = steps.length > 0 && timeline(steps, item.findings);
  const tests = item.findings.map((found) => found.regression_test).filter(Boolean);
  const isExplained = item.status !== "xfailed" && item.findings.some((found) => found.severity === "error");
  const message = item.message !== line && item.message && el("pre.output", item.message);
  return [
    item.summary && (item.advice || !item.message) && !line.includes(item.summary) && el("p.quiet", item.summary),
    promptAndAnswer(item),
    !item.changes && item.sides && sidesElement(item.sides, item.findings),
    tests.length > 1 && el("p.actions", copyButton(`Copy all ${tests.length} regression tests`, tests.join("\n\n\n"))),
    unplaced.map((found) => findingElement(withoutRepeats(found, item))),
    item.changes?.map(changeElement),
    item.changes && item.sides && collapsible("Both conversations. A frame marks each call or answer that differs", recordingsElement(item.sides), true),
    !isExplained && message,
    conversation && steps.length > LONG_TIMELINE && findingIndex(conversation),
    item.advice && adviceElement(item.advice),
    item.checks && fields({ Checks: item.checks.map(checkElement) }),
    item.left_out && el("p.left-out", item.left_out),
    conversation,
    isExplained && collapsible("Full message", message),
    collapsible("Definition", item.definition && el("pre.output", decoded(formatJson(item.definition))), true),
    item.tags && el("p.head", item.tags.map((tag) => el("span.tag", tag))),
  ];
}

/** Only what the conversation, the sides or a finding's diff do not show already. */
function promptAndAnswer(item) {
  const isTold = Boolean(item.timeline || item.sides);
  const isInDiff = (key, text) => !item.sides && item.findings.some((found) => found[key] === text);
  const calls = item.calls ?? (item.expected && "no call");
  return fields({
    Prompt: (item.sides || !item.timeline) && prose(item.prompt),
    Expected: !isInDiff("expected", item.expected) && code(item.expected),
    Called: !isTold && !isInDiff("actual", calls?.replaceAll("\n", ", ")) && code(calls),
    Said: !isTold && prose(item.answer),
  });
}

function withoutRepeats(found, item) {
  return item.sides && found.expected === item.expected ? { ...found, expected: null, actual: null } : found;
}

/** A trial of the gauntlet has a line each for its cause, its fix and the command that runs it again. */
function adviceElement(advice) {
  const [explanation, command] = advice.split(/^rerun: /m);
  const [cause, fix] = explanation.replace(/^cause: /, "").split(/^fix: /m);
  return [fields({ Cause: prose(cause.trim()), Fix: prose(fix?.trim()) }), copyable("Command", command)];
}

function checkElement({ name, passed, value, reason, opinion_of: judge }) {
  const [tone, sign] = { true: ["good", "✓ "], false: ["bad", "✕ "] }[passed] ?? ["neutral", ""];
  const details = dotSeparated(value?.toString(), reason, judge && `judged by ${judge}`);
  return el("p", el(`strong.toned.${tone}`, sign, name), " ", details);
}
