// The form for one row. It shows how each field was read, and answers only if all could be.
import { inWords } from "./answer.js";
import { byId, make } from "./dom.js";
import { FORMATS, read } from "./reading.js";
import { follow } from "./routing.js";

const LONG_LEVEL = 24; // characters, beyond which a closed list may cut a level short

/** For each column, the thresholds and limits that the tree has for it. */
function usualNumbers({ nodes, columns }) {
  const usual = columns.map(() => []);
  for (const { question, surrogates = [], formula } of nodes) {
    for (const { column, threshold } of question ? [question, ...surrogates] : []) {
      usual[column].push(Number(threshold));
    }
    for (const { column, low, fill, high } of formula?.terms ?? []) {
      usual[column].push(low, fill, high);
    }
  }
  return usual;
}

/** The columns' positions, with those that most rows are asked about first. */
function byUse({ nodes, columns }) {
  const use = columns.map(() => 0);
  for (const { question, share } of nodes) if (question) use[question.column] += share;
  return [...use.keys()].sort((a, b) => use[b] - use[a]);
}

function makeField({ name, kind, levels }, position) {
  const input = make(levels.length ? "select" : "input", "");
  if (levels.length) {
    const options = [...levels, "(another value)"].map((level, code) => new Option(level, code));
    input.append(new Option("", ""), ...options);
  } else {
    Object.assign(input, { type: "text", placeholder: FORMATS[kind] ?? "", spellcheck: false });
  }
  const label = make("label", "", name, kind === "utc_timestamp" ? " (UTC)" : "");
  const reading = Object.assign(make("small", ""), { id: `reading-${position}` });
  label.htmlFor = input.id = input.name = `field-${position}`;
  input.setAttribute("aria-describedby", reading.id);
  const isWide = kind in FORMATS || levels.some((level) => level.length > LONG_LEVEL);
  return { input, reading, line: make("div", isWide ? "wide" : "", label, input, reading) };
}

export function setUpForm(data, picture) {
  const [form, output] = [byId("row"), byId("answer")];
  const [fields, usual] = [data.columns.map(makeField), usualNumbers(data)];
  byId("fields").append(...byUse(data).map((position) => fields[position].line));

  function readField({ input, reading }, position) {
    const result = read(input.value.trim(), data.columns[position], usual[position]);
    const isEvident = input.options && result.as.length <= LONG_LEVEL;
    reading.textContent = result.fault ?? (isEvident ? "" : result.as);
    input.ariaInvalid = "fault" in result;
    return result.value;
  }

  function show(parts, { visited = new Set(), ends = [], answer } = {}) {
    output.replaceChildren(...parts);
    output.dataset.answer = JSON.stringify(answer ?? null);
    // A blend has no one segment whose figures the panel could show.
    Object.assign(picture, { lit: visited, selected: ends.length === 1 ? ends[0].number : null });
    picture.reveal(ends.slice(0, 1).map((end) => end.number));
    if (ends.length) picture.show(ends[0].number);
  }

  function update() {
    const row = fields.map(readField);
    const unread = data.columns.filter((_, k) => row[k] === undefined).map(({ name }) => name);
    if (unread.length) {
      show([make("p", "fault", `There is no answer until ${unread.join(", ")} can be read.`)]);
      return;
    }
    const journey = follow(data.nodes, row);
    show(inWords(journey, row, data), journey);
  }

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => {
    for (const [position, field] of fields.entries()) {
      field.input.value = "";
      readField(field, position);
    }
    show([]);
  });
  // After Back or a reload, the browser fills the fields again, and fires no event for that.
  const catchUp = () => fields.some(({ input }) => input.value) && update();
  window.addEventListener("pageshow", () => setTimeout(catchUp));
}
