/** For people, rounded down: whole KiB, or from 10 MiB whole MiB. */
export function formatBytes(bytes: number): string {
  const [unit, size] = bytes >= 10 * 2 ** 20 ? ['MiB', 2 ** 20] : ['KiB', 2 ** 10];
  return `${Math.floor(bytes / size).toLocaleString('en')} ${unit}`;
}
