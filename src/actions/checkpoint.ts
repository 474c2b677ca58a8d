import * as v from 'valibot';
import { takeCheckpoint } from '../core/record/checkpoint';
import { withRecording } from '../core/record/recording';
import { findAgent } from '../data/store/workspace';
import { checkpointId } from '../domain/checkpoint';
import { defineAction } from './action';
import { command } from './inputs';

export const checkpoint = defineAction({
  usage: 'checkpoint <agent>',
  summary: "Save an agent's folder and targets now",
  examples: ['checkpoint auth'],
  effect: 'changes',
  input: v.object({ agent: v.string() }),
  apply({ agent: name }, { root }) {
    const { id, commit } = withRecording(findAgent(root, name), (recording) => {
      const saved = takeCheckpoint(recording, { kind: 'manual', subject: 'checkpoint] by hand' });
      const facts = { id: checkpointId(saved), commit: saved.commit };
      recording.emit({ event: 'checkpoint', message: 'checkpoint', commit: facts.commit, checkpoint: facts.id });
      return facts;
    });
    return {
      message: `Saved ${name} as checkpoint ${id}.`,
      data: { agent: name, id, commit },
      next: [command('rollback', name, id), command('log', name)],
    };
  },
});
