// The panel of a sentence card that shows segmentations and the candidates of the selected span.

let candidateTable;

function decodeSpan([start, end, count, ...encoded]) {
  candidateTable ??= pageData("candidates");
  const candidates = [];
  for (let index = 0; index < encoded.length; index += 2) {
    const [target, contextFree] = candidateTable[encoded[index]];
    candidates.push({ target, contextFree, inContext: encoded[index + 1] });
  }
  return { start, end, count, candidates };
}

// `value` is in thousandths; a negative value means that there is no probability.
function createProbabilityCell(value) {
  if (value < 0) return element("td", { className: "muted" }, "–");
  const text = value ? (value / 1000).toFixed(3) : "<0.001";
  return element("td", { className: "bar", style: `--fraction: ${value / 10}%` }, text);
}

function createCandidateTable(system, selected) {
  const isSelected = (start, end) => start === selected.start && end === selected.end;
  const span = system.spans.find(({ start, end }) => isSelected(start, end));
  if (!span || getSourcePhrase(system, span) !== selected.phrase) {
    return element("p", { className: "note" }, `${system.name} lists no candidates for this span.`);
  }
  const usedTarget = system.segments.find(([start, end]) => isSelected(start, end))?.[2];
  const heading = [system.name, "context-free", "in context"].map((text) => element("th", {}, text));
  const rows = span.candidates.map(({ target, contextFree, inContext }) =>
    element(
      "tr",
      { className: target === usedTarget ? "used" : "" },
      element("td", { dir: "auto" }, target),
      createProbabilityCell(contextFree),
      createProbabilityCell(inContext),
    ),
  );
  const omittedCount = span.count - rows.length;
  return element(
    "div",
    {},
    element(
      "table",
      { className: "candidates" },
      element("thead", {}, element("tr", {}, heading)),
      element("tbody", {}, rows),
    ),
    omittedCount > 0 && element("small", {}, `and ${omittedCount} less likely`),
  );
}

const getSourcePhrase = (system, { start, end }) => system.source.slice(start, end).join(" ");

// Fills `panel` for `displayedSystems`, each given as its index and name.
function showPhrases(panel, data, displayedSystems) {
  const systems = displayedSystems
    .map(({ systemIndex, name }) => ({ ...data.systems[systemIndex], name }))
    .filter((system) => system.segments.length)
    .map((system) => ({ ...system, spans: system.spans.map((index) => decodeSpan(data.spans[index])) }));
  if (!systems.length) {
    return panel.append(element("p", { className: "note" }, "These systems gave plain text only."));
  }
  const isShared = (segment) =>
    systems.every((system) => system.segments.some((other) => `${other}` === `${segment}`));
  const primarySystem = systems.at(-1);
  const spanPanel = element("div");
  const chips = [];

  function createChip(system, span, className, ...content) {
    const button = element("button", { className: `chip ${className}` }, content);
    button.onclick = () => selectSpan(system, span);
    chips.push([button, span]);
    return button;
  }

  function selectSpan(system, { start, end }) {
    const selected = { start, end, phrase: getSourcePhrase(system, { start, end }) };
    chips.length = staticChipCount;
    const overlapping = system.spans.filter((span) => span.start < end && span.end > start);
    spanPanel.replaceChildren(
      element(
        "div",
        { className: "chips spans" },
        overlapping.length > 0 && element("span", { className: "label" }, "Spans here"),
        overlapping.map((span) => createChip(system, span, "", getSourcePhrase(system, span))),
      ),
      element(
        "div",
        { className: "pair" },
        systems.map((displayed) => createCandidateTable(displayed, selected)),
      ),
    );
    for (const [button, span] of chips) {
      button.classList.toggle("selected", span.start === start && span.end === end);
    }
  }

  const createSegmentation = (system) =>
    element(
      "div",
      { className: "chips segments" },
      element("span", { className: "label" }, system.name),
      system.segments.map((segment) => {
        const [start, end, target] = segment;
        const source = element("small", {}, getSourcePhrase(system, { start, end }));
        return createChip(system, { start, end }, isShared(segment) ? "" : "unique", source, target);
      }),
    );
  const words = primarySystem.source.map((word, index) =>
    createChip(primarySystem, { start: index, end: index + 1 }, "word", word),
  );
  panel.append(
    element("div", { className: "pair" }, systems.map(createSegmentation)),
    element("div", { className: "chips" }, element("span", { className: "label" }, "Pick a word"), words),
    spanPanel,
  );
  const staticChipCount = chips.length;

  // Initially select the segment whose probability context raised most, preferring segments that
  // differ between the systems.
  const getProbabilityGain = ([start, end, target]) => {
    const span = primarySystem.spans.find((span) => span.start === start && span.end === end);
    const candidate = span?.candidates.find((candidate) => candidate.target === target);
    return candidate?.inContext >= 0 ? candidate.inContext - candidate.contextFree : 0;
  };
  const getPriority = (segment) => (isShared(segment) ? 0 : 2000) + getProbabilityGain(segment);
  const [start, end] = primarySystem.segments.reduce((best, segment) =>
    getPriority(segment) > getPriority(best) ? segment : best,
  );
  selectSpan(primarySystem, { start, end });
}
