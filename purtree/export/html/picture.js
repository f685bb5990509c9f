// The tree as cards on a grid: a column for each depth, and a row for each end.

const SVG = "http://www.w3.org/2000/svg";
const WIDEST_RIBBON = 34;

/** Text is only ever appended as text, so no name can become markup. */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export class Picture {
  constructor(element, data, onSelect) {
    Object.assign(this, { element, onSelect, selected: 0, zoom: 1 });
    Object.assign(this, { lit: new Set(), matches: new Set(), cards: new Map() });
    this.nodes = data.nodes.map((node, number) => ({ ...node, number, depth: 0, leaves: 0 }));
    for (const node of this.nodes) {
      node.open = node.depth < data.openDepth;
      node.children = node.children.map((child) => this.nodes[child]);
      for (const child of node.children)
        Object.assign(child, { parent: node, depth: node.depth + 1 });
    }
    for (const node of [...this.nodes].reverse()) {
      node.leaves ||= 1;
      if (node.parent) node.parent.leaves += node.leaves;
    }
    element.addEventListener("keydown", (event) => this.pressed(event));
  }

  /** Unfold the way to each of these nodes. */
  reveal(numbers) {
    for (const number of numbers) {
      for (let node = this.nodes[number].parent; node; node = node.parent) node.open = true;
    }
    this.draw();
  }

  foldBelow(depth) {
    for (const node of this.nodes) node.open = node.depth < depth;
    this.draw();
  }

  toggle(node) {
    node.open = !node.open;
    this.draw();
    this.select(node.number);
  }

  select(number, focus = true) {
    this.selected = number;
    for (const [own, card] of this.cards) {
      card.setAttribute("aria-selected", own === number);
      card.tabIndex = own === number ? 0 : -1;
    }
    if (focus) this.cards.get(number).focus();
    this.onSelect(this.nodes[number]);
  }

  /** Scroll the picture, and not the page, to a node. */
  show(number) {
    const frame = this.element.parentElement;
    const [outer, card] = [frame, this.cards.get(number)].map((e) => e.getBoundingClientRect());
    const down = card.top - outer.top - (outer.height - card.height) / 2;
    frame.scrollBy(card.left - outer.left - (outer.width - card.width) / 2, down);
  }

  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, 0.1), 2.5);
    this.element.style.zoom = this.zoom;
    this.drawRibbons();
  }

  fit(least = 0) {
    this.setZoom(1);
    const share = (this.element.parentElement.clientWidth - 8) / this.element.offsetWidth;
    this.setZoom(Math.max(Math.min(share, 1), least));
  }

  pressed(event) {
    const node = this.nodes[this.selected];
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
    const toggles = ["Enter", " ", node.open ? "ArrowLeft" : "ArrowRight"].includes(event.key);
    if (!toggles && !(event.key in moves)) return;
    event.preventDefault();
    if (toggles && node.children.length) this.toggle(node);
    else this.select(moves[event.key] ?? node.number);
  }

  draw() {
    const shown = new Set();
    for (const node of this.nodes) {
      if (!node.parent || (node.parent.open && shown.has(node.parent))) shown.add(node);
    }
    let row = 1;
    for (const node of shown) {
      node.firstRow = row;
      node.isEnd = !(node.open && node.children.length);
      if (node.isEnd) row += 1;
    }
    for (const node of [...shown].reverse()) {
      node.lastRow = node.isEnd ? node.firstRow : node.children.at(-1).lastRow;
    }
    this.cards = new Map([...shown].map((node) => [node.number, this.card(node)]));
    this.ribbons = document.createElementNS(SVG, "svg");
    this.ribbons.id = "ribbons";
    this.ribbons.ariaHidden = "true";
    this.element.replaceChildren(this.ribbons, ...this.cards.values());
    this.drawRibbons();
    this.select(this.cards.has(this.selected) ? this.selected : 0, false);
  }

  card(node) {
    const isLeaf = !node.children.length;
    const heading = make("div", "", make("span", "faint", `#${node.number} `), node.heading);
    const card = make("div", isLeaf ? "node leaf" : "node", heading);
    if (node.missingNote) card.append(make("div", "faint", node.missingNote));
    card.append(...node.lead.map((line) => make("div", "lead", line)));
    card.append(...node.lines.map((line) => make("div", "faint", line)));
    if (isLeaf && node.bar.length) card.append(make("div", "bar", ...node.bar.map(stripe)));
    if (!isLeaf) this.addToggle(card, node);
    card.classList.toggle("match", this.matches.has(node.number));
    card.classList.toggle("lit", this.lit.has(node.number));
    card.classList.toggle("dim", this.isDim(node));
    Object.assign(card, { role: "treeitem", ariaLevel: node.depth + 1, title: node.test });
    card.dataset.node = node.number;
    card.style.gridArea = `${node.firstRow} / ${node.depth + 1} / ${node.lastRow + 1}`;
    card.style.setProperty("--colour", mainColour(node));
    card.addEventListener("click", () => this.select(node.number));
    return card;
  }

  addToggle(card, node) {
    const toggle = make("button", "toggle", node.open ? "−" : "+");
    Object.assign(toggle, { tabIndex: -1, ariaLabel: node.open ? "Fold" : "Unfold" });
    toggle.addEventListener("click", () => this.toggle(node));
    if (!node.open) card.append(make("div", "faint", `${node.leaves} leaves folded`));
    card.ariaExpanded = node.open;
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
      path.style.stroke = mainColour(node);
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

function mainColour(node) {
  return node.ribbon.reduce((widest, next) => (next[1] > widest[1] ? next : widest))[0];
}
