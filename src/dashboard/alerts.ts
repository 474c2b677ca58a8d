import type { Feed } from '../domain/feed';
import { isNews } from '../domain/status';
import { oneLine } from '../domain/text';

/** Rings the bell and sends a terminal notification, once, when an agent finishes or comes to need a person. */
export function alertOnChanges(feed: Feed, rings: () => boolean, write: (text: string) => void): void {
  let { agents: seen, loading } = feed.data;
  const statuses = new Map(seen.map(({ label, status }) => [label, status]));
  feed.subscribe(() => {
    const { agents } = feed.data;
    if (agents === seen) return;
    for (const { label, status, isManaged } of agents) {
      const before = statuses.get(label);
      if (before === status) continue;
      statuses.set(label, status);
      const wasLoading = before === undefined && loading > 0;
      if (isManaged && status === 'done') continue;
      if (wasLoading || !isNews(before, status) || !rings()) continue;
      write(`\u0007\u001b]9;mission-control: ${oneLine(label, 80)} (${status})\u001b\\`);
    }
    ({ agents: seen, loading } = feed.data);
  });
}
