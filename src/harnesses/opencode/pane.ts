import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import writeFileAtomic from 'write-file-atomic';
import { readState } from '../../core/fleet/state';
import { logError } from '../../data/os/debug-log';
import { readText, stampOf, statOf } from '../../data/os/files';
import { waitUntil } from '../../data/os/waiting';
import { AGENTS, choiceOf, modelAfterSwitch, splitArguments } from './choice';
import type { Link } from './link';
import { noteChoice } from './readings';
import { type Model, SessionMessageSchema } from './schemas';
import { defaultModel, modelMemory, modelNamed, nameOf, rememberedVariant } from './settings';

const LEAVING_MS = 150;
const ENTERING_MS = 1000;
const MOST_TRIES = 8;

interface PromptSettings {
  agent?: string;
  model?: Model;
  /** Such as the effort of its reasoning. */
  variant?: string;
}

/** What a prompt of ours is sent with. The terminal remembers a prompt's variant, so that must be the user's own. */
export function promptSettings(link: Link): PromptSettings {
  const [spec, last] = [link.spec(), link.session?.lastPrompt];
  const { agent = last?.agent, model = nameOf(last?.model) } = choiceOf(spec, readState(link.agent));
  const isAsBefore = model !== undefined && model === nameOf(last?.model);
  const variant =
    rememberedVariant(model ?? nameOf(defaultModel(spec.cwd))) ?? (isAsBefore ? last?.model?.variant : undefined);
  return { agent, model: modelNamed(model), variant: variant === 'default' ? undefined : variant };
}

export async function showSession({ api }: Link, sessionID: string): Promise<void> {
  await api.post('/tui/select-session', { sessionID }).catch((error) => logError('showing a session', error));
}

/**
 * The terminal drops a leaving and an entering that reach it together. As it enters, it writes the memory of models that
 * it read at its start. That tells us that it is in, and would undo what the user has since chosen in another OpenCode.
 */
async function enterAgain(link: Link, session: string): Promise<void> {
  const stamp = (): string => stampOf(statOf(modelMemory()));
  const memory = readText(modelMemory());
  for (let tries = 1; tries <= MOST_TRIES; tries++) {
    await link.api.post('/tui/execute-command', { command: 'session_new' });
    await delay(LEAVING_MS * tries);
    const before = stamp();
    await showSession(link, session);
    if (await waitUntil(() => stamp() !== before, ENTERING_MS)) break;
  }
  if (memory) await writeFileAtomic(modelMemory(), memory);
}

/** Whether a prompt that is typed in the terminal would go with another agent or model than one of ours. */
export function isPaneBehind(link: Link): boolean {
  const last = link.session?.lastPrompt;
  const shown = link.inPane ?? { agent: last?.agent, model: nameOf(last?.model) };
  const { agent = shown.agent, model = shown.model } = choiceOf(link.spec(), readState(link.agent));
  return agent !== shown.agent || model !== shown.model;
}

/**
 * No call sets the terminal's agent and model, and its `--model` would replace the one that OpenCode remembers. But it
 * takes those of a session's last prompt as it enters it. So the session gets a line that the model never sees.
 */
export async function switchPane(link: Link, session: string): Promise<void> {
  const hasPrompts = link.session?.lastPrompt !== undefined;
  const settings = promptSettings(link);
  const text = `Switched to ${[settings.agent, nameOf(settings.model)].filter(Boolean).join(', ')}`;
  const body = { ...settings, noReply: true, parts: [{ type: 'text', text, ignored: true }] };
  const { info } = v.parse(SessionMessageSchema, await link.api.post(`/session/${session}/message`, body));
  await (hasPrompts ? enterAgain(link, session) : showSession(link, session));
  noteChoice(link, info.agent ?? 'build', nameOf(info.model));
}

/** An approved plan is carried out with the plan's model, while the terminal turns to the one that it has for `build`. */
export async function followApproval(link: Link, session: string): Promise<void> {
  const { cwd, model, args } = link.spec();
  if (model ?? splitArguments(args).model) return switchPane(link, session);
  const own = modelAfterSwitch(cwd, AGENTS.plan, AGENTS.edit);
  if (own && link.inPane?.agent === AGENTS.edit) noteChoice(link, AGENTS.edit, own);
}
