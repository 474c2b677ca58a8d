const MOST_ENTRIES = 2000;

/** Most text on screen is the same from one frame to the next. */
export function remember<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    const hit = known.get(text);
    if (hit !== undefined) return hit;
    if (known.size >= MOST_ENTRIES) known.clear();
    const value = compute(text);
    known.set(text, value);
    return value;
  };
}
