import { quote } from 'shell-quote';
import { formatDuration } from '../text';
import type { Goal, Loop, Monitor, Task, Trigger } from './items';

/** How items are put into words, for commands, wakes and screens alike. */

export const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

export function intervalText(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, length]) => ms % length === 0) ?? ['s', UNIT_MS.s];
  return `${ms / size}${unit}`;
}

/** In local time, as in 2031-05-04 09:30. */
export function dateText(time: number): string {
  return new Date(time).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
}

export function triggerText({ everyMs, cron, on, filter }: Trigger): string {
  const event = on && `on ${on}${filter ? `:${filter}` : ''}`;
  return [everyMs && `every ${intervalText(everyMs)}`, cron && `cron ${cron}`, event].filter(Boolean).join(', ');
}

export function nextFireText({ status, nextFireAt, trigger }: Loop, now: number): string {
  if (status !== 'active') return status;
  if (nextFireAt === null) return trigger.on ? 'on its event' : 'never';
  return nextFireAt > now ? `in ${formatDuration(nextFireAt - now + 999)}` : 'due';
}

export function commandText({ command }: Pick<Monitor, 'command'>): string {
  return command.length === 1 ? command.join('') : quote(command);
}

export function holderText({ status, claimedBy, leaseUntil }: Task, now: number): string {
  if (status !== 'in_progress' || leaseUntil === null) return claimedBy ?? '';
  const lease = leaseUntil > now ? `${formatDuration(leaseUntil - now)} left` : 'expired';
  return `${claimedBy ?? 'a person'}, ${lease}`;
}

export function progressText({ evidence }: Goal): string {
  return evidence.length ? `${evidence.filter(({ holds }) => holds).length}/${evidence.length}` : '';
}
