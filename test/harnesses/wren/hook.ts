import { type HookAdapter, RECORDING } from '../../../src/core/harness/hooks/adapter';
import { beginTurn, finishRun } from '../../../src/core/harness/hooks/steps';

export const adapter: HookAdapter = {
  name: 'wren',
  events: {
    UserPromptSubmit: [RECORDING, beginTurn],
    Stop: [RECORDING, ({ record }) => record(finishRun)],
  },
  modeOf: () => 'headless',
  hasBegun: () => false,
};
