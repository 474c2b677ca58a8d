import * as v from 'valibot';
import { bisectTurns } from '../core/checks/search';
import { interruptible } from '../data/os/interruption';
import { loadAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { command, seconds } from './inputs';

const DEFAULT_TIMEOUT_SECONDS = 1800;

export const bisect = defineAction({
  usage: 'bisect <agent> <command...>',
  summary: 'Find the first turn after which a command fails, in a scratch copy',
  examples: ['bisect auth -- npm test', 'bisect auth -- sh -c "make && ./check"'],
  options: {
    '--timeout <seconds>': `a run that takes longer has failed (default ${DEFAULT_TIMEOUT_SECONDS}; 0 is no limit)`,
  },
  effect: 'reads',
  input: v.object({
    agent: v.string(),
    command: v.pipe(v.array(v.string()), v.minLength(1, 'it is empty')),
    timeout: v.optional(seconds, DEFAULT_TIMEOUT_SECONDS),
  }),
  async apply({ agent: name, command: argv, timeout }, context) {
    const request = { agent: loadAgent(context.root, name), argv, timeoutSeconds: timeout };
    const found = await interruptible((stop) => bisectTurns(request, { ...context, stop }));
    if (!found) return { message: `The command passes after the last turn of ${name}.`, data: { turn: null } };
    const { turn, commit } = found.checkpoint;
    const lastGood = found.lastGood ?? 'start';
    const next = [command('diff', name, turn ?? 'start'), command('rollback', name, lastGood)];
    const message = [
      `Turn ${turn} is the first after which the command fails:`,
      ...found.output.map((line) => `  ${line}`),
    ].join('\n');
    return { message, data: { turn, commit, lastGood, output: found.output.join('\n'), next }, next };
  },
});
