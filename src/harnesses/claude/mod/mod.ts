import type { Engine, On } from './api';
import { isHeldUp, registerEntering } from './entering';
import { forgetBrief, hand, interrupt, isAtRest, noteBriefed, registerHanding } from './handing';
import { DRAFT, HELD_UP, REQUESTS } from './protocol';
import { afterReply, askForFolder, hasNews, registerTelling, report, requestFolder } from './telling';

/** Our code inside Claude Code. In a pane it takes our requests, and everywhere it tells what only Claude Code knows. */

const TICK_MS = 100;
/** No event tells of a new skill, so the mod looks for changes this often. */
const TICKS_PER_LOOK = 10;

let ticks = 0;
let isServing = false;
/** The draft in the folder is then this process's own. */
let hasSavedDraft = false;

async function takeRequests($: Engine, folder: string): Promise<void> {
  const names = (await $.fs.list(folder)).map(({ name }) => name);
  const claim = async (name: string): Promise<string> => {
    const text = await $.fs.read(`${folder}/${name}`);
    await $.fs.remove(`${folder}/${name}`);
    return text;
  };
  if (names.includes(REQUESTS.interrupt)) {
    await claim(REQUESTS.interrupt);
    await interrupt($);
  }
  if (names.includes(DRAFT) && !hasSavedDraft) {
    const text = await $.fs.read(`${folder}/${DRAFT}`);
    if (!text || (await $.prompt.fill({ text, mode: 'append' })).isFilled) await claim(DRAFT);
  } else if (names.includes(REQUESTS.saveDraft)) {
    hasSavedDraft = true;
    await $.fs.write(`${folder}/${REQUESTS.saveDraft}`, (await $.prompt.read()).text);
    await $.fs.rename(`${folder}/${REQUESTS.saveDraft}`, `${folder}/${DRAFT}`);
  }
  if (!names.includes(REQUESTS.prompt) || !isAtRest()) return;
  if (await isHeldUp($)) await $.fs.write(`${folder}/${HELD_UP}`, '');
  else void hand($, JSON.parse(await claim(REQUESTS.prompt)));
}

async function serve($: Engine): Promise<void> {
  if (isServing) return;
  isServing = true;
  try {
    if (hasNews() || (++ticks % TICKS_PER_LOOK === 0 && isAtRest())) await report($);
    const folder = requestFolder();
    if (folder) await takeRequests($, folder);
  } catch (error) {
    $.ui.log(String(error), { to: 'debug' });
  } finally {
    isServing = false;
  }
}

export function register(on: On): void {
  registerTelling(on);
  registerHanding(on);
  registerEntering(on);
  on('session.start', ($, event, next) => {
    askForFolder();
    if (event.isInteractive) $.clock.every(TICK_MS, () => void serve($));
    return next(event);
  });
  on('classic.SessionStart', async (_, event, next) => {
    // A compaction renews the brief by itself.
    if (event.source !== 'compact') forgetBrief();
    // That there is a `told` is how we know that mods are on.
    const result = await next({ ...event, told: {} });
    askForFolder();
    return result;
  });
  on('classic.PostToolBatch', async ($, event, next) => {
    if (event.agent_id) return next(event);
    await noteBriefed($);
    return next(await afterReply($, event));
  });
}
