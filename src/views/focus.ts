import { useEffect } from 'react';
import type { Feed } from '../domain/feed';

/** Tells the feed what is on screen, whenever that changes. `undefined` tells it nothing. */
export function useFocus<Kind extends 'focus' | 'focusWork'>(
  feed: Feed,
  kind: Kind,
  focus: Parameters<Feed[Kind]>[0] | undefined,
): void {
  const json = JSON.stringify(focus);
  useEffect(() => (json === undefined ? undefined : feed[kind](JSON.parse(json))), [feed, kind, json]);
}
