import * as v from 'valibot';
import { type EventOf, type Tokens, TokensSchema, totalTokens } from './events';
import { formatSpend } from './text';

const BilledTokensSchema = v.object({
  ...TokensSchema.entries,
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteHour: v.optional(v.number()),
});
export type BilledTokens = v.InferOutput<typeof BilledTokensSchema>;

/** What one request used. `cost` is there if the harness gave one. */
export const UsageSchema = v.object({
  tokens: v.optional(BilledTokensSchema),
  cost: v.optional(v.number()),
  model: v.optional(v.string()),
});
export type Usage = v.InferOutput<typeof UsageSchema>;

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addTokens(a: Tokens, b: Tokens): Tokens {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
  };
}

/** No count goes below zero. */
export function subtractTokens(a: Tokens, b: Tokens): Tokens {
  const less = (kind: keyof Tokens): number => Math.max(0, a[kind] - b[kind]);
  return { input: less('input'), output: less('output'), cacheRead: less('cacheRead'), cacheWrite: less('cacheWrite') };
}

export function sumTokens(all: readonly Tokens[]): number {
  return all.reduce((sum, tokens) => sum + totalTokens(tokens), 0);
}

/** What counts against an agent's limits. */
export const SpentSchema = v.object({
  turns: v.number(),
  cost: v.nullable(v.number()),
  tokens: v.number(),
  costEstimated: v.boolean(),
  /** The tokens that `cost` lacks, by model. */
  unpriced: v.array(v.object({ model: v.optional(v.string()), tokens: TokensSchema })),
  /** What the open turn's reply used. It is counted with the turn's end. */
  reply: v.nullable(UsageSchema),
});

export function addUsage(spent: v.InferOutput<typeof SpentSchema>, event: EventOf<'turn_end' | 'usage'>): void {
  const { tokens, cost, model } = event;
  spent.tokens += totalTokens(tokens);
  spent.costEstimated ||= event.estimated === true;
  if (cost !== undefined) spent.cost = (spent.cost ?? 0) + cost;
  else if (tokens && totalTokens(tokens)) {
    const before = spent.unpriced.find((entry) => entry.model === model)?.tokens ?? NO_TOKENS;
    const others = spent.unpriced.filter((entry) => entry.model !== model);
    spent.unpriced = [...others, { model, tokens: addTokens(before, tokens) }];
  }
  if (event.event !== 'usage' || cost === undefined || tokens) return;
  if (event.backlog) spent.unpriced = spent.unpriced.filter((entry) => entry.model !== model);
  // A bare cost is the total that a harness named for the turns before it.
  else if (!model) spent.unpriced = [];
}

/** What an agent, or several, have cost so far. */
export interface Spend {
  /** USD at the API's prices. null while nothing has a price. */
  cost: number | null;
  tokens: number;
  /** The tokens that `cost` lacks, since their model has no price. */
  unpricedTokens: number;
  /** A part of `cost` rests on a price that we had to assume. */
  costEstimated: boolean;
}

/** "$1.20"; "~$1.20" for an estimate; "$1.20+" if it lacks a part; the tokens if nothing has a price. */
export function formatCost({ cost, tokens, unpricedTokens, costEstimated }: Spend): string {
  if (cost === null) return formatSpend(null, tokens);
  return `${costEstimated ? '~' : ''}${formatSpend(cost, 0)}${unpricedTokens ? '+' : ''}`;
}

/**
 * The names to look a model up by, best first. The first is the model itself, without what a cloud or a gateway adds.
 * The rest are its earlier minor versions, since a harness often gets a new model before the price list does:
 * `us.anthropic.claude-opus-5-2-v1:0` gives `claude-opus-5-2`, `claude-opus-5-1` and `claude-opus-5`.
 */
export function priceNames(model: string): string[] {
  const name = model.toLowerCase().replace(/^.*\/|^([a-z-]+\.)*anthropic\.|-v\d+:\d+$|\[.*\]$/g, '');
  const [, stem, separator, minor, rest] =
    /^(\D+\d+)([.-])(\d{1,2})(\D.*)?$/.exec(name.replace(/[-@]\d{8}$/, '')) ?? [];
  const earlier = Array.from(
    { length: Number(minor ?? 0) },
    (_, at) => `${stem}${at ? `${separator}${at}` : ''}${rest ?? ''}`,
  );
  return [name, ...earlier.reverse()];
}
