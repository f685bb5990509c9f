// The figures of the selected node.
import { byId, make } from "./dom.js";

export function nodeName({ number, children }) {
  return `${children.length ? "box" : "segment"} ${number}`;
}

/** A node's facts are its number, its rule, and then its figures. */
export function ruleOf({ facts }) {
  return facts[1];
}

export function showPanel(node, headings) {
  if (!node) {
    byId("panel").replaceChildren(make("p", "faint", "No box is selected."));
    return;
  }
  const entry = (fact, k) => make("div", "", make("dt", "", headings[k]), make("dd", "", fact));
  const facts = node.facts.flatMap((fact, k) => (fact && k > 1 ? entry(fact, k) : []));
  const [, ...figure] = byId(`figure-${node.number}`)?.cloneNode(true).children ?? [];
  const title = make("h3", "", nodeName(node), make("span", "", ` ${ruleOf(node)}`));
  const about = make("div", "", title, make("dl", "", ...facts));
  byId("panel").replaceChildren(about, make("figure", "", ...figure));
}
