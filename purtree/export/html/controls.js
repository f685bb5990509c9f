// The toolbar, the details of a node, the form and the table of segments.
import { make, Picture } from "./picture.js";
import { decide, encode, follow, termValue } from "./routing.js";

const byId = (id) => document.getElementById(id);
const onClick = (id, action) => byId(id).addEventListener("click", action);
const data = JSON.parse(byId("data").textContent);
const picture = new Picture(byId("picture"), data, showDetails);
const INPUT_TYPES = { date: "date", timestamp: "datetime-local", utc_timestamp: "datetime-local" };
const FACT_NAMES = { low: "95% interval, from", high: "to" };

function showDetails(node) {
  const [, [, rule], ...facts] = data.facts.map((name, k) => [name, node.facts[k]]);
  const pair = ([name, fact]) => [
    make("dt", "", FACT_NAMES[name] ?? name),
    make("dd", "", fact || "–"),
  ];
  byId("details-title").textContent = `Node ${node.number}`;
  byId("rule").textContent = node.parent ? rule : "All rows";
  byId("facts").replaceChildren(...facts.flatMap(pair));
  byId("evidence").textContent = `In training, ${node.evidence}`;
  byId("limits").textContent = node.formula?.limits.join(" ") ?? "";
}

function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const asks = (node) => data.columns[node.question?.column]?.name.toLowerCase().includes(wanted);
  const splits = wanted ? data.nodes.filter(asks) : [];
  picture.matches = new Set(splits.flatMap((node) => node.children));
  picture.reveal(picture.matches);
  if (splits.length) picture.show(splits[0].children[0]);
  byId("found").textContent = wanted && `${splits.length} split${splits.length === 1 ? "" : "s"}`;
}

function addField(column, number) {
  const field = make(column.levels.length ? "select" : "input", "");
  if (column.levels.length) {
    field.append(new Option("", ""));
    for (const [code, level] of [...column.levels, "(another level)"].entries()) {
      field.append(new Option(level, code));
    }
  } else {
    Object.assign(field, { type: INPUT_TYPES[column.kind] ?? "text", step: "any" });
  }
  field.id = `field-${number}`;
  const label = make("label", "", column.name, column.kind === "utc_timestamp" ? " (UTC)" : "");
  label.htmlFor = field.id;
  byId("fields").append(label, field);
  return field;
}

function inWords(answer) {
  if (!data.classes.length) {
    const numbers = answer.map((x) => x.toLocaleString("en", { maximumSignificantDigits: 6 }));
    return `${data.target}: ${data.answerName} ${numbers.join("; ")}`;
  }
  const label = decide(answer, data);
  const followed = data.event ?? label;
  const chance = `${Number((100 * answer[followed]).toPrecision(3))}%`;
  const remark = data.answerName && ` (${data.answerName})`;
  const verdict = data.saysLabel ? ` The answer is ${data.classes[label]}.` : "";
  return `${data.classes[followed]} ${chance}${remark}.${verdict}`;
}

/** A sentence for each number that a node's formula does not take as it was typed. */
function replacedIn({ formula }, row) {
  const isReplaced = (term) => !("level" in term) && termValue(term, row) !== row[term.column];
  return (formula?.terms ?? []).filter(isReplaced).map((term) => {
    const why = Number.isNaN(row[term.column]) ? "missing" : "beyond the training range";
    return `${data.columns[term.column].name} is ${why}, and counts as ${termValue(term, row)}.`;
  });
}

function showPath(visited, words, remarks = []) {
  picture.lit = visited;
  picture.reveal(visited);
  byId("answer").textContent = words;
  byId("replaced").textContent = remarks.join(" ");
}

function tryRow() {
  const read = (field, k) =>
    field.validity.badInput ? undefined : encode(field.value.trim(), data.columns[k]);
  const row = fields.map(read);
  for (const [k, field] of fields.entries()) field.ariaInvalid = row[k] === undefined;
  const unread = data.columns[row.indexOf(undefined)];
  if (unread) {
    const form = unread.kind in INPUT_TYPES ? "in full" : "as a plain number, such as 1234.5";
    showPath(new Set(), `Write ${unread.name} ${form}.`);
    return;
  }
  const { visited, answer } = follow(data.nodes, row);
  const last = [...visited].at(-1);
  showPath(visited, inWords(answer), replacedIn(data.nodes[last], row));
  byId("answer").dataset.answer = JSON.stringify(answer);
  picture.show(last);
}

function sortBy(heading) {
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!a.dataset.value) return sign * a.textContent.localeCompare(b.textContent);
    return !a.textContent - !b.textContent || sign * (a.dataset.value - b.dataset.value) || 0;
  };
  body.append(...[...body.rows].sort(order));
}

function download() {
  const lines = [data.csv[0], ...[...body.rows].map((row) => csvLines.get(row))];
  // The mark at the start tells a spreadsheet that this is UTF-8.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  Object.assign(make("a", ""), {
    href: URL.createObjectURL(file),
    download: "segments.csv",
  }).click();
}

const fields = data.columns.map(addField);
const body = byId("segments").tBodies[0];
const csvLines = new Map([...body.rows].map((row, n) => [row, data.csv[n + 1]]));

document.body.classList.add("scripted");
byId("features").append(...data.columns.map((column) => new Option(column.name)));
for (const [colour, words] of data.key) {
  const swatch = make("span", "swatch");
  swatch.style.background = colour;
  byId("key").append(make("span", "", swatch, words));
}
picture.draw();
picture.fit(0.75);
picture.show(0);

byId("search").addEventListener("input", search);
onClick("unfold", () => {
  picture.foldBelow(Number.POSITIVE_INFINITY);
  picture.show(picture.selected);
});
onClick("fold", () => picture.foldBelow(1));
onClick("zoom-in", () => picture.setZoom(picture.zoom * 1.25));
onClick("zoom-out", () => picture.setZoom(picture.zoom / 1.25));
onClick("zoom-fit", () => picture.fit());
onClick("download", download);
byId("row").addEventListener("input", tryRow);
byId("row").addEventListener("submit", (event) => event.preventDefault());
byId("row").addEventListener("reset", () => {
  for (const field of fields) field.ariaInvalid = false;
  showPath(new Set(), "");
});
byId("segments").addEventListener("click", ({ target }) => {
  if (target.closest("th")) sortBy(target.closest("th"));
  if (target.dataset.node) {
    picture.reveal([Number(target.dataset.node)]);
    picture.select(Number(target.dataset.node));
  }
});
