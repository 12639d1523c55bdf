"use strict";
// The page is complete without this script. Text from the study is inserted only as text nodes.

function createElement(name, attributes = {}, ...children) {
  const isSVG = ["svg", "g", "line", "circle", "polyline", "text", "title"].includes(name);
  const node = isSVG ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function createButton(text, action, attributes = {}) {
  const node = createElement("button", { type: "button", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

// Numbers sort before text, and empty cells last, in either direction.
function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const getTypeRank = (value) => (value === "" ? 2 : Number.isNaN(Number(value)) ? 1 : 0);
  headers.forEach((header, column) => {
    header.replaceChildren(createButton(header.textContent, () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const getValue = (row) => row.cells[column].dataset.value.replace(/^(-?)Inf$/, "$1Infinity");
      const compareValues = (a, b) => getTypeRank(a) - getTypeRank(b) || sign * (getTypeRank(a) ? a.localeCompare(b) : a - b) || 0;
      table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => compareValues(getValue(a), getValue(b))));
    }));
  });
}

// A TableSplitter splits a wide table by columns. Each part repeats the row labels.
class TableSplitter {
  constructor(figure) {
    this.container = figure.querySelector(".scroll");
    this.table = this.container.firstElementChild;
    this.labelCount = Number(figure.dataset.labelCount);
  }

  split(maxWidth = this.container.clientWidth) {
    if (!this.table.isConnected) this.container.replaceChildren(this.table);
    if (!maxWidth || this.table.offsetWidth <= maxWidth) return;
    this.table.classList.add("measured");
    const widths = [...this.table.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
    this.table.classList.remove("measured");
    const available = widths.slice(0, this.labelCount).reduce((rest, width) => rest - width, maxWidth);
    const parts = [];
    for (let start = this.labelCount, end; start < widths.length; start = end) {
      let total = widths[start];
      for (end = start + 1; end < widths.length && (total += widths[end]) <= available; ) end++;
      parts.push(this.copyColumns(start, end));
    }
    if (parts.length) this.container.replaceChildren(...parts);
  }

  copyColumns(start, end) {
    const copyCells = (row, from, to) => Array.from({ length: to - from }, (_, j) => row.cells[from + j].cloneNode(true));
    const copyRow = (row) => createElement("tr", {}, ...copyCells(row, 0, this.labelCount), ...copyCells(row, start, end));
    const copySection = (section) => createElement(section.localName, {}, ...[...section.rows].map(copyRow));
    return createElement("table", { class: end - start > 1 ? "" : "narrow" }, ...[...this.table.children].map(copySection));
  }
}

// Copying the selection preserves cells, alignment and borders when it is pasted into a word processor.
function makeCopyable(figure, splitter) {
  const copy = createButton("Copy", () => {
    splitter.split(Infinity);
    getSelection().selectAllChildren(figure.querySelector(".scroll"));
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    if (copy.textContent === "Copied") splitter.split();
  }, { class: "copy" });
  figure.querySelector("figcaption").append(copy);
}

// A Viewport zooms and pans a drawing. Radii scale sublinearly, so zooming in separates overlapping nodes.
class Viewport {
  constructor(svg, nodes, circles) {
    Object.assign(this, { svg, nodes, circles });
    this.reset();
    svg.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, this.getEventPoint(event));
    }, { passive: false });
    svg.addEventListener("pointerdown", (event) => (this.dragOrigin = this.getEventPoint(event)));
    svg.addEventListener("pointermove", (event) => {
      if (!event.buttons || !this.dragOrigin) return;
      const at = this.getEventPoint(event);
      this.pan((this.dragOrigin.x - at.x) / this.box.width, (this.dragOrigin.y - at.y) / this.box.height);
    });
    addEventListener("pointerup", () => (this.dragOrigin = null));
  }

  getEventPoint(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  reset() {
    const margin = 50;
    const getRange = (key) => this.nodes.reduce(([low, high], n) => [Math.min(low, n[key]), Math.max(high, n[key])], [Infinity, -Infinity]);
    const [[left, right], [top, bottom]] = [getRange("x"), getRange("y")];
    const [width, height] = [Math.max(right - left, 600) + 2 * margin, bottom - top + 2 * margin];
    this.box = { x: (left + right - width) / 2, y: top - margin, width, height };
    this.scale = 1;
    this.zoom(1);
  }

  zoom(factor, center = { x: this.box.x + this.box.width / 2, y: this.box.y + this.box.height / 2 }) {
    factor = Math.min(Math.max(this.scale * factor, 0.5), 50) / this.scale;
    const { x, y, width, height } = this.box;
    this.box = { x: center.x - (center.x - x) / factor, y: center.y - (center.y - y) / factor, width: width / factor, height: height / factor };
    this.scale *= factor;
    this.circles.forEach((circle, i) => circle.setAttribute("r", this.nodes[i].r / this.scale ** 0.6));
    this.pan(0, 0);
  }

  // revealNode centers the view on node, unless it is already in view.
  revealNode(node) {
    const [dx, dy] = [(node.x - this.box.x) / this.box.width - 0.5, (node.y - this.box.y) / this.box.height - 0.5];
    if (Math.max(Math.abs(dx), Math.abs(dy)) > 0.48) this.pan(dx, dy);
  }

  // pan moves the view by dx and dy, as fractions of its size.
  pan(dx, dy) {
    this.box.x += dx * this.box.width;
    this.box.y += dy * this.box.height;
    this.svg.setAttribute("viewBox", Object.values(this.box).join(" "));
  }
}

