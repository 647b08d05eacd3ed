/** Unlike a spread, it keeps the prototype and the hidden fields that frameworks put on their objects. */
export function copyWith<T extends object>(original: T, changes: object): T {
  // oxlint-disable-next-line typescript/no-unsafe-return, typescript/no-unsafe-argument -- the library types both calls with `any`
  return Object.create(Object.getPrototypeOf(original), {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(changes),
  });
}
