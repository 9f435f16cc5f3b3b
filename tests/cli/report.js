// Operates the controls of the comparison report, and returns the resulting page contents.
const getTexts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const getLineLabels = () => getTexts(".gain small");
function setControl(name, property, value) {
  const control = document.querySelector(`[name=${name}]`);
  control[property] = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

const actual = {
  status: getTexts("#status")[0],
  byGain: getLineLabels(),
  removed: getTexts("del"),
  added: getTexts("ins"),
};

const phrases = document.querySelector(".phrases");
phrases.open = true;
await new Promise((resolve) => phrases.addEventListener("toggle", resolve));
actual.segments = getTexts(".segments small");
actual.candidates = getTexts(".candidates td");
document.querySelector(".word").click();
actual.spans = getTexts(".spans .chip");
document.querySelector(".spans .chip:last-child").click();
actual.unusedSpan = getTexts(".candidates td");
actual.fitsWindow = document.documentElement.scrollWidth <= innerWidth;

setControl("order", "value", "loss");
actual.byLoss = getLineLabels();
setControl("differing", "checked", false);
actual.renderedCount = getLineLabels().length;
document.getElementById("more").click();
actual.rendersMore = getLineLabels().length > actual.renderedCount;
setControl("search", "value", "<SCRIPT>");
actual.searchResults = getTexts(".sentence p");
actual.names = getTexts(".scores tbody th");
actual.title = document.title;
return actual;
