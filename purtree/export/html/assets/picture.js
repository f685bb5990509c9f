// The tree as cards on a grid: a column for each depth, and a row for each end.
import { breakable, make } from "./dom.js";
import { ruleOf } from "./panel.js";

const SVG = "http://www.w3.org/2000/svg";
const WIDEST_RIBBON = 34;
const FIRST_LEVELS = 3;
export const LEAST_LEGIBLE = 0.8;

export class Picture {
  constructor(element, data, onSelect) {
    Object.assign(this, { element, onSelect, selected: 0, zoom: 1 });
    Object.assign(this, { lit: new Set(), matches: new Set(), revealed: new Set() });
    this.nodes = data.nodes.map((node, number) => ({ ...node, number, depth: 0, leaves: 0 }));
    for (const node of this.nodes) {
      node.children = node.children.map((child) => this.nodes[child]);
      for (const child of node.children)
        Object.assign(child, { parent: node, depth: node.depth + 1 });
    }
    for (const node of [...this.nodes].reverse()) {
      node.leaves ||= 1;
      if (node.parent) node.parent.leaves += node.leaves;
    }
    // A tree that is too large to show whole opens with its first levels, which fit in view.
    const isWhole = this.nodes.every((node) => node.depth <= data.openDepth);
    const depth = isWhole ? data.openDepth : Math.min(data.openDepth, FIRST_LEVELS);
    for (const node of this.nodes) node.open = node.depth < depth;
    element.addEventListener("keydown", (event) => this.pressed(event));
  }

  isOpen(node) {
    return node.open || this.revealed.has(node);
  }

  /** Unfold the way to each of these nodes, and fold again what the last call unfolded. */
  reveal(numbers) {
    this.revealed = new Set();
    for (const number of numbers) {
      for (let node = this.nodes[number].parent; node; node = node.parent) this.revealed.add(node);
    }
    this.draw();
  }

  foldBelow(depth) {
    for (const node of this.nodes) node.open = node.depth < depth;
    this.reveal([]);
    this.show();
  }

  toggle(node) {
    node.open = !this.isOpen(node);
    this.revealed.delete(node);
    this.draw();
    this.select(node.number);
  }

  /** Select a node, or with null, none. */
  select(number, focus = true) {
    this.selected = number;
    for (const [own, card] of this.cards) {
      card.setAttribute("aria-selected", own === number);
      card.tabIndex = own === (number ?? 0) ? 0 : -1;
    }
    if (focus) this.cards.get(number).focus();
    this.onSelect(this.nodes[number]);
  }

