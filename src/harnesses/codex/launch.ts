import * as v from 'valibot';
import type { HarnessRun, Launch } from '../../core/harness/harness';
import { hooksOfOneRun, LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { remove } from '../../data/os/files';
import { bundlePath } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { Conversation } from '../../domain/checkpoint';
import type { Prompt } from '../../domain/prompt';
import { oneLine } from '../../domain/text';
import { type Place, type ServerCall, withOwnServer } from './app-server';
import { aloneOptions, argumentsFor, canBeServed, openingFor, providerIn, settingsFor } from './arguments';
import { CODEX_HOOKS } from './events';
import { socketLink } from './folders';
import { aloneText, commandOf, flagsAgainst, straySkills, textOf } from './offer';
import { wasPlanning } from './readings';
import { headerOf, installSession } from './rollout';
import { OpenedSchema, planning, type Thread } from './thread';
import { trustedFlags } from './trust';

/** What a job of ours that runs Codex needs to know. */
export const JobSchema = v.object({
  root: v.string(),
  name: v.string(),
  /** The flags for our hooks. */
  hooks: v.array(v.string()),
  /** The conversation to go on from. */
  session: v.optional(v.string()),
});
export type Job = v.InferOutput<typeof JobSchema>;

function sessionOf(conversation: Conversation | null, { args }: AgentSpec): string | undefined {
  if (!conversation) return undefined;
  return conversation.origin ? installSession(conversation.file, providerIn(args)) : headerOf(conversation.file)?.id;
}

function imageFlags({ images = [] }: Prompt): string[] {
  return images.map(({ path }) => `--image=${path}`);
}

/** Codex's arguments in a pane, as one process. */
export async function aloneArguments({ hooks, session }: Job, spec: AgentSpec, prompt?: Prompt): Promise<string[]> {
  // It may not come to be in plan mode, and must change nothing all the same.
  const mode = spec.mode === 'plan' ? 'ask' : spec.mode;
  const args = aloneOptions(argumentsFor({ ...spec, mode }), spec.cwd);
  const text = prompt ? [...imageFlags(prompt), '--', await aloneText(prompt, spec)] : [];
  // Its shared daemon would outlive it, and give our hooks another agent's environment.
  return [...(session ? ['resume', session] : []), ...hooks, '-C', spec.cwd, '--no-daemon', ...args, ...text];
}

/** Opens a headless agent's thread as `codex exec` would. */
export async function openThread(call: ServerCall, spec: AgentSpec, threadId: string | undefined): Promise<Thread> {
  const params = { ...openingFor(argumentsFor(spec), spec.cwd), cwd: spec.cwd };
  const opening = threadId
    ? call('thread/resume', { ...params, threadId, excludeTurns: true })
    : call('thread/start', params);
  return v.parse(OpenedSchema, await opening);
}

/** `codex exec` has no argument for plan mode, but keeps the mode of a thread that it resumes. Gives that thread. */
function setMode({ spec, prompt }: HarnessRun, place: Place, session: string | undefined): Promise<string> {
  const flags = [...settingsFor(spec.args, spec.cwd).flags, '--disable=hooks'];
  return withOwnServer(flags, place, async ({ call, next }) => {
    const { id: threadId, settings } = await openThread(call, spec, session);
    // A thread with no prompt is saved only once it has a name.
    if (!session) await call('thread/name/set', { threadId, name: oneLine(prompt?.text ?? '', 36) });
    const change = { threadId, ...planning(spec.mode === 'plan', settings) };
    await Promise.all([next('thread/settings/updated', threadId), call('thread/settings/update', change)]);
    return threadId;
  });
}

async function execArguments(run: HarnessRun, prompt: Prompt, { hooks, session }: Job): Promise<string[]> {
  const { spec, env, conversation } = run;
  const place = { cwd: spec.cwd, env };
  const isPlanning = !!conversation && wasPlanning(conversation.file);
  const thread = spec.mode && isPlanning !== (spec.mode === 'plan') ? await setMode(run, place, session) : session;
  const against = flagsAgainst(await straySkills(prompt, spec, env));
  const args = argumentsFor(spec).filter((word) => word !== '--skip-git-repo-check');
  const options = [...hooks, ...against, '-C', spec.cwd, '--skip-git-repo-check', ...args];
  return ['exec', ...options, ...(thread ? ['resume', thread] : []), ...imageFlags(prompt), '--', '-'];
}

export async function launch(run: HarnessRun): Promise<Launch> {
  const { agent, spec, prompt, conversation } = run;
  // One that was killed has left it.
  remove(socketLink(agent));
  const hooks = await trustedFlags(hooksOfOneRun(CODEX_HOOKS, spec), spec.cwd, run.env);
  const job = { root: agent.root, name: agent.name, hooks, session: sessionOf(conversation, spec) };
  const env = { [LAUNCHED_VARIABLE]: agent.name };
  const asJob = (bundle: string): Launch => ({
    argv: [process.execPath, bundlePath(bundle), JSON.stringify(job)],
    env,
  });
  if (spec.headless && prompt) {
    if (commandOf(prompt) === 'compact') return asJob('codex-compact.js');
    return { argv: ['codex', ...(await execArguments(run, prompt, job))], env, input: textOf(prompt) };
  }
  if (canBeServed(spec.args, spec.cwd)) return asJob('codex-pane.js');
  return { argv: ['codex', ...(await aloneArguments(job, spec, prompt))], env };
}
