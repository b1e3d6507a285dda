// Draws the charts, and makes charts and tables follow their control. Every figure arrives ready-written.

const config = JSON.parse(document.getElementById("chart-style").textContent);
const charts = await Promise.all([...document.querySelectorAll(".chart")].map(draw));

async function draw(element) {
  const spec = JSON.parse(element.nextElementSibling.textContent);
  const fitted = { width: element.clientWidth, autosize: { type: "fit-x", contains: "padding" }, padding: 2 };
  const options = { mode: "vega-lite", renderer: "svg", actions: false, defaultStyle: false };
  const { view } = await vegaEmbed(element, { ...spec, ...fitted, config }, options);
  return { element, view, width: fitted.width, follows: "params" in spec };
}

function connect(form) {
  const control = form.querySelector("input, select");
  const scope = form.closest("[data-scope]");
  const views = charts.filter((chart) => chart.follows && scope.contains(chart.element));
  const cells = [...scope.querySelectorAll("[data-steps]")];
  const start = Number(control.value);

  function show(position) {
    for (const cell of cells) cell.textContent = JSON.parse(cell.dataset.steps)[position];
    for (const { view } of views) view.signal("position", position).runAsync();
    form.classList.toggle("moved", position !== start);
  }

  form.addEventListener("input", () => show(Number(control.value)));
  form.addEventListener("reset", () => show(start));
}

document.querySelectorAll("form.control").forEach(connect);
document.body.dataset.drawn = "";

addEventListener("resize", () => {
  for (const chart of charts) {
    if (chart.element.clientWidth === chart.width || matchMedia("print").matches) continue;
    chart.width = chart.element.clientWidth;
    chart.view.width(chart.width).runAsync();
  }
});

// Paper has no slider and nothing to unfold: it gets the chosen rule, and the folded tables as an appendix.
addEventListener("beforeprint", () => {
  for (const form of document.forms) form.reset();
  const entries = [...document.querySelectorAll("details")].flatMap((details) => {
    const heading = Object.assign(document.createElement("h3"), { textContent: details.dataset.title });
    return [heading, details.lastElementChild.cloneNode(true)];
  });
  document.querySelector("#appendix div").replaceChildren(...entries);
});
