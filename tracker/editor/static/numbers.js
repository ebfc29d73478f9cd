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
