/**
 * Gives a function that keeps one value for each owner, as long as that lives. It calls `make` again only when one of
 * `inputs` is another than the last time.
 */
export function keeper<T>(): (owner: object, inputs: readonly unknown[], make: () => T) => T {
  const kept = new WeakMap<object, { inputs: readonly unknown[]; value: T }>();
  return (owner, inputs, make) => {
    const known = kept.get(owner);
    if (known?.inputs.every((input, at) => input === inputs[at])) return known.value;
    const value = make();
    kept.set(owner, { inputs, value });
    return value;
  };
}
