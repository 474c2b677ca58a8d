import { createRequire } from 'node:module';
import type { calcPrice } from '@pydantic/genai-prices';
import type { BilledTokens } from '../../domain/usage';
import { bundlePath } from './paths';

/** When the pinned version of the package was published, which it does not say itself. A test compares the version. */
export const PRICE_LIST = { source: '@pydantic/genai-prices', version: '0.1.13', date: '2026-10-15' };

/** What the API charges for one request, in USD. Undefined for a model that the bundled list lacks. */
export function apiCost(model: string, tokens: BilledTokens): number | undefined {
  const library: { calcPrice: typeof calcPrice } = createRequire(__filename)(bundlePath('prices.js'));
  const { input, output, cacheRead, cacheWrite, cacheWriteHour = 0 } = tokens;
  const usage = {
    // The library counts cached tokens among the input, and hour-long cache writes among all cache writes.
    input_tokens: input + cacheRead + cacheWrite,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    cache_write_1h_tokens: Math.min(cacheWriteHour, cacheWrite),
  };
  return library.calcPrice(usage, model)?.total_price;
}
