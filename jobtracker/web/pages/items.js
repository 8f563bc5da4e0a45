// A task's item as named columns. That of a table's row or of a JSON object is an object in JSON.

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context] Has a number as it was written, where the browser gives that.
 */
function keepDigits(_key, value, context) {
  const isRounded =
    typeof value === "number" && context?.source && context.source !== String(value);
  return isRounded ? context.source : value;
}

/**
 * @param {string} item
 * @returns {Map<string, string>} Empty for an item that has no columns.
 */
export function columnsOf(item) {
  try {
    const entries = item.startsWith("{") ? Object.entries(JSON.parse(item, keepDigits)) : [];
    return new Map(
      entries.map(([name, value]) => [
        name,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
    );
  } catch {
    return new Map();
  }
}
