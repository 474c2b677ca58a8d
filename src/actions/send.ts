import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { specOf } from '../core/agent/recording';
import { deliver } from '../core/runtime/control';
import { requireEnforceable } from '../core/runtime/cost-limit';
import { launchableHarness, whyOutOfReach } from '../core/runtime/lookup';
import { readConfig } from '../data/store/config';
import { findAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { command, LIMIT_OPTIONS, limitInputs, limitsOf, promptText } from './inputs';

export const send = defineAction({
  usage: 'send <agent> <text>',
  group: 'Run agents',
  summary: 'Give an agent a message. It waits until the agent is free, and resumes one that has exited',
  examples: ['send auth "Now add a test for it"', 'send auth "Go on" --max-turns 60'],
  options: LIMIT_OPTIONS,
  effect: 'changes',
  input: v.object({ agent: v.string(), text: promptText, ...limitInputs }),
  unavailable: whyOutOfReach,
  apply(input, { root, harnesses }) {
    const { agent: name, text } = input;
    const agent = findAgent(root, name);
    const spec = specOf(agent);
    if (input.maxCost)
      requireEnforceable(input, launchableHarness(harnesses, name, spec), spec.model, readConfig(root));
    const { status, alive, pauseAsked } = viewAgent(agent);
    deliver(agent, harnesses, { text }, limitsOf(input));
    const queued = pauseAsked || (alive && status !== 'idle' && status !== 'error');
    return {
      message: queued ? `Queued for ${name}, which is ${pauseAsked ? 'paused' : status}.` : `Sent to ${name}.`,
      data: { agent: name, queued },
      next: [command(pauseAsked ? 'resume' : 'wait', name)],
    };
  },
});
