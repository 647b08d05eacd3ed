// One process may load this package twice: Next.js bundles it once for `instrumentation` and once for the routes.
// An app opens one runtime and keeps it on `globalThis`, so each copy meets the objects and the errors of the other.

/** The process's one value of this name. If the shape of the value changes, so must the name. */
export function processWide<T>(name: string, make: () => T): T {
  const key = Symbol.for(`handraise.${name}`);
  if (!Reflect.has(globalThis, key)) Object.defineProperty(globalThis, key, { value: make() });
  // oxlint-disable-next-line typescript/no-unsafe-return -- every copy makes the same type under this name
  return Reflect.get(globalThis, key);
}

type Class = Function & { prototype: object };

/** Makes `instanceof` hold for an instance of any copy's class. Its subclasses keep the usual test. */
export function recognizeAcrossCopies(own: Class, name: string): void {
  const mark = Symbol.for(`handraise.${name}`);
  Object.defineProperty(own.prototype, mark, { value: true });
  Object.defineProperty(own, Symbol.hasInstance, {
    value(this: Class, value: unknown) {
      return this === own
        ? mark in Object(value)
        : Object.prototype.isPrototypeOf.call(this.prototype, Object(value));
    },
  });
}

/**
 * For a class whose static methods read the private fields of their first argument, which only the class that made
 * it can. Each then hands an instance of another copy to that copy's method.
 */
export function forwardAcrossCopies(own: Class): void {
  for (const name of Object.getOwnPropertyNames(own)) {
    const method: unknown = Reflect.get(own, name);
    if (typeof method !== 'function') continue;
    Reflect.set(own, name, (instance: object, ...rest: unknown[]): unknown => {
      const maker = instance.constructor;
      const theirs: unknown = instance instanceof own ? undefined : Reflect.get(maker, name);
      const result: unknown = Reflect.apply(typeof theirs === 'function' ? theirs : method, maker, [
        instance,
        ...rest,
      ]);
      return result;
    });
  }
}
