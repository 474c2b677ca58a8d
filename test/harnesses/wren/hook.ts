import { type HookAdapter, RECORDING } from '../../../src/core/runtime/hooks/adapter';
import { beginTurn, finishRun } from '../../../src/core/runtime/hooks/steps';

export const adapter: HookAdapter = {
  name: 'wren',
  events: {
    UserPromptSubmit: [RECORDING, beginTurn],
    Stop: [RECORDING, ({ record }) => record(finishRun)],
  },
  modeOf: () => 'headless',
  hasBegun: () => false,
};
