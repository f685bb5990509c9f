// Numbers in print, as the tables have them.

/** Never 0% or 100% unless it is exactly that. */
export function percentage(share) {
  if (share >= 0.00995 && share < 0.9995) return `${(100 * share).toFixed(1)}%`;
  for (let digits = 2; digits < 17; digits += 1) {
    const rounded = Number((100 * share).toPrecision(digits));
    if (rounded !== 100) return `${rounded}%`;
  }
  return "100%";
}

/** To so many significant digits, without losing any before the point. */
export function brief(number, digits) {
  const isLong = Math.abs(number) >= 10 ** (digits - 1);
  const options = isLong ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return number.toLocaleString("en", options);
}