class Explorer {
  constructor(root) {
    Object.assign(this, JSON.parse(root.dataset.network));
    this.draw();
    this.viewport = new Viewport(this.svg, this.nodes, this.circles);
    this.panel = createElement("div", { class: "panel", "aria-live": "polite" });
    this.legend = createElement("div", { class: "legend" });
    root.append(this.createToolbar(), this.svg, this.panel, this.legend);
    this.svg.addEventListener("keydown", (event) => this.handleKeyDown(event));
    this.recolor(0);
    this.selectNode(-1);
  }

  draw() {
    const lines = this.links.sort((a, b) => b.background - a.background).map((link) => {
      const [a, b] = [this.nodes[link.from], this.nodes[link.to]];
      return createElement("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y, "stroke-width": link.width, class: link.background ? "background" : "" });
    });
    this.circles = this.nodes.map((node, i) => {
      const circle = createElement("circle", { cx: node.x, cy: node.y }, createElement("title", {}, node.label));
      circle.addEventListener("click", () => this.selectNode(i));
      return circle;
    });
    this.path = createElement("polyline");
    this.svg = createElement("svg", { tabindex: 0, role: "application", "aria-label": "Network. Arrow keys select a node." });
    const largestFirst = [...this.nodes.keys()].sort((a, b) => this.nodes[b].r - this.nodes[a].r);
    for (const mark of [...lines, this.path, ...largestFirst.map((i) => this.circles[i])]) this.svg.append(mark);
    for (const node of this.nodes.filter((n) => n.tag)) this.svg.append(createElement("text", { x: node.x, y: node.y - node.r - 6 }, node.tag));
  }

  createToolbar() {
    const toolbar = createElement("div", { class: "toolbar" }, ...(this.title ? [createElement("strong", {}, this.title)] : []));
    const addMenu = (label, name, options, action) => {
      // Without autocomplete=off, the browser restores the selection after Back, but not the drawing.
      const select = createElement("select", { name, autocomplete: "off" }, ...options.map((option) => createElement("option", {}, option)));
      select.addEventListener("change", () => action(select.selectedIndex));
      toolbar.append(createElement("label", {}, label + " ", select));
    };
    if (this.colorings.length > 1) addMenu("Color by", "coloring", this.colorings.map((c) => c.name), (i) => this.recolor(i));
    if (this.routes.length) addMenu("Route", "route", ["none", ...this.routes.map((r) => r.name)], (i) => this.selectRoute(this.routes[i - 1]));
    toolbar.append(createElement("span", { class: "zoom" },
      createButton("+", () => this.viewport.zoom(1.5), { "aria-label": "Zoom in" }),
      createButton("−", () => this.viewport.zoom(1 / 1.5), { "aria-label": "Zoom out" }),
      createButton("Reset", () => this.viewport.reset())));
    return toolbar;
  }

  recolor(index) {
    const coloring = this.colorings[index];
    this.circles.forEach((circle, i) => circle.setAttribute("fill", coloring.colors[i]));
    this.legend.replaceChildren(createElement("strong", {}, coloring.name), ...(coloring.legend ?? []).map(({ color, label }) => {
      const dot = createElement("i");
      dot.style.background = color;
      return createElement("span", {}, dot, label);
    }));
  }

  showDetails(title, properties, ...children) {
    const pairs = properties.filter(([, value]) => value).flatMap(([name, value]) => [createElement("dt", {}, name), createElement("dd", {}, value)]);
    this.panel.replaceChildren(createElement("strong", {}, title), createElement("dl", {}, ...pairs), ...children);
  }

  selectNode(index) {
    this.selectedIndex = index;
    this.circles.forEach((circle, i) => circle.classList.toggle("selected", i === index));
    if (index < 0) {
      this.panel.replaceChildren(createElement("p", { class: "secondary" },
        "Click a node for its summary. Drag to move; Ctrl and the wheel zoom. " +
        "By keyboard: arrows select a node, Shift and arrows move, + and − zoom."));
      return;
    }
    const node = this.nodes[index];
    this.viewport.revealNode(node);
    const routes = this.routes.filter((route) => route.nodes.includes(index)).map((route) => route.name);
    this.showDetails(/^\d+$/.test(node.label) ? "Node " + node.label : node.label,
      [["Members", node.members], ...this.colorings.map((c) => [c.name, c.values?.[index]])],
      routes.length ? "On " + routes.join(", ") : "");
  }

  selectRoute(route) {
    const members = route?.nodes ?? [];
    this.selectNode(-1);
    this.svg.classList.toggle("has-route", Boolean(route));
    this.circles.forEach((circle, i) => circle.classList.toggle("on-route", members.includes(i)));
    this.path.setAttribute("points", members.map((i) => `${this.nodes[i].x},${this.nodes[i].y}`).join(" "));
    if (route) this.showDetails(route.name, [["Group", route.series], ["Nodes", String(members.length)]], route.summary);
  }

  handleKeyDown(event) {
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const count = this.nodes.length;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (arrow && event.shiftKey) this.viewport.pan(arrow[0] / 10, arrow[1] / 10);
    else if (arrow) this.selectNode(this.selectedIndex < 0 ? 0 : (this.selectedIndex + arrow[0] + arrow[1] + count) % count);
    else if (event.key === "+" || event.key === "=") this.viewport.zoom(1.5);
    else if (event.key === "-") this.viewport.zoom(1 / 1.5);
    else if (event.key === "Escape") this.selectNode(-1);
    else return;
    event.preventDefault();
  }
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
const splitters = [...document.querySelectorAll("figure.table")].map((figure) => {
  const splitter = new TableSplitter(figure);
  makeCopyable(figure, splitter);
  return splitter;
});
const splitTables = (maxWidth) => splitters.forEach((splitter) => splitter.split(maxWidth));
splitTables();
addEventListener("resize", () => matchMedia("print").matches || splitTables());
addEventListener("afterprint", () => splitTables());
document.querySelectorAll(".explorer").forEach((root) => new Explorer(root));
document.body.classList.add("js-enabled");

// Expand collapsed sections before printing. Sweep tables keep their state, because they can be long.
addEventListener("beforeprint", () => {
  document.querySelectorAll("details:not(.sweep)").forEach((details) => (details.open = true));
  splitTables(800); // the width of an indented step on A4, scaled from the print font size to the screen's
});
