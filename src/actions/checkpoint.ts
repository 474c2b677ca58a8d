import * as v from 'valibot';
import { takeCheckpoint } from '../core/agent/checkpoint';
import { logOperation } from '../core/agent/operations';
import { withRecording } from '../core/agent/recording';
import { findAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { command } from './inputs';

export const checkpoint = defineAction({
  usage: 'checkpoint <agent>',
  group: 'Go back',
  summary: "Save an agent's folder and targets now",
  examples: ['checkpoint auth'],
  effect: 'changes',
  input: v.object({ agent: v.string() }),
  unavailable({ name, recording }) {
    const hint = `Switch it on with \`${command('killswitch', name, '--release')}\`.`;
    return recording ? undefined : { code: 'recording_off', message: `The recording of ${name} is off.`, hint };
  },
  apply({ agent: name }, { root }) {
    const commit = withRecording(findAgent(root, name), (recording) => {
      const saved = takeCheckpoint(recording, { kind: 'manual', subject: 'checkpoint] by hand' }).commit;
      logOperation(recording, { event: 'checkpoint', message: 'checkpoint', commit: saved });
      return saved;
    });
    return {
      message: `Saved ${name} as ${commit?.slice(0, 7)}.`,
      data: { agent: name, commit },
      next: [command('log', name)],
    };
  },
});
