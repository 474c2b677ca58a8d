import type { Engine, On, Usage } from './api';
import type { Told } from './protocol';

/**
 * The mod tells our hook what Claude Code knows of itself. Where that hook runs anyway, it adds to the hook's input,
 * which costs no process and reaches out of a sandbox. For what changes in between, it runs the hook itself.
 */

/** Where our requests come. The hook names it, if it records this session. */
let folder: string | undefined;
let hasAsked = true;
let unsent: Told = {};
/** What was last told, each part as JSON. */
const known = new Map<string, string>();
let measured: { key: string; window: number } | undefined;

export function requestFolder(): string | undefined {
  return folder;
}

export function tellSoon(told: Told): void {
  unsent = { ...unsent, ...told };
}

export function hasNews(): boolean {
  return folder ? Object.keys(unsent).length > 0 : !hasAsked;
}

function remember(told: Told): Told {
  for (const [key, value] of Object.entries(told)) known.set(key, JSON.stringify(value));
  return told;
}

export async function currentMode($: Engine): Promise<string> {
  return (await $.state.get({ plugin: 'engine', key: 'mode' })).value;
}

/** A window that the user has set is where it compacts. One of its own choosing, it raises as that fills. */
async function contextOf($: Engine, { tokens, window }: Usage['context']): Promise<Told['context']> {
  const key = `${tokens} of ${window}`;
  if (tokens && measured?.key !== key) {
    // The summary is worked out with no request.
    const { breakdown } = (await $.session.usage({ breakdown: 'summary' }).catch(() => undefined))?.context ?? {};
    const isSet = breakdown && /^(env|settings)$/.test(breakdown.autocompactSource);
    measured = { key, window: isSet ? breakdown.rawMaxTokens : window };
  }
  return { tokens, window: measured?.key === key ? measured.window : window };
}

async function readings($: Engine): Promise<Told> {
  const [mode, model, { context, rateLimits }] = await Promise.all([
    currentMode($),
    $.session.model(),
    $.session.usage(),
  ]);
  return { mode, model, context: await contextOf($, context), rateLimits };
}

async function offer($: Engine): Promise<Told['offer']> {
  const commands = (await $.command.list()).map(({ name, description, source, plugin }) => ({
    name,
    description,
    isBuiltIn: source === 'builtin' || !!plugin?.startsWith('cc-plugin-'),
  }));
  return { commands, models: (await $.config.list()).find(({ key }) => key === 'model')?.options ?? [] };
}

/** Runs our hook, if anything has changed. What it did not take is told again the next time. */
export async function report($: Engine): Promise<void> {
  if (!folder && hasAsked) return;
  hasAsked = true;
  const now = Object.entries({ ...(await readings($)), offer: await offer($) });
  const changes = Object.fromEntries(now.filter(([key, value]) => known.get(key) !== JSON.stringify(value)));
  const told = { ...changes, ...unsent };
  if (folder && !Object.keys(told).length) return;
  unsent = {};
  const stdin = JSON.stringify({
    hook_event_name: 'Report',
    session_id: await $.session.id(),
    transcript_path: (await $.session.info()).transcriptPath,
    cwd: await $.session.cwd(),
    told,
  });
  const argv = JSON.parse(await $.fs.read(`${$.plugin.root}/report.json`));
  const { stdout } = await $.process.run(argv, { cwd: $.plugin.root, stdin }).catch(() => ({ stdout: '' }));
  if (!stdout) {
    unsent = { ...told, ...unsent };
    return;
  }
  folder = JSON.parse(stdout).hookSpecificOutput.folder;
  remember(changes);
}

export function askForFolder(): void {
  hasAsked = false;
}

export async function afterReply<Event>($: Engine, event: Event): Promise<Event> {
  return { ...event, told: remember(await readings($)) };
}

export function registerTelling(on: On): void {
  on('classic.Stop', async ($, event, next) => next(await afterReply($, event)));
  on('classic.StopFailure', async ($, event, next) => next(await afterReply($, event)));
  on('classic.PostModelSwitch', (_, event, next) => {
    if (/^(command|picker)$/.test(event.source)) tellSoon({ pickedModel: event.requested_model ?? 'default' });
    return next(event);
  });
}
