// The answers of two runs to one case, side by side.

const MODEL_ACTIONS = ".step, .assistant > .what > :is(.prose, .long)";

/** A message that one of the `findings` gives too is not repeated. */
function sidesElement(sides, findings = []) {
  const [base, latest] = sides.map((side) => side.answers[0]);
  const calls = markedDifferences(base.calls ?? "", latest.calls ?? "");
  const isRepeated = ({ message }) => findings.some((found) => found.message === message);
  const brief = (answer) => (isRepeated(answer) ? { ...answer, message: null } : answer);
  return el("div.sides", sides.map(({ label, answers }, side) => sideElement(label, answers.map(brief), calls[side])));
}

/** Two recordings, with a frame around each call or answer that only one of them has. */
function recordingsElement(sides) {
  const element = sidesElement(sides);
  const actions = [...element.children].map((side) => [...side.querySelectorAll(MODEL_ACTIONS)]);
  const partsOf = (action) => (action.matches(".step") ? action.querySelectorAll(".call :is(strong, pre)") : [action]);
  const gist = (action) => [...partsOf(action)].map((part) => part.textContent).join();
  actions.forEach((own, side) => {
    const others = new Set(actions[1 - side].map(gist));
    for (const action of own) action.classList.toggle("differs", !others.has(gist(action)));
  });
  return element;
}

/** `firstCalls` are those of its first answer, with what differs from the other side marked. */
function sideElement(label, answers, firstCalls) {
  const trials = answers.reduce((sum, answer) => sum + answer.times, 0);
  const shown = answers.map((answer, position) => answerElement(answer, trials, position ? answer.calls : firstCalls));
  return el("div.side", el("h4", label), shown);
}

/** An answer that was not graded is a recording, and has only its conversation. */
function answerElement(answer, trials, calls) {
  if (answer.passed == null) return answer.timeline && timeline(answer.timeline);
  const verdict = el("strong.toned", answer.passed ? "✓ passed" : `✕ ${answer.reason ?? "failed"}`);
  return el(
    `div.answer.${answer.passed ? "good" : "bad"}`,
    el("div.head", verdict, trials > 1 && el("small.end", `${digits(answer.times)} of ${count(trials, "trial")}`)),
    fields({ Called: answer.calls ? folded(el("pre", calls)) : el("p.quiet", "no tool"), Said: prose(answer.text) }),
    answer.message && el("div.quiet", prose(answer.message)),
    collapsible("Conversation", answer.timeline && timeline(answer.timeline)),
  );
}

/** Each label beside its content. Those with none are left out. */
function fields(contents) {
  const filled = Object.entries(contents).filter(([, content]) => content);
  return filled.length > 0 && el("dl.fields", filled.map(([label, content]) => [el("dt", label), el("dd", content)]));
}
