import { configOrDefaults } from '../data/store/config';
import type { Feed } from '../domain/feed';
import { isNews } from '../domain/status';
import { oneLine } from '../domain/text';

/** Rings the bell and sends a terminal notification, once, when an agent finishes or comes to need a person. */
export function alertOnChanges(feed: Feed, root: string, write: (text: string) => void): void {
  let { agents: seen, unread } = feed.data;
  const statuses = new Map(seen.map(({ name, status }) => [name, status]));
  feed.subscribe(() => {
    const { agents } = feed.data;
    if (agents === seen) return;
    for (const { name, status, isStage } of agents) {
      const before = statuses.get(name);
      if (before === status) continue;
      statuses.set(name, status);
      const wasLoading = before === undefined && unread > 0;
      if (isStage && status === 'done') continue;
      if (wasLoading || !isNews(before, status) || !configOrDefaults(root).notify.bell) continue;
      write(`\u0007\u001b]9;mission-control: ${oneLine(name, 80)} (${status})\u001b\\`);
    }
    ({ agents: seen, unread } = feed.data);
  });
}
