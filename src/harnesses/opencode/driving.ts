import { cpSync, existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Driving, Seat } from '../../core/harness/driving';
import { LAUNCHED_VARIABLE } from '../../core/harness/hooks/table';
import { readAs } from '../../core/harness/parsing';
import { duringScratch, makeFolder, realPath } from '../../data/os/files';
import { argumentsOf, isAlive, killProcessTree } from '../../data/os/processes';
import { runCommand } from '../../data/os/run-command';
import { type AgentState, isFree } from '../../domain/agent-state';
import { type Offer, OfferSchema } from '../../domain/offer';
import { commandIn, type Prompt } from '../../domain/prompt';
import { type Problem, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { AGENTS, allowsAll, choiceOf, splitArguments } from './choice';
import { folders } from './folders';
import { BUILT_IN } from './offer';
import { editAction, PermissionsSchema } from './permissions';
import { allSettings, CONFIG_VARIABLE, defaultModel, nameOf, settingsFailure, withPlugin } from './settings';

const SURVEY_SECONDS = 60;
const COMMAND_FOLDERS = [
  ...['command', 'commands', 'skill', 'skills'].map((name) => `.opencode/${name}`),
  ...['.claude/skills', '.agents/skills'],
];

/** A sandboxed agent may have written a plugin into its folder, which must not run out here. So only texts are copied. */
function withTextsOnly(cwd: string, copy: string): string {
  const isText = (path: string): boolean => {
    const stat = lstatSync(path);
    return stat.isDirectory() || (stat.isFile() && path.endsWith('.md'));
  };
  for (const folder of COMMAND_FOLDERS) {
    const path = join(realPath(cwd), folder);
    if (existsSync(path) && realPath(path) === path)
      cpSync(path, join(copy, folder), { recursive: true, filter: isText });
  }
  return makeFolder(copy);
}

function survey({ cwd, sandbox, state }: Seat): Promise<Offer> {
  return duringScratch(async (scratch) => {
    const [file, tag] = [join(scratch, 'offer.json'), crypto.randomUUID()];
    const folder = sandbox ? withTextsOnly(cwd, join(scratch, 'project')) : cwd;
    const env = {
      ...process.env,
      ...(typeof state?.launch.home === 'string' && { [folders().variable]: state.launch.home || undefined }),
      [CONFIG_VARIABLE]: withPlugin(process.env[CONFIG_VARIABLE], { file }, 'opencode-survey.js'),
      PWD: folder,
      // It may exit while it holds a lock in its state folder, which would keep a launch waiting for a minute.
      XDG_STATE_HOME: scratch,
      // The plugin that `setup` added then records nothing.
      PI_AGENT_NAME: tag,
      [LAUNCHED_VARIABLE]: tag,
    };
    const argv = ['opencode', 'debug', 'wait'];
    const { outcome, output } = await runCommand({ argv, cwd: folder, env, tag, timeoutSeconds: SURVEY_SECONDS });
    // Its MCP servers.
    await killProcessTree({ tag });
    const offer = readAs(OfferSchema, file);
    if (offer) return offer;
    const said = settingsFailure(output) ?? output.slice(-500);
    const message = `OpenCode did not list its commands and models: it ${outcome}. ${said}`.trim();
    throw new Refusal('no_offer', message, `Run \`opencode models\` in ${cwd} to see what is wrong.`);
  });
}

function hasSaidNothing(state: AgentState): boolean {
  const { conversation, recording, inbox } = state;
  return recording && isFree(state) && !inbox.queued && (!conversation || conversation.bytes === 0);
}

function refuseBuiltIn({ text, isCommand, images }: Prompt, { state }: Seat): Problem | undefined {
  const { name, args } = (isCommand && commandIn(text)) || {};
  if (!BUILT_IN.some((command) => command.name === name)) return undefined;
  if (!state || (name === 'compact' && hasSaidNothing(state)))
    return { code: 'no_conversation', message: `There is no conversation to ${name}.`, hint: 'Send it a task first.' };
  if (!args && !images?.length) return undefined;
  return { code: 'not_supported', message: `OpenCode's /${name} takes no text and no image.`, hint: 'Send it alone.' };
}

/** As far as the settings that count most tell. A pane knows them all, and looks again. */
function deniesEdits(cwd: string): boolean {
  const settings = allSettings(cwd);
  const permission = settings.map((each) => each.permission).find(Boolean);
  const build = { permission: settings.map(({ agent }) => agent?.build?.permission).find(Boolean) };
  const { success, output } = v.safeParse(PermissionsSchema, { permission, agents: { build } });
  return success && !process.env.OPENCODE_PERMISSION && editAction(output, {}) === 'deny';
}

function refuseMode({ mode }: Prompt, { cwd, args, state }: Seat): Problem | undefined {
  if (!mode) return undefined;
  const problem = (message: string, hint: string): Problem => ({ code: 'no_such_mode', message, hint });
  const byHand = state?.process && !state.launch.ours && isAlive(state.process) ? argumentsOf(state.process.pid) : [];
  const disabled = allSettings(cwd).map(({ agent }) => agent?.[AGENTS[mode]]?.disable);
  // A headless one would go on with its default agent.
  if (disabled.find((is) => is !== undefined))
    return problem(`Your settings disable OpenCode's agent ${AGENTS[mode]}.`, 'Leave the mode out.');
  if (mode !== 'plan' && deniesEdits(cwd))
    return problem('Your settings deny OpenCode all edits.', 'It has plan, or leave the mode out.');
  if (mode === 'ask' && allowsAll([...args, ...byHand]))
    return problem('With --auto, OpenCode asks nothing.', 'It has plan and edit.');
  if (splitArguments(byHand).agent)
    return problem('OpenCode was started by hand with --agent, so its terminal would not follow.', 'Press Tab there.');
  return undefined;
}

function refuseModel({ mode, model, images }: Prompt, seat: Seat, { models }: Offer): Problem | undefined {
  const ids = (some: Offer['models']): string => listSome(some.map(({ id }) => id));
  if (model && !models.some(({ id }) => id === model)) {
    const alike = models.filter(({ id }) => id.includes(model));
    const hint = models.length ? `It has ${ids(alike.length ? alike : models)}.` : 'Log in with `opencode auth login`.';
    return { code: 'no_such_model', message: `OpenCode has no model ${model}.`, hint };
  }
  const used = model ?? choiceOf({ ...seat, mode }, seat.state).model ?? nameOf(defaultModel(seat.cwd));
  // OpenCode would give the model a line of text in the image's place.
  if (!images?.length || !models.find(({ id }) => id === used)?.isTextOnly) return undefined;
  const able = ids(models.filter(({ isTextOnly }) => !isTextOnly));
  const hint = able ? `Add --model with one that does: ${able}.` : 'Leave the image out.';
  return { code: 'not_supported', message: `OpenCode's model ${used} takes no images.`, hint };
}

export const OPENCODE_DRIVING: Driving = {
  modes: AGENTS,
  modeArgument: /^--agent(=|$)/,
  survey,
  async refuse(prompt, seat, offer): Promise<Problem | undefined> {
    const problem = refuseBuiltIn(prompt, seat) ?? refuseMode(prompt, seat);
    return problem ?? (prompt.model || prompt.images?.length ? refuseModel(prompt, seat, await offer()) : undefined);
  },
};
