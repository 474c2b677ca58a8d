import * as v from 'valibot';
import { hasMessage, queueMessage } from '../core/agent/inbox';
import { allowTurns, endPause, requestPause } from '../core/agent/intents';
import { withRecording } from '../core/agent/recording';
import { ensureListener } from '../core/runtime/control';
import { launchableHarness, whyOutOfReach } from '../core/runtime/lookup';
import { requireOwnProcess } from '../core/runtime/reach';
import { findAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { command } from './inputs';

const input = v.object({ agent: v.string() });

export const pause = defineAction({
  usage: 'pause <agent>',
  group: 'Run agents',
  summary: 'Hold an agent at its next turn boundary',
  examples: ['pause auth'],
  effect: 'changes',
  input,
  unavailable(view) {
    const hint = `To start it again, use \`${command('send', view.name)} "…"\`.`;
    const crashed = { code: 'not_running', message: `${view.name} has crashed, so there is nothing to pause.`, hint };
    return whyOutOfReach(view) ?? (view.status === 'crashed' ? crashed : undefined);
  },
  apply({ agent: name }, { root }) {
    const agent = findAgent(root, name);
    const isMidTurn = withRecording(agent, (recording) => {
      requireOwnProcess(agent, recording.state);
      requestPause(recording);
      return recording.state.open !== null;
    });
    const message = isMidTurn ? `${name} will pause when this turn ends.` : `${name} is paused.`;
    return { message, data: { agent: name }, next: [command('resume', name)] };
  },
});

export const resume = defineAction({
  usage: 'resume <agent>',
  group: 'Run agents',
  summary: 'Let a paused agent go on',
  examples: ['resume auth'],
  effect: 'changes',
  input,
  unavailable({ name, pauseAsked }) {
    const hint = `To start it again, use \`${command('send', name)} "…"\`.`;
    return pauseAsked ? undefined : { code: 'not_paused', message: `${name} is not paused.`, hint };
  },
  apply({ agent: name }, { root, harnesses }) {
    const agent = findAgent(root, name);
    withRecording(agent, (recording) => {
      const { state, spec } = recording;
      endPause(recording);
      if (state.suspended) {
        allowTurns(recording);
        queueMessage(recording, { text: 'You were paused. Go on where you left off.', cause: 'resume' });
      }
      if (hasMessage(agent)) ensureListener(recording, launchableHarness(harnesses, name, spec));
    });
    return { message: `${name} goes on.`, data: { agent: name }, next: [command('wait', name)] };
  },
});
