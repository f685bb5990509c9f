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

/**
 * The numbers of the nodes that the row visits, the share of it that ends at each of its `ends`,
 * and its answer. `gaps` are the columns whose value did not settle a question.
 */
export function follow(nodes, row) {
  const [visited, ends, gaps] = [new Set(), [], new Set()];
  const answer = nodes[0].answer.map(() => 0);
  const waiting = [[0, 1]];
  for (const [number, share] of waiting) {
    const node = nodes[number];
    const way = wayOn(node, row);
    visited.add(number);
    if (node.question && ask(node.question, row) === "missing") gaps.add(node.question.column);
    if (way === "stop") {
      ends.push({ number, share });
      for (const [k, value] of answerAt(node, row).entries()) answer[k] += share * value;
    } else if (way === "blend") {
      for (const child of node.children) waiting.push([child, share * nodes[child].shareOfParent]);
    } else {
      waiting.push([node.children[way], share]);
    }
  }
  return { visited, ends: ends.sort((a, b) => b.share - a.share), gaps, answer };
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
