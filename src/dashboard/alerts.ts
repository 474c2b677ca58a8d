import { waitsForText } from '../domain/agent-state';
import type { Feed } from '../domain/feed';
import { isNearlyUsed, isSameWindow, quotaText } from '../domain/quota';
import { isNews } from '../domain/status';
import { oneLine, visible } from '../domain/text';

/** Rings the bell and sends a terminal notification, once, when an agent finishes or comes to need a person, and when a quota nears its end. */
export function alertOnChanges(feed: Feed, rings: () => boolean, write: (text: string) => void): void {
  let { agents: seen, loading } = feed.data;
  const statuses = new Map(seen.map(({ label, status }) => [label, status]));
  const alert = (text: string): void => {
    if (rings()) write(`\u0007\u001b]9;mission-control: ${text}\u001b\\`);
  };
  const told = feed.data.quotas.filter(isNearlyUsed);
  feed.subscribe(() => {
    const { agents, quotas } = feed.data;
    for (const quota of quotas.filter(isNearlyUsed)) {
      if (told.some((other) => isSameWindow(other, quota))) continue;
      told.push(quota);
      alert(oneLine(quotaText(quota, Date.now())));
    }
    if (agents === seen) return;
    for (const { label, status, isManaged, waitsFor } of agents) {
      const before = statuses.get(label);
      if (before === status) continue;
      statuses.set(label, status);
      const wasLoading = before === undefined && loading > 0;
      if (isManaged && status === 'done') continue;
      if (wasLoading || !isNews(before, status)) continue;
      alert(`${oneLine(label, 80)} (${oneLine(visible(waitsForText({ waitsFor }) ?? status), 120)})`);
    }
    ({ agents: seen, loading } = feed.data);
  });
}
