import * as v from 'valibot';
import { RunSchema, RunStepSchema } from '../../../domain/pipeline/run';
import { orVersion1, version2, withDefaults } from './upgrade';

/** A run of version 1 had no probe and no usage limits, and built one story at a time. Temporal may still hold one too. */

const records = v.array(withDefaults({ unpricedTokens: 0, answered: true }));
const work = withDefaults({ hasCode: false, begunAt: null, conflicts: [], rejected: [] });
const STORY = { slot: 0, author: null, dropped: [] };
const PROGRESS = { isProbed: true, stages: [], open: [], limited: {}, waitsUntil: null };
const RUN = { ...PROGRESS, background: '', leftOut: [], warnings: [] };
const brief = { version: version2, settings: withDefaults({ parallel: 1 }) };
const stories = v.array(withDefaults(STORY, { stages: records, work: v.nullable(work) }));

export const AnyRunSchema = orVersion1(RunSchema, withDefaults(RUN, { ...brief, stories }));

export const AnyRunStepSchema = v.pipe(
  withDefaults({}, { run: withDefaults(RUN, brief), story: v.nullable(withDefaults(STORY)), work }),
  RunStepSchema,
);
