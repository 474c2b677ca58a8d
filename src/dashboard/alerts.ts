import type { Feed } from '../domain/feed';
import { isNews } from '../domain/status';
import { oneLine } from '../domain/text';

/** Rings the bell and sends a terminal notification, once, when an agent finishes or comes to need a person. */
export function alertOnChanges(feed: Feed, rings: () => boolean, write: (text: string) => void): void {
  let { agents: seen, loading } = feed.data;
  const statuses = new Map(seen.map(({ name, status }) => [name, status]));
  feed.subscribe(() => {
    const { agents } = feed.data;
    if (agents === seen) return;
    for (const { name, status, isManaged } of agents) {
      const before = statuses.get(name);
      if (before === status) continue;
      statuses.set(name, status);
      const wasLoading = before === undefined && loading > 0;
      if (isManaged && status === 'done') continue;
      if (wasLoading || !isNews(before, status) || !rings()) continue;
      write(`\u0007\u001b]9;mission-control: ${oneLine(name, 80)} (${status})\u001b\\`);
    }
    ({ agents: seen, loading } = feed.data);
  });
}
