// One row of the list. Closed, it says what went wrong. Its body exists only while it is open.

const LONGEST_PROMPT = 160;
const STATUS_STYLES = {
  error: ["bad", "!"], failed: ["bad", "✕"], broken: ["bad", "✕"], changed: ["bad", "≠"], mended: ["good", "↑"],
  passed: ["good", "✓"], unchanged: ["neutral", "="], xfailed: ["neutral", "~"], skipped: ["neutral", "–"],
};

function rowElement(row, terms) {
  const [status, ...others] = row.facets.status;
  const [tone, sign] = others.includes("warning") && !isFailing(row) ? ["warn", "!"] : STATUS_STYLES[status];
  const [, file, name] = row.facets.case[0].match(/^(.*?::)?(.*)$/s);
  const title = el(
    "span.title",
    el("span.name", file && el("span.file", file), name),
    el("span.prompt", promptOf(row)),
    el("span.summary-line", row.line),
  );
  const facts = el("small.facts", el("b", statuses[status]), factsOf(row).map((fact) => ` · ${fact}`));
  highlight(title, terms);
  highlight(facts.firstChild, terms.filter((term) => isStatusOf(row, term)));
  if (terms.length && !title.querySelector("mark") && !facts.querySelector("mark")) {
    title.append(el("span.snippet", snippetOf(row, terms)));
    highlight(title.lastChild, terms);
  }
  return el(`details.case.${tone}`, el("summary", markElement(sign), title, facts));
}

function isFailing(row) {
  return STATUS_STYLES[row.facets.status[0]][0] === "bad";
}

function markElement(sign) {
  return Object.assign(el("span.mark", sign), { ariaHidden: "true" });
}

/** The trials of the gauntlet all have the same prompt, so each says what it plays. */
function promptOf({ line: outcome, trials: [first] }) {
  if (noun === "trial") return outcome.includes(first.summary) ? "" : first.summary;
  const steps = first.timeline ?? first.sides?.at(-1).answers[0].timeline;
  const prompt = first.prompt ?? steps?.find((step) => step.kind === "user")?.text ?? "";
  const line = prompt.replace(/\s+/g, " ").trim();
  return line && `“${line.slice(0, LONGEST_PROMPT)}${line.length > LONGEST_PROMPT ? "…" : ""}”`;
}

function factsOf({ facets, trials, label }) {
  const warnings = trials.flatMap((item) => item.findings).filter((found) => findingStyle(found)[0] === "warn");
  const passes = trials.filter((item) => item.status === "passed").length;
  return [
    facets.status.includes("new-failure") && "new failure",
    warnings.length && count(warnings.length, "warning"),
    trials.length > 1 ? `${digits(passes)} of ${digits(trials.length)} trials passed` : measuresOf(trials[0]),
    label,
  ].filter(Boolean);
}

function measuresOf({ seconds, cost }) {
  return dotSeparated(duration(seconds), cost && `$${cost.toLocaleString("en", { maximumSignificantDigits: 3 })}`);
}

function setRowOpen(element, row, terms, open) {
  element.open = open;
  if (!open) element.querySelector(".body")?.remove();
  else if (element.childElementCount === 1) highlight(element.appendChild(rowBody(element, row, terms)), terms);
}

function rowBody(element, row, terms) {
  const address = `#${new URLSearchParams({ case: row.facets.case[0], group: row.facets.group[0] })}`;
  const close = () => {
    setRowOpen(element, row, terms, false);
    jumpTo(element.firstChild, "nearest");
  };
  const body = el("div.body", row.trials.length > 1 ? trialsOf(row) : caseBody(row.trials[0], row.line));
  const parts = [...body.querySelectorAll(FOLDABLE)];
  const setAll = (open) => () => parts.forEach((part) => setOpen(part, open));
  if (parts.length > 1) {
    body.prepend(el("p.actions", button("Expand all", setAll(true), ".small"), button("Fold all", setAll(false), ".small")));
  }
  const link = Object.assign(el("a", `Link to this ${noun}`), { href: address });
  body.append(el("p.actions", link, button("Close", close, ".small")));
  return body;
}

/** The answers of both runs are about all trials, so they come first. The first trial that failed is open. */
function trialsOf({ trials }) {
  const compared = trials.find((item) => item.sides);
  const telling = trials.find((item) => item.status !== "passed") ?? trials[0];
  const parts = trials.map((item) => {
    const [tone, sign] = STATUS_STYLES[item.status];
    const line = item.line ?? "";
    const title = el("span.title", el("b", `Trial ${item.trial ?? 1} ${statuses[item.status]}`), " ", line);
    const summary = el("summary", markElement(sign), title, el("small.facts", measuresOf(item)));
    const body = el("div.trial-body", caseBody({ ...item, sides: null }, line));
    return Object.assign(el(`details.trial.${tone}`, summary, body), { open: item === telling });
  });
  return [compared && [promptAndAnswer(compared), sidesElement(compared.sides)], parts];
}
