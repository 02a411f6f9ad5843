// One case: a line in the list and, once opened, its timeline and findings.

const { cases, statuses } = JSON.parse(document.getElementById("data").textContent);
const MOST_FINDINGS = 200;
const LONG_TIMELINE = 12;
const LOOKS = {
  error: ["bad", "!"], failed: ["bad", "✕"], broken: ["bad", "✕"], mended: ["good", "↑"],
  passed: ["good", "✓"], unchanged: ["neutral", "="], xfailed: ["neutral", "~"], skipped: ["neutral", "–"],
};
const SPEAKERS = { system: "System", user: "User", assistant: "Model", tool: "Stray result", failure: "Provider" };
const TONES = { success: "good", returned: "good", failed: "bad", raised: "bad", timeout: "bad", canceled: "warn" };

function caseElement(one, open) {
  const warnings = one.findings.filter((found) => found.severity === "warning" && !found.was_expected).length;
  const [tone, sign] = one.status === "passed" && warnings ? ["warn", "!"] : LOOKS[one.status];
  const mark = Object.assign(el("span.mark", sign), { ariaHidden: "true" });
  const facts = joined(
    warnings && count(warnings, "warning"), one.group, "trial" in one && `trial ${one.trial}`, duration(one.seconds),
  );
  const [, file, name] = one.id.match(/^(.*?::)?(.*)$/s);
  const title = el("span.title", el("span.name", file && el("span.file", file), name), el("small.gist", one.gist));
  const summary = el("summary", mark, title, el("small", el("b", statuses[one.status]), ` · ${facts}`));
  const element = el(`details.case.${tone}`, summary);
  const fill = () => element.childElementCount === 1 && element.append(caseBody(one));
  element.addEventListener("toggle", fill);
  if ((element.open = open)) fill();
  return element;
}

function caseBody(one) {
  const rows = one.timeline ?? [];
  const placed = new Set(rows.flatMap((row) => row.findings ?? []));
  const loose = one.findings.filter((_, position) => !placed.has(position));
  const said = [{ kind: "user", text: one.prompt }, { kind: "assistant", text: one.answer }].filter((row) => row.text);
  const explained = one.findings.some((found) => found.severity === "error") && one.status !== "xfailed";
  const link = Object.assign(el("a", "Link to this case"), { href: `#${new URLSearchParams({ case: one.id })}` });
  const talk = rows.length > 0 && timeline(rows, one.findings);
  return el(
    "div.body",
    said.length > 0 && timeline(said, []),
    !one.message && one.summary && el("p.quiet", one.summary),
    folded("What to do", one.advice, true),
    loose.slice(0, MOST_FINDINGS).map(findingElement),
    loose.length > MOST_FINDINGS && el("p.quiet", `and ${count(loose.length - MOST_FINDINGS, "more finding")}`),
    !explained && folded("Message", one.message, true),
    rows.length > LONG_TIMELINE && placed.size > 0 && jumps(talk),
    talk,
    explained && folded("Full message", one.message),
    one.tags && el("p.head", one.tags.map((tag) => el("span.tag", tag))),
    link,
  );
}

/** In a long conversation a finding may be screens away. */
function jumps(talk) {
  const buttons = [...talk.querySelectorAll(".finding")].slice(0, LONG_TIMELINE).map((found) => {
    const button = el(`button.${found.classList[1]}`, found.querySelector("strong").textContent);
    button.addEventListener("click", () => found.scrollIntoView({ block: "center" }));
    return button;
  });
  return el("p.head.jumps", el("small", "Go to"), buttons);
}

function findingElement(found) {
  const [tone, sign, grade] = found.was_expected ? ["neutral", "~", "known, so not counted"]
    : found.severity === "error" ? ["bad", "✕", "error"] : ["warn", "!", "warning"];
  return el(
    `div.finding.${tone}`,
    el("div.head", el("strong", `${sign} ${found.rule}`), el("small", joined(grade, found.cause)), el("small.end", found.place)),
    el("p", found.message),
    (found.expected != null || found.actual != null) && diff(found.expected, found.actual),
    found.hint && !found.was_expected && el("p.quiet", `Hint: ${found.hint}`),
    folded("Regression test", found.regression_test),
  );
}

/** A call goes under the row before it: its batch's message, or a gap. */
function timeline(rows, findings) {
  const list = el("ol.timeline");
  const ends = rows.flatMap((row) => row.runs ?? []).map((run) => run.after + (run.seconds ?? 0));
  const longest = Math.max(...ends, 1e-6);
  for (const row of rows) {
    const own = (row.findings ?? []).map((position) => findings[position]).filter(Boolean).map(findingElement);
    if (row.kind === "call" && list.lastChild) list.lastChild.lastChild.append(step(row, own, longest));
    else list.append(rowElement(row, own));
  }
  return list;
}

function rowElement(row, findings) {
  const tone = { tool: ".warn", failure: ".bad" }[row.kind] ?? "";
  const facts = joined(row.http_status && `HTTP ${row.http_status}`, row.id && `for ${row.id}`, row.place, duration(row.seconds));
  const head = el("div.head", row.text && el("p.said", row.text), el("small", remark(row)), el("small.end", facts));
  return el(`li.row.${row.kind}${tone}`, el("span.who", SPEAKERS[row.kind]), el("div.what", head, findings));
}

function remark(row) {
  if (row.kind === "gap") return `… ${count(row.rows, "row")} left out …`;
  if (row.kind === "conversation") {
    return joined(`Conversation ${row.number}`, row.shared && `forks after ${count(row.shared, "message")} shown above`);
  }
  if (row.calls) return row.calls > 1 ? `${row.calls} calls in parallel` : "1 call";
  return row.text ? "" : "(no text)";
}

function step(call, findings, longest) {
  const asked = el("div.head", el("strong", call.tool), el("small.end", call.id || "(empty id)"));
  const unlisted = call.ran - call.runs?.length;
  return el(
    "div.step",
    el("div.call", asked, el("pre", laidOut(call.arguments))),
    receiptElement(call),
    call.runs && el(
      "div.runs",
      call.runs.map((run) => runElement(run, longest)),
      unlisted > 0 && el("small", `and ${count(unlisted, "more run")}`),
    ),
    findings,
  );
}

function receiptElement({ id, receipt }) {
  if (!receipt) return el("div.receipt", el("small", "No result was sent"));
  const status = el(`strong.toned.${TONES[receipt.status] ?? "neutral"}`, `→ ${receipt.status ?? "result"}`);
  const facts = joined(receipt.id !== id && `sent as ${receipt.id || "(empty id)"}`, receipt.place, duration(receipt.seconds));
  return el("div.receipt", el("div.head", status, el("small.end", facts)), el("pre", laidOut(receipt.text)));
}

function runElement(run, longest) {
  const bar = el("i");
  bar.style.marginLeft = `${(99 * run.after) / longest}%`;
  bar.style.width = `${(99 * (run.seconds ?? longest - run.after)) / longest}%`;
  const words = el("small", el("b.toned", `Tool ${run.outcome === "timeout" ? "timed out" : run.outcome}`), " ", joined(run.error, duration(run.seconds)));
  return el(`div.run.${TONES[run.outcome] ?? "warn"}`, words, el("div.track", bar));
}
