// Stepping through the places where the tree uses a column.
import { byId, onClick } from "./dom.js";

/** For each column, the boxes of each use: a question's branches, or a segment with a formula. */
function usesOf(nodes, columns) {
  const uses = columns.map(() => []);
  for (const [number, { question, children, formula }] of nodes.entries()) {
    if (question) uses[question.column].push(children);
    const inFormula = children.length ? [] : (formula?.terms ?? []).map((term) => term.column);
    for (const column of new Set(inFormula)) uses[column].push([number]);
  }
  return uses;
}

export function setUpSearch({ nodes, columns }, picture) {
  const [list, uses] = [byId("search"), usesOf(nodes, columns)];
  const option = ({ name }, k) => (uses[k].length ? new Option(name, k) : []);
  const byName = (a, b) => a.text.localeCompare(b.text, "en", { numeric: true });
  list.append(...columns.flatMap(option).sort(byName));
  let place = 0;

  function goTo(wanted) {
    const hits = uses[list.value] ?? [];
    place = (wanted + hits.length) % (hits.length || 1);
    const boxes = hits[place] ?? [];
    const hadFocus = picture.element.contains(document.activeElement);
    Object.assign(picture, { matches: new Set(hits.flat()), lit: new Set() });
    picture.reveal(boxes);
    picture.select(boxes[0] ?? 0, hadFocus);
    picture.show();
    byId("found").textContent = hits.length ? `${place + 1} of ${hits.length}` : "";
    for (const id of ["previous", "next"]) byId(id).disabled = !hits.length;
  }

  function pressed(event) {
    // In the list itself, a letter chooses a column.
    const steps = event.target === list ? { Enter: event.shiftKey ? -1 : 1 } : { n: 1, p: -1 };
    const step = steps[event.key] ?? steps[event.key.toLowerCase()];
    if (!step || !list.value || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    goTo(place + step);
  }

  list.addEventListener("change", () => goTo(0));
  onClick("previous", () => goTo(place - 1));
  onClick("next", () => goTo(place + 1));
  byId("explorer").addEventListener("keydown", pressed);
}
