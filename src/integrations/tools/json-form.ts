/**
 * Input that a schema has parsed may hold a `Date` or an `undefined`. This is its JSON form. What has none,
 * such as a `Map`, stays as it is, for the guard to refuse by its path.
 */
export function jsonFormOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value)) return value.map(jsonFormOf);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([name, field]) => [name, jsonFormOf(field)]));
}

/** Whether its JSON form lacks nothing but fields that are `undefined`. */
export function isPlainJson(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value).every(isPlainJson);
}
