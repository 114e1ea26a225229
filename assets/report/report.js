"use strict";

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showReadings(plot) {
  const [[axis, ...names], ...slots] = plot.dataset.readings.split("\n").map((line) => line.split("\t"));
  const cursor = element("div", "", "cursor");
  const tip = element("div", "", "tip");
  const show = (event) => {
    const box = plot.getBoundingClientRect();
    const share = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 0.999999);
    const slot = Math.floor(share * slots.length);
    const [label, ...values] = slots[slot];
    tip.replaceChildren(
      element("b", axis ? `${axis}: ${label}` : label),
      ...names.flatMap((name, index) => [element("span", name), element("span", values[index])]),
    );
    plot.append(cursor, tip);
    cursor.style.left = `${(100 * slot) / slots.length}%`;
    cursor.style.width = `${100 / slots.length}%`;
    const beside = share * box.width + (share < 0.5 ? 16 : -16 - tip.offsetWidth);
    tip.style.left = `${Math.max(0, Math.min(beside, box.width - tip.offsetWidth))}px`;
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  plot.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") {
      cursor.remove();
      tip.remove();
    }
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

document.querySelectorAll(".plot").forEach(showReadings);
document.querySelectorAll(".project").forEach(sortAndFilter);
if (navigator.clipboard) {
  document.querySelectorAll(".code").forEach(offerCopy);
}
