import type { Harness } from '../../core/runtime/harness';
import { bundlePath } from '../../data/store/paths';

/** Scripted agents that need no model. They edit real files, and go through the real recorder. */
export const demo: Harness = {
  name: 'demo',
  title: 'demo',
  reportsCost: true,
  steersItself: true,
  launch: ({ spec }) => ({ argv: [process.execPath, bundlePath('demo-agent.js'), ...spec.args] }),
  cut: (lines) => lines,
};
