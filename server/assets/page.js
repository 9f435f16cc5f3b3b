// Translates the text as it is typed.

// The server's limit for `/compare`.
const MAX_COMPARED_LINE_COUNT = 10;

const [pairSelect, keyInput, sourceInput, translationOutput, errorOutput, sentenceList] =
  ["pair", "key", "source", "translation", "error", "sentences"].map((id) => document.getElementById(id));
let settings;
let pendingRefresh = new AbortController();
let debounceTimer;

async function fetchJson(path, options) {
  const response = await fetch(path, options);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

function postJson(path, parameters, signal) {
  const body = JSON.stringify({ ...parameters, api_key: keyInput.value });
  return fetchJson(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

function showError(error) {
  if (error.name !== "AbortError") errorOutput.textContent = error.message;
}

async function learnCorrection(parameters, cardIndex) {
  await postJson("suggest", parameters);
  await refreshTranslation();
  const form = sentenceList.children[cardIndex]?.querySelector("form");
  if (!form) return;
  form.querySelector("input").focus();
  form.querySelector("[role=status]").textContent = "Learned";
}

async function refreshTranslation() {
  pendingRefresh.abort();
  pendingRefresh = new AbortController();
  const [source, target] = pairSelect.value.split(" ");
  const text = sourceInput.value;
  const lines = text.split("\n").filter((line) => line.trim());
  const comparedLines = lines.slice(0, MAX_COMPARED_LINE_COUNT);
  let [result, comparisons, errorMessage] = [{ translatedText: "" }, [], ""];
  if (lines.length) {
    const send = (path, q) => postJson(path, { q, source, target }, pendingRefresh.signal);
    try {
      [result, comparisons] = await Promise.all([send("translate", text), send("compare", comparedLines)]);
    } catch (error) {
      if (error.name === "AbortError") return;
      errorMessage = error.message;
    }
  }
  errorOutput.textContent = errorMessage;
  [sourceInput.lang, translationOutput.lang] = [source, target];
  translationOutput.textContent = result.translatedText;
  const cards = comparisons.map((systems, index) => {
    const submitCorrection = (s) => learnCorrection({ q: lines[index], s, source, target }, index).catch(showError);
    return createSentenceCard(lines[index], systems, settings.suggestions && submitCorrection);
  });
  const notes = [
    lines.length > cards.length && `Phrases are shown for the first ${MAX_COMPARED_LINE_COUNT} lines.`,
    !settings.suggestions && "To correct translations here, start the server with --learn.",
  ];
  sentenceList.replaceChildren(...cards);
  if (cards.length) sentenceList.append(element("p", { className: "note" }, notes.filter(Boolean).join(" ")));
}

async function initializePage() {
  let languages;
  [settings, languages] = await Promise.all([fetchJson("frontend/settings"), fetchJson("languages")]);
  const names = new Map(languages.map(({ code, name }) => [code, name]));
  for (const { code, name, targets } of languages) {
    pairSelect.append(...targets.map((target) => new Option(`${name} → ${names.get(target)}`, `${code} ${target}`)));
  }
  pairSelect.value = `${settings.language.source.code} ${settings.language.target.code}`;
  document.getElementById("key-label").hidden = !settings.keyRequired;
  pairSelect.onchange = refreshTranslation;
  sourceInput.oninput = keyInput.oninput = () => {
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(refreshTranslation, settings.frontendTimeout);
  };
  await refreshTranslation();
}

initializePage().catch(showError);
