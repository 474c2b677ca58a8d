import * as v from 'valibot';
import { LimitsSchema } from './agent';
import { DEFAULT_MAX_FILE_BYTES } from './bounds';
import { ChecksConfigSchema, DEFAULT_CHECK_MINUTES, minutes, PathsSchema } from './check';
import { EnvSchema, variableName } from './variables';

export const DEFAULT_HARNESS = 'pi';

const text = v.pipe(v.string(), v.nonEmpty());
const count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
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
  skills: v.optional(text),
  /** The one harness that a skill or a server is meant for, by its name. */
  only: v.optional(v.record(v.string(), harnessName), {}),
});

const BacklogSchema = v.strictObject({
  threshold: count,
  /** Who works on the shared tasks. Without it, the agent that added the last one does. */
  agent: v.optional(text),
});
export type BacklogConfig = v.InferOutput<typeof BacklogSchema>;

const StoriesSchema = v.strictObject({
  ladder: v.optional(v.pipe(v.array(text), v.nonEmpty())),
  reviewer: v.optional(text),
  checkMinutes: v.optional(minutes, DEFAULT_CHECK_MINUTES),
  stageMinutes: v.optional(minutes, 60),
  remote: v.optional(v.pipe(text, v.regex(/^[^-]/, 'expected the name of a git remote')), 'origin'),
});

export const PORTS_EACH = 10;
const port = v.pipe(count, v.minValue(1024), v.maxValue(65_535));

/** By default they lie above those of common servers, and below those that the system gives to connections. */
const PortsSchema = v.pipe(
  v.strictObject({ from: v.optional(port, 20_000), to: v.optional(port, 32_759) }),
  v.check(({ from, to }) => to - from + 1 >= PORTS_EACH, `expected room for at least ${PORTS_EACH} ports`),
);

const SandboxConfigSchema = v.strictObject({
  env: v.optional(v.array(variableName), []),
  read: v.optional(v.array(text), []),
  image: v.optional(v.pipe(text, v.regex(/^[^-]/, 'expected the name of an image')), 'mission-control-sandbox'),
  args: v.optional(v.array(v.string()), []),
});

const TemporalSchema = v.strictObject({
  address: v.optional(text),
  namespace: v.optional(text),
  taskQueue: v.optional(text),
  tls: v.optional(
    v.pipe(
      v.strictObject({ ca: v.optional(text), cert: v.optional(text), key: v.optional(text) }),
      v.check(({ cert, key }) => !cert === !key, 'expected both cert and key, or neither'),
    ),
  ),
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
  teardown: v.optional(v.string()),
  dev: v.optional(v.string()),
  env: v.optional(EnvSchema, {}),
  ports: v.optional(PortsSchema, {}),
  checks: v.optional(ChecksConfigSchema, {}),
  maxFileBytes: v.optional(positive, DEFAULT_MAX_FILE_BYTES),
  keepTurns: v.optional(v.pipe(positive, v.safeInteger()), 200),
  warnDiskBytes: v.optional(positive, 5_000_000_000),
  maxPauseSeconds: v.optional(v.pipe(positive, v.maxValue(3600)), 3600),
  prices: v.optional(v.record(v.string(), PriceSchema), {}),
  notify: v.optional(v.strictObject({ bell: v.optional(v.boolean(), true), command: v.optional(v.string()) }), {}),
  handoff: v.optional(HandoffSchema, {}),
  parity: v.optional(ParitySchema, {}),
  backlog: v.optional(BacklogSchema),
  leaseSeconds: v.optional(count, 1800),
  stories: v.optional(StoriesSchema, {}),
  sandbox: v.optional(SandboxConfigSchema, {}),
  temporal: v.optional(TemporalSchema, {}),
});
export type Config = v.InferOutput<typeof ConfigSchema>;

export function defaultConfig(): Config {
  return v.parse(ConfigSchema, {});
}
