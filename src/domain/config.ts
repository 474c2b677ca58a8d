import * as v from 'valibot';
import { LimitsSchema } from './agent';
import { AUTOMATION_CONFIG } from './automation/config';
import { DEFAULT_MAX_FILE_BYTES } from './bounds';
import { ChecksConfigSchema, PathsSchema } from './check';
import { PIPELINE_CONFIG } from './pipeline/config';

export const DEFAULT_HARNESS = 'pi';

const harnessName = v.pipe(v.string(), v.toLowerCase());
const positive = v.pipe(v.number(), v.finite(), v.gtValue(0));
const perMillion = v.pipe(v.number(), v.finite(), v.minValue(0));

const PriceSchema = v.strictObject({
  input: perMillion,
  output: perMillion,
  cacheRead: v.optional(perMillion),
  cacheWrite: v.optional(perMillion),
});
export type Price = v.InferOutput<typeof PriceSchema>;

export const gitName = v.pipe(v.string(), v.regex(/^[^-\s][^\s:~^?*[\\]*$/, 'expected a name as git spells it'));

const HandoffSchema = v.strictObject({ remote: v.optional(gitName), branch: v.optional(gitName) });

const ParitySchema = v.strictObject({
  source: v.optional(harnessName),
  skills: v.optional(v.pipe(v.string(), v.nonEmpty())),
  /** The one harness that a skill or a server is meant for, by its name. */
  only: v.optional(v.record(v.string(), harnessName), {}),
});

export const ConfigSchema = v.strictObject({
  version: v.optional(v.literal(1), 1),
  harness: v.optional(harnessName, DEFAULT_HARNESS),
  model: v.optional(v.string()),
  headless: v.optional(v.boolean(), false),
  mouse: v.optional(v.boolean(), true),
  args: v.optional(v.record(harnessName, v.array(v.string())), {}),
  limits: v.optional(LimitsSchema, {}),
  /** What to do at a provider's usage limit: `wait`, or the name of a harness to continue in. */
  onLimit: v.optional(
    v.pipe(v.string(), v.trim(), v.toLowerCase(), v.nonEmpty('expected "wait" or the name of a harness')),
  ),
  setup: v.optional(v.string()),
  setupInputs: v.optional(PathsSchema),
  checks: v.optional(ChecksConfigSchema, {}),
  maxFileBytes: v.optional(positive, DEFAULT_MAX_FILE_BYTES),
  keepTurns: v.optional(v.pipe(positive, v.safeInteger()), 200),
  warnDiskBytes: v.optional(positive, 5_000_000_000),
  maxPauseSeconds: v.optional(v.pipe(positive, v.maxValue(3600)), 3600),
  prices: v.optional(v.record(v.string(), PriceSchema), {}),
  notify: v.optional(v.strictObject({ bell: v.optional(v.boolean(), true), command: v.optional(v.string()) }), {}),
  handoff: v.optional(HandoffSchema, {}),
  parity: v.optional(ParitySchema, {}),
  ...AUTOMATION_CONFIG,
  ...PIPELINE_CONFIG,
});
export type Config = v.InferOutput<typeof ConfigSchema>;

export function defaultConfig(): Config {
  return v.parse(ConfigSchema, {});
}
