// One case: a line in the list and, once opened, its timeline and findings.

const { cases, statuses } = JSON.parse(document.getElementById("data").textContent);
const MAX_FINDINGS = 200;
const LONG_TIMELINE = 12;
const STATUS_STYLES = {
  error: ["bad", "!"], failed: ["bad", "✕"], broken: ["bad", "✕"], changed: ["bad", "≠"], mended: ["good", "↑"],
  passed: ["good", "✓"], unchanged: ["neutral", "="], xfailed: ["neutral", "~"], skipped: ["neutral", "–"],
};

function caseElement(item, open) {
  const warnings = item.findings.filter((found) => found.severity === "warning" && !found.was_expected).length;
  const [tone, sign] = item.status === "passed" && warnings ? ["warn", "!"] : STATUS_STYLES[item.status];
  const mark = Object.assign(el("span.mark", sign), { ariaHidden: "true" });
  const facts = dotSeparated(
    warnings && count(warnings, "warning"), item.group, "trial" in item && `trial ${item.trial}`, duration(item.seconds),
    "cost" in item && `$${item.cost.toLocaleString("en", { maximumSignificantDigits: 3 })}`, item.is_new_failure && "new failure",
  );
  const [, file, name] = item.id.match(/^(.*?::)?(.*)$/s);
  const title = el("span.title", el("span.name", file && el("span.file", file), name), el("small.summary-line", item.summary_line));
  const summary = el("summary", mark, title, el("small", el("b", statuses[item.status]), ` · ${facts}`));
  const element = el(`details.case.${tone}`, summary);
  const addBodyOnce = () => {
    if (element.childElementCount === 1) element.append(caseBody(item));
  };
  element.addEventListener("toggle", addBodyOnce);
  element.open = open;
  if (open) addBodyOnce();
  return element;
}

function caseBody(item) {
  const rows = item.timeline ?? [];
  const placed = new Set(rows.flatMap((row) => row.findings ?? []));
  const unplaced = item.findings.filter((_, position) => !placed.has(position));
  const exchange = [{ kind: "user", text: item.prompt }, { kind: "assistant", text: item.answer }].filter((row) => row.text);
  const explained = item.findings.some((found) => found.severity === "error") && item.status !== "xfailed";
  const link = Object.assign(el("a", "Link to this case"), { href: `#${new URLSearchParams({ case: item.id })}` });
  const conversation = rows.length > 0 && timeline(rows, item.findings);
  return el(
    "div.body",
    !conversation && exchange.length > 0 && timeline(exchange, []),
    !item.message && item.summary && el("p.quiet", item.summary),
    collapsible("What to do", item.advice, true),
    unplaced.slice(0, MAX_FINDINGS).map(findingElement),
    unplaced.length > MAX_FINDINGS && el("p.quiet", `and ${count(unplaced.length - MAX_FINDINGS, "more finding")}`),
    item.changes?.slice(0, MAX_FINDINGS).map(changeElement),
    !explained && collapsible("Message", item.message, !item.changes),
    rows.length > LONG_TIMELINE && placed.size > 0 && jumpButtons(conversation),
    conversation,
    explained && collapsible("Full message", item.message),
    item.tags && el("p.head", item.tags.map((tag) => el("span.tag", tag))),
    link,
  );
}

/** In a long conversation a finding may be screens away. */
function jumpButtons(conversation) {
  const buttons = [...conversation.querySelectorAll(".finding")].slice(0, LONG_TIMELINE).map((found) => {
    const button = el(`button.${found.classList[1]}`, found.querySelector("strong").textContent);
    button.addEventListener("click", () => found.scrollIntoView({ block: "center" }));
    return button;
  });
  return el("p.head.jumps", el("small", "Go to"), buttons);
}

/** What the model does stands out from what it only says. */
function changeElement(change) {
  const tone = ["answer", "remark"].includes(change.kind) ? "neutral" : "bad";
  const hasBoth = change.old != null && change.new != null;
  return el(
    `div.finding.${tone}`,
    el("div.head", el("strong", change.kind.replace("-", " ")), el("small.end", change.place)),
    !(hasBoth && change.kind !== "arguments") && el("p", change.message),
    hasBoth && diff(change.old, change.new, ["old", "new"]),
  );
}

function findingStyle(found) {
  if (found.was_expected) return ["neutral", "~", "known, so not counted"];
  if (found.severity === "error") return ["bad", "✕", "error"];
  return ["warn", "!", "warning"];
}

function findingElement(found) {
  const [tone, sign, grade] = findingStyle(found);
  return el(
    `div.finding.${tone}`,
    el("div.head", el("strong", `${sign} ${found.rule}`), el("small", dotSeparated(grade, found.cause)), el("small.end", found.place)),
    el("p", found.message),
    (found.expected != null || found.actual != null) && diff(found.expected, found.actual),
    found.hint && !found.was_expected && el("p.quiet", `Hint: ${found.hint}`),
    collapsible("Regression test", found.regression_test),
  );
}
