// The way that a row takes. A row holds a number for each column: a value, a time in
// microseconds, or a level's position. NaN is a missing value.

function ask(question, row) {
  const value = row[question.column];
  if (Number.isNaN(value)) return "missing";
  if (question.outcomes) return question.outcomes[value] ?? question.unseen;
  return value > Number(question.threshold) ? 1 : 0;
}

/** A child's position, "blend" or "stop". */
function wayOn(node, row) {
  if (!node.question) return "stop";
  const outcome = ask(node.question, row);
  if (outcome !== "missing") return outcome;
  for (const surrogate of node.surrogates) {
    const child = surrogate.children[ask(surrogate, row)];
    if (child !== undefined) return child;
  }
  return node.fallback;
}

const heldWithin = (value, low, high) => Math.min(Math.max(value, low), high);

export function termValue({ column, level, fill, low, high }, row) {
  if (level !== undefined) return row[column] === level ? 1 : 0;
  return heldWithin(Number.isNaN(row[column]) ? fill : row[column], low, high);
}

/** The answer for this row at this node. With an event, a formula gives its log odds. */
function answerAt({ answer, formula }, row) {
  if (!formula) return answer;
  const add = (sum, term) => sum + term.slope * termValue(term, row);
  const sum = formula.terms.reduce(add, formula.intercept);
  const value = heldWithin(sum, ...formula.bounds.map(Number));
  if (formula.event === null) return [value];
  const chance = 1 / (1 + Math.exp(-value));
  return answer.map((_, k) => (k === formula.event ? chance : 1 - chance));
}

/** The numbers of the nodes that the row visits, and its answer, blended from where it ends. */
export function follow(nodes, row) {
  const visited = new Set();
  const answer = nodes[0].answer.map(() => 0);
  const waiting = [[0, 1]];
  for (const [number, share] of waiting) {
    const node = nodes[number];
    const way = wayOn(node, row);
    visited.add(number);
    if (way === "stop") {
      for (const [k, value] of answerAt(node, row).entries()) answer[k] += share * value;
    } else if (way === "blend") {
      for (const child of node.children) waiting.push([child, share * nodes[child].shareOfParent]);
    } else {
      waiting.push([node.children[way], share]);
    }
  }
  return { visited, answer };
}

/**
 * The likeliest class, or under costs the cheapest: the first among equals. Under a cut-off, it is
 * the event from that probability up, and another class below it.
 */
export function decide(chances, { costs, tie, event, cutoff }) {
  const saving = (_, j) => -chances.reduce((sum, chance, i) => sum + chance * costs[i][j], 0);
  const scores = costs ? chances.map(saving) : [...chances];
  const tolerance = tie * (costs ? -Math.min(...scores) : 1);
  if (cutoff !== null) scores[event] = chances[event] >= cutoff ? Infinity : -Infinity;
  const enough = Math.max(...scores) - tolerance;
  return scores.findIndex((score) => score >= enough);
}

/** A field's text as a number, or undefined if it is none. */
export function encode(text, column) {
  if (!text) return Number.NaN;
  if (column.kind === "date") return Date.parse(text) * 1000;
  if (column.kind.endsWith("timestamp")) return Date.parse(`${text}Z`) * 1000;
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : undefined;
}
