import { whyOutOfReach } from './agent';
import { type AgentView, wasCutOff } from './agent-view';
import { withoutRepo } from './checkpoint';
import { command } from './command';
import type { Problem } from './refusal';
import type { ActionName } from './request';

type Rule = (agent: AgentView) => Problem | undefined;

const needsCheckpoints: Rule = ({ name, hasRepo }) => (hasRepo ? undefined : withoutRepo(name));

const RULES: Partial<Record<string, Rule>> = {
  attach: whyOutOfReach,
  send: whyOutOfReach,
  bisect: needsCheckpoints,
  branch: needsCheckpoints,
  check: needsCheckpoints,
  compare: needsCheckpoints,
  diff: needsCheckpoints,
  rollback: needsCheckpoints,
  retry: (agent) => whyOutOfReach(agent) ?? needsCheckpoints(agent),
  checkpoint({ name, recording }): Problem | undefined {
    const hint = `Switch it on with \`${command('killswitch', name, '--release')}\`.`;
    return recording ? undefined : { code: 'recording_off', message: `The recording of ${name} is off.`, hint };
  },
  pause(agent): Problem | undefined {
    const hint = `To let it go on, use \`${command('resume', agent.name)}\`.`;
    const crashed = { code: 'not_running', message: `${agent.name} has crashed, so there is nothing to pause.`, hint };
    return whyOutOfReach(agent) ?? (agent.status === 'crashed' ? crashed : undefined);
  },
  resume(agent): Problem | undefined {
    if (agent.pauseAsked || wasCutOff(agent) || agent.limit) return undefined;
    const hint = `To start it again, use \`${command('send', agent.name)} "…"\`.`;
    return { code: 'not_paused', message: `${agent.name} is not paused.`, hint };
  },
} satisfies Partial<Record<ActionName, Rule>>;

/** What tells why an action cannot work on an agent now. A command refuses by it, and a key goes faint. */
export function ruleOf(action: string): Rule | undefined {
  return RULES[action];
}
