import type { Limits } from '../../domain/agent';
import type { Config } from '../../domain/config';
import { Refusal } from '../../domain/refusal';
import { NO_TOKENS, priceNames } from '../../domain/usage';
import type { Harness } from '../harness/harness';
import { costOf, priceHint } from '../record/pricing';

export function noPrice(model: string): Refusal {
  const message = `The model ${model} has no price, so a cost limit cannot be kept.`;
  return new Refusal('no_price', message, `${priceHint(model)}, or use --max-turns.`);
}

/**
 * Refuses a cost limit for a model that is known to have no price. Which model a harness takes by default, or for a
 * short name such as `sonnet`, shows only in its first reply. If that one has no price, the agent stops there.
 */
export function requireEnforceable(
  { maxCost }: Limits,
  harness: Harness,
  model: string | undefined,
  config: Config,
): void {
  if (maxCost === undefined || harness.reportsCost || !model) return;
  const isShortName = !/\d/.test(priceNames(model)[0] ?? '');
  if (!isShortName && !costOf(config, { harness: harness.name, model }, model, NO_TOKENS)) throw noPrice(model);
}
