// Small sums, and numbers as text.

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/**
 * Round values from `low` to `high`, at least `gap` apart.
 * @param {number} low
 * @param {number} high
 * @param {number} gap
 */
export function ticks(low, high, gap) {
  const power = 10 ** Math.floor(Math.log10(gap));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= gap) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/**
 * @param {number} value
 * @param {number} digits How many are significant.
 */
export function rounded(value, digits) {
  return String(Number(value.toPrecision(digits)));
}

/**
 * Such as 1:05.20.
 * @param {number} seconds
 */
export function clockTime(seconds) {
  const hundredths = Math.round(seconds * 100);
  return `${Math.floor(hundredths / 6000)}:${((hundredths % 6000) / 100).toFixed(2).padStart(5, "0")}`;
}

/**
 * A number with a decimal point or comma. NaN for anything else, and for 1,500, which could be either.
 * @param {string} text
 */
export function typedNumber(text) {
  return /^[1-9]\d{0,2},\d{3}$/.test(text.trim()) ? Number.NaN : Number(text.replace(",", "."));
}

/**
 * So many lengths above 0 in one unit, such as "1,5m" or "105 x 68 m". Throws an error that says what to type.
 * @param {string} text
 * @param {number} count
 */
export function typedLengths(text, count) {
  const parts = (count > 1 ? text.split(/[x×*]|\bby\b/i) : [text]).map((part) =>
    /^(.*[\d.])\s*(\p{L}*)$/u.exec(part.trim()),
  );
  const lengths = parts.map((part) => typedNumber(part?.[1] ?? ""));
  const [unit, ...others] = new Set(parts.flatMap((part) => part?.[2] || []));
  if (lengths.length === count && lengths.every((length) => length > 0) && unit && !others.length)
    return { lengths, unit };
  if (/\d,\d{3}\b/.test(text)) throw new Error("leave out the comma, or use a point for decimals");
  throw new Error(
    `type ${count > 1 ? "two lengths and their unit, such as 105 x 68 m" : "a length and its unit, such as 1.5 m"}`,
  );
}

/**
 * Such as "1 doubt" or "3 doubts".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
