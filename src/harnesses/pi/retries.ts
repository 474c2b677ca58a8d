import * as v from 'valibot';
import { readAs } from '../../core/harness/parsing';
import { folders } from './folders';

const RetrySchema = v.object({
  enabled: v.fallback(v.boolean(), true),
  maxRetries: v.fallback(v.number(), 3),
  baseDelayMs: v.fallback(v.number(), 2000),
});
const SettingsSchema = v.object({ retry: RetrySchema });
const SLACK_MS = 1500;

/**
 * The old line of pi does not say whether it will retry a failed request. This is how long to wait for a retry after
 * that many failures in a row, by its own settings: 0 if none can come.
 */
export function retryWindowMs(failures: number, cwd: string): number {
  const files = [`${cwd}/.pi/settings.json`, folders().settings];
  const [chosen] = files.flatMap((file) => readAs(SettingsSchema, file) ?? []);
  const { enabled, maxRetries, baseDelayMs } = chosen?.retry ?? v.parse(RetrySchema, {});
  return enabled && failures <= maxRetries ? baseDelayMs * 2 ** (failures - 1) + SLACK_MS : 0;
}
