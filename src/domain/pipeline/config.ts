import * as v from 'valibot';
import { DEFAULT_CHECK_MINUTES, minutes } from '../check';

const text = v.pipe(v.string(), v.nonEmpty());

const StoriesSchema = v.strictObject({
  ladder: v.optional(v.pipe(v.array(text), v.nonEmpty())),
  reviewer: v.optional(text),
  checkMinutes: v.optional(minutes, DEFAULT_CHECK_MINUTES),
  stageMinutes: v.optional(minutes, 60),
  remote: v.optional(v.pipe(text, v.regex(/^[^-]/, 'expected the name of a git remote')), 'origin'),
});

export const variableName = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable'));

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

export const PIPELINE_CONFIG = {
  stories: v.optional(StoriesSchema, {}),
  sandbox: v.optional(SandboxConfigSchema, {}),
  temporal: v.optional(TemporalSchema, {}),
};
