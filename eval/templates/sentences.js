// The sentence list: filtered and sorted in full, and rendered in batches.

const CARD_BATCH_SIZE = 40;
const MAX_DIFF_CELLS = 4e6;
const TOKEN = /\s*(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[[\p{L}\p{M}\p{N}]--\p{sc=Han}]+|\S)/gv;

const { metrics, sets } = pageData("comparison");
const form = document.getElementById("controls");
const controls = form.elements;
const list = document.getElementById("sentences");
const moreButton = document.getElementById("more");
let view;

// For two token lists, flags the tokens outside a longest common subsequence.
function diffTokens(left, right) {
  const changed = [left.map(() => true), right.map(() => true)];
  const width = right.length + 1;
  if (left.length * width > MAX_DIFF_CELLS) {
    return [
      [left, new Set(right)],
      [right, new Set(left)],
    ].map(([tokens, other]) => tokens.map((token) => !other.has(token)));
  }
  const lcsLengths = new Uint16Array((left.length + 1) * width);
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1, index = i * width + j; j >= 0; j--, index--) {
      lcsLengths[index] =
        left[i] === right[j]
          ? lcsLengths[index + width + 1] + 1
          : Math.max(lcsLengths[index + width], lcsLengths[index + 1]);
    }
  }
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    if (left[i] === right[j]) changed[0][i++] = changed[1][j++] = false;
    else if (lcsLengths[(i + 1) * width + j] >= lcsLengths[i * width + j + 1]) i++;
    else j++;
  }
  return changed;
}

// Returns the tokens as nodes, with each run of changed tokens wrapped in a `tag` element.
function markChanges(tokens, changed, tag) {
  const nodes = [];
  for (let start = 0, end = 0; start < tokens.length; start = end) {
    while (changed[end] === changed[start]) end++;
    const text = tokens.slice(start, end).join("");
    if (changed[start]) nodes.push(text.match(/^\s*/)[0], element(tag, {}, text.trimStart()));
    else nodes.push(text);
  }
  return nodes;
}

const formatSigned = (value, decimals) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(decimals);
const createLabel = (text) => element("span", { className: "label" }, text);
const createParagraph = (...content) => element("p", { dir: "auto" }, ...content);

function createCard(index) {
  const { set, pair, metric, getScoreDelta } = view;
  const tokens = pair.map((system) => system.lines[index].match(TOKEN) ?? []);
  const changed = diffTokens(...tokens.map((side) => side.map((token) => token.trimStart())));
  const gain = metric ? metric.sign * getScoreDelta(index) : 0;
  const [reference, ...others] = set.references[index];
  const context = element(
    "div",
    { className: "context" },
    element(
      "div",
      { className: `gain ${gain > 0 ? "good" : gain < 0 ? "bad" : "muted"}` },
      gain !== 0 && `${formatSigned(getScoreDelta(index), 1)} ${metric.label}`,
      element("small", {}, `line ${index + 1}`),
    ),
    set.source.length > 0 && [createLabel("Source"), createParagraph(set.source[index])],
    createLabel("Reference"),
    createParagraph(reference),
    others.length > 0 &&
      element(
        "details",
        {},
        element("summary", {}, `${others.length} more`),
        others.map((text) => createParagraph(text)),
      ),
  );
  const outputs = pair.map((system, side) =>
    element(
      "div",
      {},
      createLabel(system.name),
      createParagraph(markChanges(tokens[side], changed[side], side ? "ins" : "del")),
    ),
  );
  const id = `phrases-${sets.indexOf(set)}-${index}`;
  const phrases =
    document.getElementById(id) &&
    element("details", { className: "phrases" }, element("summary", {}, "Phrases and candidates"));
  const displayedSystems = pair.map((system) => ({
    systemIndex: set.systems.indexOf(system),
    name: system.name,
  }));
  phrases?.addEventListener("toggle", () => showPhrases(phrases, pageData(id), displayedSystems), {
    once: true,
  });
  const sides = element("div", { className: "pair" }, outputs);
  return element("article", { className: "card sentence" }, context, sides, phrases);
}

