import type { Harness } from '../../core/harness/harness';
import { bundlePath } from '../../data/store/paths';
import { DEMO_HARNESS } from '../../domain/agent';
import { DEMO_DRIVING } from './offer';
import { DEMO_TRANSCRIPT } from './transcript';

/** Scripted agents that need no model. They edit real files, and go through the real recorder. */
export const demo: Harness = {
  name: DEMO_HARNESS,
  title: 'demo',
  reportsCost: true,
  steersItself: true,
  launch: ({ spec }) => ({ argv: [process.execPath, bundlePath('demo-agent.js'), ...spec.args] }),
  transcript: DEMO_TRANSCRIPT,
  driving: DEMO_DRIVING,
};
