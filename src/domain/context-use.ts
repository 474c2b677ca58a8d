import type { ContextUse } from './events';

const NEARLY_FULL_PERCENT = 80;

function percentOf({ used, size }: ContextUse): number {
  return Math.round((used / size) * 100);
}

export function isNearlyFull(context: ContextUse | null): boolean {
  return context !== null && percentOf(context) >= NEARLY_FULL_PERCENT;
}

/** "42%", or "91% ⚠". */
export function contextText(context: ContextUse | null): string {
  return context ? `${percentOf(context)}%${isNearlyFull(context) ? ' ⚠' : ''}` : '';
}
