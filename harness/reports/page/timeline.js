// The timeline of a case: its messages, and each call beside its result and its runs.

const ROLE_LABELS = { system: "System", user: "User", assistant: "Model", tool: "Stray result", failure: "Provider" };
const TONES = { success: "good", returned: "good", failed: "bad", raised: "bad", timeout: "bad", canceled: "warn" };

/** A call goes under the row before it: its batch's message, or a gap. */
function timeline(rows, findings) {
  const list = el("ol.timeline");
  const ends = rows.flatMap((row) => row.runs ?? []).map((run) => run.after + (run.seconds ?? 0));
  const longest = Math.max(...ends, 1e-6);
  for (const row of rows) {
    const own = (row.findings ?? []).map((position) => findings[position]).filter(Boolean).map(findingElement);
    const previousRow = list.lastChild;
    if (row.kind === "call" && previousRow) previousRow.lastChild.append(callElement(row, own, longest));
    else list.append(rowElement(row, own));
  }
  return list;
}

function rowElement(row, findings) {
  const tone = { tool: ".warn", failure: ".bad" }[row.kind] ?? "";
  const facts = dotSeparated(row.http_status && `HTTP ${row.http_status}`, row.id && `for ${row.id}`, row.place, duration(row.seconds));
  const head = el("div.head", row.text && el("p.said", row.text), el("small", rowNote(row)), el("small.end", facts));
  return el(`li.row.${row.kind}${tone}`, el("span.who", ROLE_LABELS[row.kind]), el("div.what", head, findings));
}

function rowNote(row) {
  if (row.kind === "gap") return `… ${count(row.rows, "row")} left out …`;
  if (row.kind === "conversation") {
    return dotSeparated(`Conversation ${row.number}`, row.shared && `forks after ${count(row.shared, "message")} shown above`);
  }
  if (row.calls) return row.calls > 1 ? `${row.calls} calls in parallel` : "1 call";
  return row.text ? "" : "(no text)";
}

function callElement(call, findings, longest) {
  const asked = el("div.head", el("strong", call.tool), el("small.end", call.id || "(empty id)"));
  const unlisted = call.ran - call.runs?.length;
  return el(
    "div.step",
    el("div.call", asked, el("pre", formatJson(call.arguments))),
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
  const facts = dotSeparated(receipt.id !== id && `sent as ${receipt.id || "(empty id)"}`, receipt.place, duration(receipt.seconds));
  return el("div.receipt", el("div.head", status, el("small.end", facts)), el("pre", formatJson(receipt.text)));
}

function runElement(run, longest) {
  const bar = el("i");
  bar.style.marginLeft = `${(99 * run.after) / longest}%`;
  bar.style.width = `${(99 * (run.seconds ?? longest - run.after)) / longest}%`;
  const words = el("small", el("b.toned", `Tool ${run.outcome === "timeout" ? "timed out" : run.outcome}`), " ", dotSeparated(run.error, duration(run.seconds)));
  return el(`div.run.${TONES[run.outcome] ?? "warn"}`, words, el("div.track", bar));
}