  /** Scroll the picture, and not the page, to a node. */
  show(number = this.selected ?? 0) {
    const frame = this.element.parentElement;
    const [outer, card] = [frame, this.cards.get(number)].map((e) => e.getBoundingClientRect());
    const down = card.top - outer.top - (outer.height - card.height) / 2;
    frame.scrollBy(card.left - outer.left - (outer.width - card.width) / 2, down);
  }

  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, 0.1), 2.5);
    this.element.style.zoom = this.zoom;
    this.drawRibbons();
    this.show();
  }

  /** To the frame's width, and to its height too if the text stays legible. */
  fit(least = 0) {
    this.setZoom(1);
    const [frame, { offsetWidth, offsetHeight }] = [this.element.parentElement, this.element];
    const [across, down] = [
      (frame.clientWidth - 8) / offsetWidth,
      frame.clientHeight / offsetHeight,
    ];
    this.setZoom(Math.max(Math.min(across, down < LEAST_LEGIBLE ? 1 : down, 1), least));
  }

  pressed(event) {
    const node = this.nodes[this.selected ?? 0];
    const shown = [...this.cards.keys()];
    const place = shown.indexOf(node.number);
    const moves = {
      ArrowDown: shown[place + 1],
      ArrowUp: shown[place - 1],
      ArrowRight: node.children[0]?.number,
      ArrowLeft: node.parent?.number,
      Home: 0,
      End: shown.at(-1),
    };
    const arrow = this.isOpen(node) ? "ArrowLeft" : "ArrowRight";
    const toggles = ["Enter", " ", arrow].includes(event.key);
    if (!toggles && !(event.key in moves)) return;
    event.preventDefault();
    if (toggles && node.children.length) this.toggle(node);
    else this.select(moves[event.key] ?? node.number);
  }

  draw() {
    const shown = new Set();
    for (const node of this.nodes) {
      if (!node.parent || (this.isOpen(node.parent) && shown.has(node.parent))) shown.add(node);
    }
    let row = 1;
    for (const node of shown) {
      node.firstRow = row;
      node.isEnd = !(this.isOpen(node) && node.children.length);
      if (node.isEnd) row += 1;
    }
    for (const node of [...shown].reverse()) {
      node.lastRow = node.isEnd ? node.firstRow : node.children.at(-1).lastRow;
    }
    this.depth = [...shown].reduce((deepest, node) => Math.max(deepest, node.depth), 0);
    this.cards = new Map([...shown].map((node) => [node.number, this.card(node)]));
    this.ribbons = document.createElementNS(SVG, "svg");
    this.ribbons.id = "ribbons";
    this.ribbons.ariaHidden = "true";
    this.element.replaceChildren(this.ribbons, ...this.cards.values());
    this.drawRibbons();
    this.select(this.cards.has(this.selected) ? this.selected : null, false);
  }

  card(node) {
    const isLeaf = !node.children.length;
    const heading = make(
      "div",
      "",
      make("span", "faint", `#${node.number} `),
      ...breakable(node.heading),
    );
    const card = make("div", isLeaf ? "node leaf" : "node", heading);
    const size = make("span", "faint size", node.size);
    const lead = make("div", "", make("span", "lead", ...breakable(node.lead)), " ");
    card.append(lead);
    (isLeaf ? lead : card).append(size);
    card.append(
      ...node.remarks.filter(Boolean).map((line) => make("div", "faint", ...breakable(line))),
    );
    if (isLeaf && node.bar.length) card.append(make("div", "bar", ...node.bar.map(stripe)));
    if (!isLeaf) this.addToggle(card, node);
    card.classList.toggle("match", this.matches.has(node.number));
    card.classList.toggle("lit", this.lit.has(node.number));
    card.classList.toggle("dim", this.isDim(node));
    Object.assign(card, { role: "treeitem", ariaLevel: node.depth + 1, title: ruleOf(node) });
    card.dataset.node = node.number;
    // A leaf is wider than a branch, so it reaches into the next column, which is empty in its row.
    const columns = isLeaf && node.depth < this.depth ? 2 : 1;
    card.style.gridRow = `${node.firstRow} / ${node.lastRow + 1}`;
    card.style.gridColumn = `${node.depth + 1} / span ${columns}`;
    card.style.setProperty("--colour", node.colour);
    card.addEventListener("click", () => this.select(node.number));
    return card;
  }

  addToggle(card, node) {
    const isOpen = this.isOpen(node);
    const toggle = make("button", "toggle", isOpen ? "−" : "+");
    Object.assign(toggle, { tabIndex: -1, ariaLabel: isOpen ? "Fold" : "Unfold" });
    toggle.addEventListener("click", () => this.toggle(node));
    if (!isOpen) card.append(make("div", "faint", `${node.leaves} segments folded`));
    card.ariaExpanded = isOpen;
    card.append(toggle);
  }

  isDim(node) {
    return this.lit.size > 0 && !this.lit.has(node.number);
  }

  drawRibbons() {
    const sideOf = (node, share) => {
      const card = this.cards.get(node.number);
      return [card.offsetLeft + share * card.offsetWidth, card.offsetTop + card.offsetHeight / 2];
    };
    const below = [...this.cards.keys()].slice(1).map((number) => this.nodes[number]);
    const paths = below.map((node) => {
      const [[x0, y0], [x1, y1]] = [sideOf(node.parent, 1), sideOf(node, 0)];
      const path = document.createElementNS(SVG, "path");
      path.setAttribute(
        "d",
        `M${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`,
      );
      path.style.stroke = node.colour;
      path.style.strokeWidth = Math.max(WIDEST_RIBBON * node.share, 2);
      path.style.opacity = this.isDim(node) ? 0.2 : 0.7;
      return path;
    });
    this.ribbons.replaceChildren(...paths);
  }
}

function stripe([colour, share]) {
  const element = make("span", "");
  Object.assign(element.style, { background: colour, flexGrow: share });
  return element;
}
