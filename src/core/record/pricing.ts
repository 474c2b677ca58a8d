import { apiCost } from '../../data/store/api-prices';
import type { AgentSpec } from '../../domain/agent';
import type { Config, Price } from '../../domain/config';
import { type BilledTokens, NO_TOKENS, priceNames } from '../../domain/usage';

export interface Cost {
  cost: number;
  /** It rests on the price of an earlier model, or on usual rates for the cache. */
  estimated?: true;
}

type Payer = Pick<AgentSpec, 'harness' | 'model'>;

/** What a cached token usually costs, as a part of an input token's price. */
const USUAL_RATES = { cacheRead: 0.1, cacheWrite: 1.25, cacheWriteHour: 2 };

function listedCost(model: string | undefined, tokens: BilledTokens): Cost | undefined {
  for (const [at, name] of priceNames(model ?? '').entries()) {
    const cost = name ? apiCost(name, tokens) : undefined;
    if (cost !== undefined) return at ? { cost, estimated: true } : { cost };
  }
  return undefined;
}

/** How many input tokens cost as much as these cached ones. */
function asInput(model: string | undefined, cached: BilledTokens): Cost {
  const { cacheRead, cacheWrite, cacheWriteHour = 0 } = cached;
  if (!cacheRead && !cacheWrite) return { cost: 0 };
  const [listed, plain] = [
    listedCost(model, cached),
    listedCost(model, { ...NO_TOKENS, input: cacheRead + cacheWrite }),
  ];
  if (listed && plain?.cost) return { ...listed, cost: ((cacheRead + cacheWrite) * listed.cost) / plain.cost };
  const written = (cacheWrite - cacheWriteHour) * USUAL_RATES.cacheWrite + cacheWriteHour * USUAL_RATES.cacheWriteHour;
  return { cost: cacheRead * USUAL_RATES.cacheRead + written, estimated: true };
}

/** A rate for the cache that the config leaves out relates to its `input` as it does in the API's prices. */
function configuredCost(price: Price, model: string | undefined, tokens: BilledTokens): Cost {
  const { cacheRead, cacheWrite, cacheWriteHour } = tokens;
  const unrated = asInput(model, {
    ...NO_TOKENS,
    ...(price.cacheRead === undefined && { cacheRead }),
    ...(price.cacheWrite === undefined && { cacheWrite, cacheWriteHour }),
  });
  const cached = cacheRead * (price.cacheRead ?? 0) + cacheWrite * (price.cacheWrite ?? 0);
  return {
    ...unrated,
    cost: ((tokens.input + unrated.cost) * price.input + tokens.output * price.output + cached) / 1e6,
  };
}

/** A price is listed under the model's id, under the short name that the agent was given, or under the harness's name. */
function configuredPrice({ prices }: Config, payer: Payer, model: string | undefined): Price | undefined {
  const [shortName] = payer.model ? priceNames(payer.model) : [];
  const asGiven = shortName && model?.toLowerCase().includes(shortName) ? payer.model : undefined;
  const key = [model, asGiven, payer.harness].find((name) => name !== undefined && Object.hasOwn(prices, name));
  return key === undefined ? undefined : prices[key];
}

/** By the config's prices, or else the bundled ones. Undefined if neither has the model. */
export function costOf(
  config: Config,
  payer: Payer,
  model: string | undefined,
  tokens: BilledTokens,
): Cost | undefined {
  const price = configuredPrice(config, payer, model);
  return price ? configuredCost(price, model, tokens) : listedCost(model, tokens);
}

/** What to tell a user whose model has no price. */
export function priceHint(model: string): string {
  return `Add "prices": {${JSON.stringify(model)}: {"input": USD, "output": USD}}, per million tokens, to config.json`;
}
