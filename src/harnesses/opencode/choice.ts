import { parseArgs } from 'node:util';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import { isMode, type Mode } from '../../domain/prompt';
import { allSettings } from './settings';

/** OpenCode calls its modes agents. */
export const AGENTS: Record<Mode, string> = { plan: 'plan', ask: 'build', edit: 'build' };
const OWN = ' agent';

/** What OpenCode runs a prompt with. It has a default for what is left out. */
export interface Choice {
  agent?: string;
  /** As PROVIDER/ID. */
  model?: string;
}

/** The user may have an agent called `ask`, which is not our mode of that name. */
export function ownModeName(agent: string): string {
  return isMode(agent) && agent !== 'plan' ? agent + OWN : agent;
}

function agentOf(mode: string | null | undefined): string | undefined {
  return isMode(mode) ? AGENTS[mode] : (mode?.replace(new RegExp(`^(ask|edit)${OWN}$`), '$1') ?? undefined);
}

/** The agent and the model among the user's arguments, and the other arguments. */
export function splitArguments(args: readonly string[]): Choice & { others: string[] } {
  const options = { agent: { type: 'string' }, model: { type: 'string', short: 'm' } } as const;
  const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const ours = tokens.flatMap((token) => (token.kind === 'option' && Object.hasOwn(options, token.name) ? token : []));
  const places = ours.flatMap(({ index, inlineValue }) => (inlineValue ? index : [index, index + 1]));
  const given = (wanted: string): string | undefined => ours.findLast(({ name }) => name === wanted)?.value;
  return { agent: given('agent'), model: given('model'), others: args.filter((_, at) => !places.includes(at)) };
}

export function allowsAll(args: readonly string[]): boolean {
  return args.some((arg) => ['--auto', '--yolo', '--dangerously-skip-permissions'].includes(arg));
}

/** An agent may have a model of its own in the settings, which holds while that agent is in use. */
export function modelAfterSwitch(cwd: string, from: string, to: string): string | undefined {
  const settings = allSettings(cwd);
  const own = (name: string): string | undefined => settings.map(({ agent }) => agent?.[name]?.model).find(Boolean);
  return own(to) ?? (own(from) && settings.find(({ model }) => model)?.model);
}

/** It goes on as it last ran, unless the user has asked for something else. So no message takes it out of planning. */
export function choiceOf(
  spec: Pick<AgentSpec, 'cwd' | 'args' | 'mode' | 'model'>,
  state: Pick<AgentState, 'mode' | 'model'> | undefined,
): Choice {
  const given = splitArguments(spec.args);
  const last = agentOf(state?.mode);
  const agent = agentOf(spec.mode) ?? last ?? given.agent;
  const model =
    spec.model ??
    given.model ??
    (last && agent && last !== agent ? modelAfterSwitch(spec.cwd, last, agent) : undefined);
  return { agent, model: model ?? state?.model ?? undefined };
}
