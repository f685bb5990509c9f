// A typed row's answer in words: the prediction, where it comes from, and what stood in for a value.
import { make } from "./dom.js";
import { brief, percentage } from "./numbers.js";
import { nodeName, ruleOf } from "./panel.js";
import { decide, termValue } from "./routing.js";

const MOST_LISTED = 5;
const MOST_CLASSES = 12;

function prediction(answer, data) {
  const { classes, event, cutoff } = data;
  if (!classes.length)
    return answer.map((x, k) => `${data.outputs[k]}: ${brief(x, data.digits[k])}${data.unit}`);
  const label = decide(answer, data);
  if (event === null) return [`predicted class: ${classes[label]}`];
  const lines = [`predicted probability of ${classes[event]}: ${percentage(answer[event])}`];
  if (cutoff !== null) lines.push(`decision: ${label === event ? "flagged" : "not flagged"}`);
  return data.saysLabel ? [...lines, `predicted class: ${classes[label]}`] : lines;
}

function everyClass(answer, { classes, event }) {
  if (!classes.length || (event !== null && classes.length === 2)) return [];
  const possible = [...answer.entries()].filter(([, p]) => p).sort((a, b) => b[1] - a[1]);
  const listed = possible.map(([k, chance]) => `${classes[k]}: ${percentage(chance)}`);
  const rarest = listed.splice(MOST_CLASSES);
  if (rarest.length) listed.push(`and ${rarest.length} less likely`);
  return [`The predicted probabilities are ${listed.join(", ")}.`];
}

function source(ends, nodes) {
  const [first, ...others] = ends.map((end) => ({ ...nodes[end.number], ...end }));
  if (others.length) {
    const part = (end) => `${percentage(end.share)} from ${nodeName(end)}: ${ruleOf(end)}.`;
    const more = ends.length - MOST_LISTED;
    return [
      `This is a blend of the predictions of ${ends.length} segments that the row could belong to.`,
      ...[first, ...others].slice(0, MOST_LISTED).map(part),
      ...(more > 0 ? [`The rest comes from ${more} more.`] : []),
    ];
  }
  if (!first.children.length) return [`The row is in ${nodeName(first)}: ${ruleOf(first)}.`];
  return [`No branch fits the row, so it stops at ${nodeName(first)}: ${ruleOf(first)}.`];
}

/** Why a row may be in a segment whose rule it does not plainly meet. */
function standIns(gaps, row, columns) {
  const names = (isEmpty) =>
    [...gaps].filter((k) => Number.isNaN(row[k]) === isEmpty).map((k) => columns[k].name);
  const [empty, unseen] = [true, false].map((isEmpty) => names(isEmpty).join(", "));
  return [
    empty && `The tree asked for ${empty}, which you left empty, and took that as missing.`,
    unseen && `No training row here had this ${unseen}, so the tree took it as missing.`,
  ].filter(Boolean);
}

/** A sentence for each number that a node's formula does not take as it was typed. */
function replacedIn({ formula }, row, columns) {
  const isReplaced = (term) => !("level" in term) && termValue(term, row) !== row[term.column];
  return (formula?.terms ?? []).filter(isReplaced).map((term) => {
    const why = Number.isNaN(row[term.column]) ? "missing" : "beyond the training range";
    return `${columns[term.column].name} is ${why}, and counts as ${termValue(term, row)}.`;
  });
}

export function inWords({ answer, ends, gaps }, row, data) {
  const remarks = [
    ...standIns(gaps, row, data.columns),
    ...replacedIn(data.nodes[ends[0].number], row, data.columns),
  ];
  const sentences = [...everyClass(answer, data), ...source(ends, data.nodes)];
  return [
    ...prediction(answer, data).map((line) => make("p", "lead", line)),
    ...sentences.map((sentence) => make("p", "", sentence)),
    ...remarks.map((remark) => make("p", "remark", remark)),
  ];
}
