import { execFile } from 'node:child_process';
import * as v from 'valibot';
import type { Driving, Seat } from '../../core/harness/driving';
import { flag, knownItems, knownLines, text } from '../../core/harness/parsing';
import { isAlive } from '../../data/os/processes';
import type { AgentState } from '../../domain/agent-state';
import type { Offer } from '../../domain/offer';
import type { Prompt } from '../../domain/prompt';
import { type Problem, Refusal } from '../../domain/refusal';
import { lastLines, listAll } from '../../domain/text';
import { stillAwaited } from './background';
import { hasMod } from './channel';
import { runnable } from './commands';
import { folders } from './folders';
import { STREAM, withoutParent } from './launch';
import { CLAUDE_MODES } from './modes';

const SURVEY_MS = 30_000;
/** It starts no MCP server, runs no hook and keeps no session. */
const QUIET = ['--strict-mcp-config', '--no-session-persistence', '--settings', '{"disableAllHooks":true}'];
/** The arguments that change which commands it has. */
const COMMAND_SOURCE = /^--(plugin-dir|add-dir|setting-sources)(=|$)/;
const MODEL_NAME = /claude|anthropic|^(default|best|opusplan|(opus|sonnet|haiku|fable)(\[1m\])?)$/;

const AnswerSchema = v.object({
  response: v.object({
    response: v.object({
      commands: knownItems(v.object({ name: v.string(), description: v.string(), argumentHint: text, builtin: flag })),
      models: knownItems(v.object({ value: v.string(), displayName: text })),
    }),
  }),
});

async function survey({ cwd, args, sandbox, state }: Seat): Promise<Offer> {
  const takesValue = (word = ''): boolean => COMMAND_SOURCE.test(word) && !word.includes('=');
  const sources = args.filter(
    (word, at) => COMMAND_SOURCE.test(word) || takesValue(args[at - 1]) || word === '--disable-slash-commands',
  );
  const home = state?.launch.home ?? undefined;
  const env = { ...process.env, ...withoutParent(process.env) };
  if (home !== undefined) env[folders().variable] = home || undefined;
  // A sandboxed agent may have written settings that name a program, and we are outside of its sandbox.
  const argv = ['-p', ...STREAM, ...QUIET, ...(sandbox ? ['--setting-sources', ''] : sources)];
  const { stdout, stderr } = await new Promise<{ stdout: string; stderr: string }>((resolve) => {
    const options = { cwd: sandbox ? '/' : cwd, env, timeout: SURVEY_MS, maxBuffer: 2 ** 26 };
    execFile('claude', argv, options, (error, stdout, stderr) =>
      resolve({ stdout, stderr: stderr || `${error ?? ''}` }),
    )
      .stdin?.on('error', () => undefined)
      .end('{"type":"control_request","request_id":"1","request":{"subtype":"initialize"}}\n');
  });
  const answer = knownLines(AnswerSchema, stdout.split('\n'))[0]?.response.response;
  if (!answer) {
    const message = `Claude Code did not list its commands. ${lastLines(stderr, 2).join(' ')}`.trim();
    throw new Refusal('no_offer', message, 'See whether `claude` starts in that folder.');
  }
  return {
    commands: runnable(answer.commands.map((one) => ({ ...one, hint: one.argumentHint, isBuiltIn: one.builtin }))),
    models: answer.models.map(({ value, displayName }) => ({ id: value, title: displayName })),
  };
}

/** Its own ways to change these would change the user's defaults, so it is started again on its conversation. */
export function needsRestart({ mode, model }: Prompt, state: AgentState): boolean {
  return (!!mode && mode !== state.mode) || (!!model && model !== state.model);
}

/** Why the process that runs in its pane cannot be given this prompt. */
export function whyNotInPane(prompt: Prompt, state: AgentState): Problem | undefined {
  const code = 'not_supported';
  if (needsRestart(prompt, state)) {
    const message = 'Claude Code has to be started again for another mode or model';
    const hint = 'In its own terminal, Shift+Tab changes the mode and /model the model.';
    if (!state.launch.ours) return { code, message: `${message}, and this one was started by hand.`, hint };
    const awaited = stillAwaited(state);
    if (awaited.length) return { code, message: `${message}, which would end ${listAll([...awaited], 'and')}.`, hint };
  }
  if (!state.process?.claimed || hasMod(state) || !(prompt.isCommand || prompt.images?.length)) return undefined;
  return {
    code,
    message: 'This Claude Code runs without our mod, so it takes only text from here.',
    hint: `Use its own terminal${state.launch.ours ? '' : ', or run `mission-control setup` and start it again'}.`,
  };
}

export const CLAUDE_DRIVING: Driving = {
  modes: CLAUDE_MODES,
  modeArgument: /^--permission-mode(=|$)/,
  survey,
  async refuse(prompt, { state, headless, model }, offer): Promise<Problem | undefined> {
    if (prompt.isCommand && prompt.images?.length) {
      const message = 'Claude Code takes no image with a command.';
      return { code: 'not_supported', message, hint: 'Send the image in a message of its own.' };
    }
    // At the start it takes any name, since a gateway has its own.
    if (state && prompt.model && prompt.model !== model && !MODEL_NAME.test(prompt.model)) {
      const models = (await offer()).models.map(({ id }) => id);
      const hint = `It has ${listAll(models, 'and')}, and takes a model's full name.`;
      if (!models.includes(prompt.model))
        return { code: 'no_such_model', message: `Claude Code has no model ${prompt.model}.`, hint };
    }
    return state && !headless && isAlive(state.process) ? whyNotInPane(prompt, state) : undefined;
  },
};
