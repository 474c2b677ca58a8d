import QuickLRU from 'quick-lru';

/** Caches `compute`, since most text on screen is the same from one frame to the next. */
export function remember<T>(compute: (text: string) => T): (text: string) => T {
  const cache = new QuickLRU<string, T>({ maxSize: 1000 });
  return (text) => {
    const hit = cache.get(text);
    if (hit !== undefined) return hit;
    const value = compute(text);
    cache.set(text, value);
    return value;
  };
}
