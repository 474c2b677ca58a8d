import { type QuotaReading, windowOf } from '../../domain/quota';

/** What the headers of a provider's response say of a subscription: Anthropic's, and those of a ChatGPT log-in. */
export function quotasIn(headers: Record<string, string>): QuotaReading[] {
  const numberAt = (name: string): number => Number.parseFloat(headers[name] ?? '');
  const anthropic = ['5h', '7d'].map((window) => ({
    window,
    usedPercent: Math.round(numberAt(`anthropic-ratelimit-unified-${window}-utilization`) * 1000) / 10,
    resetsAt: numberAt(`anthropic-ratelimit-unified-${window}-reset`) * 1000 || null,
  }));
  const chatGpt = ['primary', 'secondary']
    .filter((rank) => numberAt(`x-codex-${rank}-window-minutes`) > 0)
    .map((rank) => ({
      window: windowOf(numberAt(`x-codex-${rank}-window-minutes`)),
      usedPercent: numberAt(`x-codex-${rank}-used-percent`),
      resetsAt: numberAt(`x-codex-${rank}-reset-at`) * 1000 || null,
    }));
  return [...anthropic, ...chatGpt].filter(({ usedPercent }) => Number.isFinite(usedPercent) && usedPercent >= 0);
}
