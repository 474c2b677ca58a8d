import type { Driving, Seat } from '../../core/harness/driving';
import { isAlive } from '../../data/os/processes';
import { commandIn, type Prompt } from '../../domain/prompt';
import { messageOf, type Problem, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { type ServerCall, withOwnServer } from './app-server';
import { canBeServed, ownPermissions, settingOf, settingsFor } from './arguments';
import { NO_SERVER } from './channel';
import { commandOf, isBuiltIn, modelsOf, offerOf } from './offer';
import { keepsProfile } from './thread';

async function askCodex<T>({ args, cwd, state }: Seat, work: (call: ServerCall) => Promise<T>): Promise<T> {
  const home = state?.launch.home ?? process.env.CODEX_HOME;
  const place = { cwd, env: { ...process.env, CODEX_HOME: home || undefined } };
  try {
    return await withOwnServer(settingsFor(args, cwd).flags, place, ({ call }) => work(call));
  } catch (error) {
    const hint = 'Check that `codex` starts, and upgrade it if it is old.';
    throw new Refusal('harness_failed', `codex did not say what it offers: ${messageOf(error)}`, hint);
  }
}

/** Codex would put a note in the place of the image. A model that it does not know gets it. */
function blindness(prompt: Prompt, seat: Seat): Promise<Problem | undefined> {
  return askCodex(seat, async (call) => {
    const models = await modelsOf(call);
    const name = prompt.model ?? seat.state?.model ?? seat.model ?? settingOf(seat.args, 'model');
    const own = models.find(({ model, isDefault }) => (name ? model === name : isDefault));
    if (!own || own.inputModalities.includes('image')) return undefined;
    const able = models.flatMap(({ model, inputModalities }) => (inputModalities.includes('image') ? model : []));
    const hint = able.length ? `These do: ${listSome(able)}.` : 'Send it text.';
    return { code: 'no_images', message: `${own.model} takes no images.`, hint };
  });
}

function unserved(prompt: Prompt, { args, cwd, headless, state }: Seat): Problem | undefined {
  const isRunning = isAlive(state?.process ?? null);
  const isByHand = isRunning && !state?.launch.ours;
  const refusal = (hint: string): Problem => ({ code: 'not_supported', message: NO_SERVER, hint });
  if (headless) {
    const needsServer = prompt.mode === 'plan' || commandOf(prompt) === 'compact';
    if (!needsServer || settingsFor(args, cwd).isWhole) return undefined;
    const message = "This Codex's profile has settings that its app-server cannot be given, and that takes the server.";
    return {
      code: 'not_supported',
      message,
      hint: 'Put those settings in config.toml, or use a pane and its own commands.',
    };
  }
  if (isByHand) return refusal('Do it in its own terminal, or start it with spawn.');
  // All else has an argument, with which it can be launched.
  if (canBeServed(args, cwd) || !(isRunning || isBuiltIn(prompt) || prompt.mode === 'plan')) return undefined;
  return refusal('Do it in its own terminal. docs/harnesses.md lists the arguments that work with the server.');
}

/** In a pane, plan mode leaves the permissions as they are. */
function widening({ mode }: Prompt, { args, cwd, headless }: Seat): Problem | undefined {
  const profile = mode && (headless || mode !== 'plan') && ownPermissions(args, cwd);
  if (!profile) return undefined;
  const hint = 'Leave the mode out, or give Codex a sandbox yourself, as with `-- -s read-only`.';
  return { code: 'not_supported', message: keepsProfile(profile), hint };
}

export const CODEX_DRIVING: Driving = {
  modes: { plan: 'Plan', ask: 'read-only', edit: 'workspace-write' },
  modeArgument: /^(-s|--sandbox)|\bsandbox_mode\s*=/,
  survey: (seat) => askCodex(seat, offerOf),
  refuse(prompt, seat): Problem | undefined | Promise<Problem | undefined> {
    const name = commandOf(prompt);
    if (isBuiltIn(prompt) && (commandIn(prompt.text)?.args || prompt.images))
      return {
        code: 'not_supported',
        message: `Codex's /${name} takes nothing after it.`,
        hint: `Send /${name} alone.`,
      };
    if (name === 'compact' && !seat.state?.conversation && !seat.state?.inbox.prompt)
      return { code: 'no_conversation', message: 'There is nothing to compact yet.', hint: 'Send it a prompt first.' };
    return widening(prompt, seat) ?? unserved(prompt, seat) ?? (prompt.images && blindness(prompt, seat));
  },
};
