import type { Limits } from '../../domain/agent';
import { type Config, priceFor } from '../../domain/config';
import { Refusal } from '../../domain/refusal';
import type { Harness } from './harness';

export function requireEnforceable(
  { maxCost }: Limits,
  harness: Harness,
  model: string | undefined,
  config: Config,
): void {
  if (maxCost === undefined || harness.reportsCost || priceFor(config, harness.name, model)) return;
  throw new Refusal(
    'no_price',
    `${harness.name} gives no cost for a turn, so a cost limit could not be enforced.`,
    `Add "prices": {"${model ?? harness.name}": {"input": USD, "output": USD}}, per million tokens, to config.json, or use --max-turns.`,
  );
}