function showMore() {
  list.append(
    ...view.matches.slice(list.children.length, list.children.length + CARD_BATCH_SIZE).map(createCard),
  );
  moreButton.hidden = list.children.length === view.matches.length;
}

function formatStatus(differing) {
  const { set, pair, metric, getScoreDelta, matches } = view;
  const [left, right] = pair;
  const total = set.references.length;
  const parts = [
    `${differing.length} of ${total} differ (${((100 * differing.length) / total).toFixed(1)}%)`,
  ];
  if (metric) {
    const column = metrics.indexOf(metric);
    const count = (sign) => differing.filter((index) => sign * metric.sign * getScoreDelta(index) > 0).length;
    const overall = formatSigned(right.scores[column] - left.scores[column], metric.decimals);
    const pValue = Math.max(right.p_values[column][set.systems.indexOf(left)], 0.001).toFixed(3);
    parts.push(`${right.name} gains on ${count(1)} and loses on ${count(-1)}`);
    parts.push(`${overall} ${metric.label} overall, p ${pValue}`);
  }
  for (const { name, run } of new Set(pair)) {
    if (run[1] > 1) parts.push(`${name}: median run, ${run[0]} of ${run[1]}`);
  }
  return [`${matches.length} listed`, ...parts].join(" · ");
}

const normalizeForSearch = (text) => text.normalize().toLowerCase();
const normalizeWhitespace = (text) => text.trim().replace(/\s+/g, " ");

function updateView() {
  const set = sets[controls.set.selectedIndex];
  const pair = [controls.left, controls.right].map((select) => set.systems[select.selectedIndex]);
  const metric = metrics[controls.metric.selectedIndex];
  const [before, after] = pair.map((system) => system.sentence_scores[controls.metric.selectedIndex]);
  const getScoreDelta = (index) => (after[index] - before[index]) / 1000;

  const allIndices = [...set.references.keys()];
  const differing = allIndices.filter(
    (index) => normalizeWhitespace(pair[0].lines[index]) !== normalizeWhitespace(pair[1].lines[index]),
  );
  const query = normalizeForSearch(controls.search.value.trim());
  const getTexts = (index) => [
    set.source[index] ?? "",
    ...set.references[index],
    ...pair.map((system) => system.lines[index]),
  ];
  const matches = (controls.differing.checked ? differing : allIndices).filter(
    (index) => !query || getTexts(index).some((text) => normalizeForSearch(text).includes(query)),
  );
  const direction = { gain: -1, loss: 1 }[controls.order.value];
  if (direction && metric)
    matches.sort((first, second) => direction * metric.sign * (getScoreDelta(first) - getScoreDelta(second)));

  view = { set, pair, metric, getScoreDelta, matches };
  document.getElementById("status").textContent = formatStatus(differing);
  list.replaceChildren();
  showMore();
}

function setOptions(select, names, selected) {
  select.replaceChildren(...names.map((name) => new Option(name)));
  select.selectedIndex = selected;
}

function updateSystemOptions() {
  const names = sets[controls.set.selectedIndex].systems.map((system) => system.name);
  const getSelectedIndex = (select, defaultIndex) =>
    names.includes(select.value) ? names.indexOf(select.value) : defaultIndex;
  setOptions(controls.left, names, getSelectedIndex(controls.left, 0));
  setOptions(controls.right, names, getSelectedIndex(controls.right, names.length - 1));
}

setOptions(
  controls.set,
  sets.map((set) => set.name),
  0,
);
setOptions(
  controls.metric,
  metrics.map((metric) => metric.label),
  0,
);
controls.set.parentElement.hidden = sets.length === 1;
controls.differing.checked = sets[0].systems.length > 1;
updateSystemOptions();
updateView();

form.onsubmit = (event) => event.preventDefault();
form.oninput = (event) => {
  if (event.target === controls.set) updateSystemOptions();
  updateView();
};
moreButton.onclick = showMore;
new IntersectionObserver(([button]) => button.isIntersecting && showMore(), { rootMargin: "600px" }).observe(
  moreButton,
);
