// The timeline of a case: its messages, and each call beside its result and its runs.

const ROLE_LABELS = { system: "System", user: "User", assistant: "Model", tool: "Stray result", failure: "Provider" };
const TONES = { success: "good", returned: "good", failed: "bad", raised: "bad", timeout: "bad", canceled: "warn" };

/** A call goes under the row before it: its batch's message, or a gap. */
function timeline(steps, findings = []) {
  const list = el("ol.timeline");
  const ends = steps.flatMap((row) => row.runs ?? []).map((run) => run.after + (run.seconds ?? 0));
  const longest = ends.reduce((one, other) => Math.max(one, other), 1e-6);
  for (const row of steps) {
    const own = (row.findings ?? []).map((position) => findings[position]).filter(Boolean).map(findingElement);
    const previousRow = list.lastChild;
    if (row.kind === "call" && previousRow) previousRow.lastChild.append(callElement(row, own, longest));
    else list.append(messageElement(row, own));
  }
  return list;
}

function messageElement(row, findings) {
  const tone = { tool: ".warn", failure: ".bad" }[row.kind] ?? "";
  const status = row.http_status && `HTTP ${row.http_status}`;
  const facts = dotSeparated(status, row.id && `for ${row.id}`, row.place, duration(row.seconds));
  const note = messageNote(row);
  const what = el("div.what", (tone ? resultBlock : prose)(row.text), note && el("small", note), findings);
  return el(`li.row.${row.kind}${tone}`, el("span.who", ROLE_LABELS[row.kind]), el("small.where", facts), what);
}

function messageNote(row) {
  if (row.kind === "gap") return `Messages and calls left out here, to keep the report small: ${digits(row.rows)}`;
  if (row.kind === "conversation") {
    return dotSeparated(`Conversation ${row.number}`, row.shared && `forks after ${count(row.shared, "message")} shown above`);
  }
  if (row.calls > 1) return `${row.calls} calls in parallel`;
  return row.text || row.calls ? "" : "(no text)";
}

function callElement(call, findings, longest) {
  const asked = el("div.head", el("strong", call.tool), el("small.end", call.id || "(empty id)"));
  const unlisted = call.ran - call.runs?.length;
  return el(
    "div.step",
    el("div.call", asked, argumentsBlock(call.arguments)),
    receiptElement(call),
    call.runs && el(
      "div.runs",
      call.runs.map((run) => runElement(run, longest)),
      unlisted > 0 && el("small", `and ${count(unlisted, "more run")}, left out to keep the report small`),
    ),
    findings,
  );
}

function receiptElement({ id, receipt }) {
  if (!receipt) return el("div.receipt", el("small", "No result was sent"));
  const status = el(`strong.toned.${TONES[receipt.status] ?? "neutral"}`, `→ ${receipt.status ?? "result"}`);
  const otherId = receipt.id !== id && `sent as ${receipt.id || "(empty id)"}`;
  const facts = dotSeparated(otherId, receipt.place, duration(receipt.seconds));
  return el("div.receipt", el("div.head", status, el("small.end", facts)), resultBlock(receipt.text) || el("small", "(empty)"));
}

function runElement(run, longest) {
  const bar = el("i");
  bar.style.marginLeft = `${(99 * run.after) / longest}%`;
  bar.style.width = `${(99 * (run.seconds ?? longest - run.after)) / longest}%`;
  const outcome = el("b.toned", `Tool ${run.outcome === "timeout" ? "timed out" : run.outcome}`);
  const words = el("small", outcome, " ", dotSeparated(run.error, duration(run.seconds)));
  return el(`div.run.${TONES[run.outcome] ?? "warn"}`, words, el("div.track", bar));
}
