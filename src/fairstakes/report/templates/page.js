// The page arrives fully written. This only shows and hides its parts.

const folds = [...document.querySelectorAll("details")];
const slider = document.getElementById("position");

function showRule(position) {
  for (const part of document.querySelectorAll("[data-rule]")) part.hidden = part.dataset.rule !== position;
}

slider?.addEventListener("input", () => showRule(slider.value));
slider?.form.addEventListener("reset", () => showRule(slider.defaultValue));

document.getElementById("unfold").addEventListener("click", () => {
  for (const fold of folds) fold.open = true;
});

// Paper cannot be unfolded, so it gets every section.
let closed = [];
addEventListener("beforeprint", () => {
  closed = folds.filter((fold) => !fold.open);
  for (const fold of closed) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of closed) fold.open = false;
});
