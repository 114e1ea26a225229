"use strict";

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const ZOOMED_SLOTS = 90;

function shareOfWidth(plot, event) {
  const box = plot.getBoundingClientRect();
  return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 0.999999);
}

// `view` is the stretch of slots that the plot shows.
function slotAt(view, share) {
  return view.first + Math.floor(share * view.count);
}

function offerZoom(plot, slots, view) {
  const labels = [...plot.parentElement.querySelectorAll(".labels span")];
  const hint = element("div", "Click to zoom in", "axis");
  plot.parentElement.append(hint);
  plot.style.cursor = "zoom-in";
  plot.addEventListener("click", (event) => {
    const zoomIn = view.count === slots.length;
    const centre = slotAt(view, shareOfWidth(plot, event));
    view.count = zoomIn ? ZOOMED_SLOTS : slots.length;
    view.first = Math.max(0, Math.min(centre - ZOOMED_SLOTS / 2, slots.length - view.count));
    plot.querySelector("svg").setAttribute("viewBox", `${view.first} 0 ${view.count} 100`);
    for (const label of labels) {
      label.textContent = slots[slotAt(view, parseFloat(label.style.left) / 100)][0];
    }
    plot.style.cursor = zoomIn ? "zoom-out" : "zoom-in";
    hint.textContent = zoomIn ? "Click to zoom out" : "Click to zoom in";
  });
}

function enlivenChart(plot) {
  const [[axis, ...names], ...slots] = plot.dataset.readings.split("\n").map((line) => line.split("\t"));
  const view = { first: 0, count: slots.length };
  const cursor = element("div", "", "cursor");
  const tip = element("div", "", "tip");
  const showReading = (event) => {
    const share = shareOfWidth(plot, event);
    const slot = slotAt(view, share);
    const [label, ...values] = slots[slot];
    tip.replaceChildren(
      element("b", axis ? `${axis}: ${label}` : label),
      ...names.flatMap((name, index) => [element("span", name), element("span", values[index])]),
    );
    plot.append(cursor, tip);
    cursor.style.left = `${(100 * (slot - view.first)) / view.count}%`;
    cursor.style.width = `${100 / view.count}%`;
    const beside = share * plot.offsetWidth + (share < 0.5 ? 16 : -16 - tip.offsetWidth);
    tip.style.left = `${Math.max(0, Math.min(beside, plot.offsetWidth - tip.offsetWidth))}px`;
  };
  if (slots.length > 2 * ZOOMED_SLOTS && !plot.querySelector(".rule")) {
    offerZoom(plot, slots, view);
  }
  plot.addEventListener("pointermove", showReading);
  plot.addEventListener("click", showReading);
  plot.addEventListener("pointerleave", () => {
    cursor.remove();
    tip.remove();
  });
}

function offerCopy(block) {
  const button = element("button", "Copy");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(block.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  block.append(button);
}

function sortAndFilter(project) {
  const models = [...project.querySelectorAll(".model")];
  const headings = [...project.querySelectorAll("[data-sort]")];
  const filters = [...document.querySelectorAll("[data-show]")];
  const search = document.querySelector("input[type=search]");
  const collator = new Intl.Collator("en", { numeric: true });

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const key = heading.dataset.sort;
      const down = heading.dataset.order ? heading.dataset.order === "up" : key === "findings";
      headings.forEach((other) => delete other.dataset.order);
      heading.dataset.order = down ? "down" : "up";
      models.sort((a, b) => collator.compare(a.dataset[key], b.dataset[key]) * (down ? -1 : 1));
      project.append(...models);
    });
  }

  const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
  const applyFilters = () => {
    const verdicts = filters.filter(isPressed).map((button) => button.dataset.show);
    const wanted = search.value.trim().toLowerCase();
    for (const model of models) {
      const named = model.querySelector("summary").textContent.toLowerCase().includes(wanted);
      model.hidden = !named || (verdicts.length > 0 && !verdicts.includes(model.dataset.verdict));
    }
  };
  search.addEventListener("input", applyFilters);
  for (const button of filters) {
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", !isPressed(button));
      applyFilters();
    });
  }
}

function openModel(link) {
  link.addEventListener("click", () => Object.assign(document.querySelector(link.hash), { open: true, hidden: false }));
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// The nearest that lies in that direction. A step aside counts more than a step ahead.
function neighbour(nodes, from, [right, down]) {
  const start = from.getBoundingClientRect();
  const distances = nodes.map((node) => {
    const box = node.getBoundingClientRect();
    const [x, y] = [box.left - start.left, box.top - start.top];
    const ahead = x * right + y * down;
    return ahead > 0 ? ahead + 3 * Math.abs(x * down + y * right) : Infinity;
  });
  const least = Math.min(...distances);
  return least === Infinity ? from : nodes[distances.indexOf(least)];
}

// The graph is one stop for the Tab key, and opens on the first model at fault.
function walkByArrows(parts) {
  const nodes = [...parts.querySelectorAll("a.node")];
  const first = parts.querySelector(".first-fault") ?? nodes[0];
  const choose = (chosen) => nodes.forEach((node) => (node.tabIndex = node === chosen ? 0 : -1));
  choose(first);
  parts.addEventListener("keydown", (event) => {
    if (ARROWS[event.key] && nodes.includes(event.target)) {
      event.preventDefault();
      const next = neighbour(nodes, event.target, ARROWS[event.key]);
      choose(next);
      next.focus();
    }
  });
  parts.after(element("p", "The arrow keys move between models, and Enter opens one.", "note keys"));
  if (first?.classList.contains("first-fault")) {
    const [box, view] = [first.getBoundingClientRect(), parts.getBoundingClientRect()];
    parts.scrollLeft = box.right > view.right ? box.left - view.left - 40 : 0;
    parts.scrollTop = box.bottom > view.bottom ? box.top - view.top - 40 : 0;
  }
}

document.querySelectorAll('a[href^="#model-"]').forEach(openModel);
document.querySelectorAll(".parts").forEach(walkByArrows);
document.querySelectorAll(".days").forEach((days) => (days.scrollLeft = days.scrollWidth));
document.querySelectorAll(".plot").forEach(enlivenChart);
document.querySelectorAll(".project").forEach(sortAndFilter);
if (navigator.clipboard) {
  document.querySelectorAll(".code").forEach(offerCopy);
}
