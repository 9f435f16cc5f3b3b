// The card of one sentence: its systems side by side, a phrase's candidates, and a correction form.

function createProbabilityCell(probability) {
  if (probability === undefined) return element("td", { className: "muted" }, "–");
  const text = probability < 0.0005 ? "<0.001" : probability.toFixed(3);
  return element("td", { className: "bar", style: `--fraction: ${100 * probability}%` }, text);
}

// Tokens carry marks for irregular spacing, which few fonts have.
const hideMarks = (tokens) => tokens.replace(/[￭▁]/g, "");
const getSourcePhrase = (output, { start, end }) => hideMarks(output.source.slice(start, end).join(" "));

function createCandidateTable(phrase, span, selectedTarget) {
  const heading = [`“${phrase}”`, "context-free", "in context"].map((text) => element("th", {}, text));
  const rows = span.candidates.map((candidate) =>
    element(
      "tr",
      { className: candidate.target === selectedTarget ? "used" : "" },
      element("td", { dir: "auto" }, hideMarks(candidate.target)),
      createProbabilityCell(candidate.context_free),
      createProbabilityCell(candidate.in_context),
    ),
  );
  return element(
    "table",
    { className: "candidates" },
    element("thead", {}, element("tr", {}, heading)),
    element("tbody", {}, rows),
  );
}

// The candidates of a segment, followed by those of each ambiguous word inside it.
function createSegmentDetails({ label, output }, segment) {
  const getLength = ({ start, end }) => end - start;
  const spans = (output.spans ?? []).filter(({ start, end }) => segment.start <= start && end <= segment.end);
  spans.sort((left, right) => getLength(right) - getLength(left));
  const tables = spans.map((span) =>
    createCandidateTable(getSourcePhrase(output, span), span, getLength(span) === getLength(segment) && segment.target),
  );
  const isInTable = spans.length > 0 && getLength(spans[0]) === getLength(segment);
  return [
    element("span", { className: "label" }, `${label}: candidates`, !isInTable && " · this phrase is not from the phrase table"),
    element("div", { className: "systems" }, tables),
  ];
}

function createCorrectionForm(translation, submitCorrection) {
  const input = element("input", { className: "button", dir: "auto", required: true, value: translation });
  const form = element(
    "form",
    { className: "controls correction" },
    element("label", {}, "Correction", input),
    element("button", { className: "button" }, "Learn"),
    element("span", { className: "good", role: "status" }),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    submitCorrection(input.value);
  };
  return form;
}

// `submitCorrection` is false if the server does not learn.
function createSentenceCard(line, systems, submitCorrection) {
  const details = element("div", { className: "details", ariaLive: "polite" });
  const chips = [];

  function createChip(system, segment) {
    const phrase = getSourcePhrase(system.output, segment);
    const chip = element("button", { className: "chip", ariaPressed: "false" }, element("small", {}, phrase), hideMarks(segment.target));
    chip.onclick = () => {
      for (const other of chips) other.ariaPressed = other.classList.toggle("selected", other === chip);
      details.replaceChildren(...createSegmentDetails(system, segment));
    };
    chips.push(chip);
    return chip;
  }

  const columns = systems.map((system) =>
    element(
      "div",
      { className: "system" },
      element("span", { className: "label" }, system.label, !system.isTuned && " · not tuned"),
      element("p", { dir: "auto" }, system.output.translation),
      element("div", { className: "chips" }, (system.output.segments ?? []).map((segment) => createChip(system, segment))),
    ),
  );
  return element(
    "section",
    { className: "card sentence" },
    element("h3", { dir: "auto" }, line),
    element("div", { className: "systems" }, columns),
    details,
    submitCorrection && createCorrectionForm(systems.at(-1).output.translation, submitCorrection),
  );
}
