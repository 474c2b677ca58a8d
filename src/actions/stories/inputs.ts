import * as v from 'valibot';
import { SANDBOXES } from '../../domain/agent';
import { variableName } from '../../domain/pipeline/config';
import { dollars, flag, promptText, wholeNumber } from '../inputs';

const text = v.optional(promptText);
export const atOnce = v.pipe(wholeNumber(1), v.maxValue(64, 'expected at most 64'));

/** What a resume can change as well. */
export const SETTING_INPUTS = {
  test: text,
  lint: text,
  typecheck: text,
  parallel: v.optional(atOnce),
  maxStories: v.optional(wholeNumber(1)),
  maxCost: v.optional(dollars),
};

export const SERVER_INPUTS = { address: text, namespace: text, taskQueue: text };

export const RunInputSchema = v.object({
  prd: text,
  from: v.optional(v.pipe(promptText, v.maxBytes(100_000, 'it is over 100000 bytes'))),
  target: text,
  ladder: v.optional(
    v.pipe(
      promptText,
      v.transform((names) => names.split(/[\s,]+/).filter(Boolean)),
    ),
  ),
  reviewer: text,
  maxAttempts: v.optional(wholeNumber(1), 3),
  ...SETTING_INPUTS,
  push: flag,
  sandbox: v.optional(v.picklist(SANDBOXES, `expected one of ${SANDBOXES.join(', ')}`)),
  env: v.optional(v.array(variableName), []),
  engine: v.optional(v.picklist(['runner', 'temporal'], 'expected runner or temporal')),
  ...SERVER_INPUTS,
  wait: flag,
});
