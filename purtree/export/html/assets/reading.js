// What a person typed, as a value. A reading has the `value` and the words that it was read `as`,
// or else a `fault`. Nothing is guessed: text that could mean two things is a fault.

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const WITH_THOUSANDS = /^[+-]?[1-9]\d{0,2}((,\d{3})+|(\s\d{3})+)(\.\d+)?$/;
const THOUSANDS_OR_DECIMALS = /^([+-]?[1-9]\d{0,2})([.,])(\d{3})$/;
const DATE = /(\d{4})[-/](\d\d)[-/](\d\d)/;
const TIME = /(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(\.\d{1,6})?)?\s*(Z|UTC|[+-]\d\d:\d\d)?)?/;
const MOMENT = new RegExp(`^${DATE.source}${TIME.source}$`);

export const FORMATS = {
  date: "YYYY-MM-DD",
  timestamp: "YYYY-MM-DD hh:mm",
  utc_timestamp: "YYYY-MM-DD hh:mm",
};

/** `usual` holds the numbers that the tree compares this column with. */
export function read(text, { kind, levels }, usual) {
  if (!text) return { value: Number.NaN, as: "" };
  if (levels.length) return { value: Number(text), as: levels[text] ?? "" };
  return kind in FORMATS ? readMoment(text, kind) : readNumber(text.replace("−", "-"), usual);
}

function readNumber(text, usual) {
  const value = Number(text.replace(/[,\s]/g, ""));
  if (!(PLAIN_NUMBER.test(text) || WITH_THOUSANDS.test(text)) || !Number.isFinite(value)) {
    return { fault: "Write a number, with a point before any decimals, such as 1234.5." };
  }
  // Much of the world writes fifty thousand as 50.000, and one and a quarter as 1,250.
  const [, whole, mark, rest] = THOUSANDS_OR_DECIMALS.exec(text) ?? [];
  const [large, small] = [Number(`${whole}${rest}`), Number(`${whole}.${rest}`)];
  if (mark && distance(mark === "." ? large : small, usual) < distance(value, usual)) {
    const unmistakable = rest.endsWith("0") ? small : `${small}0`;
    return { fault: `This could mean two numbers. Write ${large} or ${unmistakable}.` };
  }
  return { value, as: `Read as ${value}` };
}

/** In orders of magnitude, to the nearest of some numbers. */
function distance(number, others) {
  const nearer = (least, other) => Math.min(least, Math.abs(Math.log(Math.abs(number / other))));
  return others.reduce(nearer, Number.POSITIVE_INFINITY);
}

/** The value is in microseconds since 1970. */
function readMoment(text, kind) {
  const [, year, month, day, hour, minute, second, fraction = "", zone] = MOMENT.exec(text) ?? [];
  const clock = [hour, minute, second].map((part) => (part ?? "0").padStart(2, "0")).join(":");
  const written = `${year}-${month}-${day}T${clock}`;
  const offset = /^[+-]/.test(zone) ? zone : "Z";
  const moment = new Date(written + offset);
  if (!year && !new RegExp(`^${DATE.source}[T ]`).test(text)) {
    return { fault: "Write the year, the month and the day in full, such as 2022-06-15." };
  }
  if (kind === "date" && (hour || !year)) return { fault: "Write the date without a time." };
  if (!year) return { fault: "Write the time on the 24-hour clock, such as 14:30." };
  if (zone && kind !== "utc_timestamp") return { fault: "Write the time without a zone." };
  // Date takes 30 February for 2 March.
  if (!moment.toJSON() || !new Date(`${written}Z`).toJSON().startsWith(written)) {
    return { fault: "There is no such date or time. The order is year, month, day." };
  }
  const date = moment.toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
  const time = `, ${moment.toJSON().slice(11, 19)}${fraction}${kind === "timestamp" ? "" : " UTC"}`;
  return {
    value: moment * 1000 + Math.round(1e6 * fraction),
    as: `Read as ${date}${kind === "date" ? "" : time}`,
  };
}
