import * as v from 'valibot';
import { requestPause } from '../core/record/intents';
import { withRecording } from '../core/record/recording';
import { requireOwnProcess } from '../core/runtime/reach';
import { findAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { command } from './inputs';

export const pause = defineAction({
  usage: 'pause <agent>',
  summary: 'Hold an agent at its next turn boundary',
  examples: ['pause auth'],
  effect: 'changes',
  input: v.object({ agent: v.string() }),
  apply({ agent: name }, { root }) {
    const agent = findAgent(root, name);
    const isMidTurn = withRecording(agent, (recording) => {
      requireOwnProcess(agent, recording.state);
      requestPause(recording);
      return recording.state.turn.stage === 'open';
    });
    const message = isMidTurn ? `${name} will pause when this turn ends.` : `${name} is paused.`;
    return { message, data: { agent: name }, next: [command('resume', name)] };
  },
});
