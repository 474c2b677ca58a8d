import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as v from 'valibot';
import { readFleet } from '../../core/fleet/fleet-reader';
import { copyPath, copyState } from '../../core/harness/install/copy';
import { harnessesWith, isInstalled } from '../../core/harness/lookup';
import { findMoves, mendMoves, movesOf, type Relocation } from '../../core/upkeep/moves';
import { shortPath } from '../../data/os/home';
import { PRICE_LIST } from '../../data/store/api-prices';
import { configOrDefaults, configuredHarness } from '../../data/store/config';
import { moveNotes } from '../../data/store/notes';
import { readProjectFile, requireTrusted } from '../../data/store/project';
import { moveSentPrompts } from '../../data/store/sent-prompts';
import { checkWorkspace, workspaceIfAny } from '../../data/store/workspace';
import { errorCode, messageOf, problemOf } from '../../domain/refusal';
import { listSome, oneLine, plural } from '../../domain/text';
import { hasCommands, propose } from '../../features/proposal/propose';
import {
  changeFor,
  type Installable,
  isInstallable,
  readReceipt,
  type SetupChange,
} from '../../features/setup/changes';
import { relocateRuns } from '../../features/stories/store';
import { type Context, defineAction } from '../action';
import { command, flag, namesOf } from '../inputs';
import { findProject, proposalLines } from './project';

/** A `note` is something that the user may well do without. Only a `problem` fails the command. */
interface Finding {
  check: string;
  status: 'ok' | 'note' | 'problem';
  message: string;
  hint?: string;
  proposal?: object;
}

interface Program {
  name: string;
  least: string;
  /** The newest version that was tried, for a program whose releases have broken things before. */
  newest?: string;
  /** How to get it. */
  cure: string;
  /** Set for one that is optional: what goes without it. */
  loss?: string;
}

const GLYPHS = { ok: '✓', note: '·', problem: '✗' };
const ANSWER_MS = 20_000;
const GIT: Program = { name: 'git', least: '2.32', cure: 'Install git 2.32 or later.' };
const TMUX: Program = {
  name: 'tmux',
  least: '3.2',
  newest: '3.7',
  cure: 'Install tmux 3.2 or later.',
  loss: 'agents run headless',
};

function problem(check: string, message: string, hint?: string): Finding {
  return { check, status: 'problem', message, hint };
}

function failure(check: string, error: unknown): Finding {
  const { message, hint } = problemOf(error);
  return problem(check, message, hint);
}

async function checkProgram(
  { name: check, least, newest, cure: hint, loss }: Program,
  flag = '--version',
): Promise<Finding> {
  const status = loss ? 'note' : 'problem';
  try {
    const { stdout, stderr } = await promisify(execFile)(check, [flag], { timeout: ANSWER_MS });
    const version = /\d+(\.\d+)+/.exec(stdout + stderr)?.[0];
    if (!version) return { check, status: 'note', message: `It names no version: ${oneLine(stdout, 80)}`, hint };
    const comparedTo = (other: string): number => version.localeCompare(other, 'en', { numeric: true });
    if (newest && comparedTo(newest) > 0) {
      const message = `${version} is newer than ${newest}, the newest that is known to work.`;
      return { check, status: 'note', message };
    }
    if (comparedTo(least) >= 0) return { check, status: 'ok', message: version };
    return { check, status, message: `${version} is older than ${least}, the oldest that is known to work.`, hint };
  } catch (error) {
    if (errorCode(error) !== 'ENOENT')
      return problem(check, `It does not start. ${oneLine(messageOf(error), 300)}`, hint);
    return { check, status, message: `It is not on the PATH${loss ? `, so ${loss}` : ''}.`, hint };
  }
}

function checkFleet(context: Context): Finding[] {
  const check = 'workspace';
  try {
    const { root } = context;
    const exists = checkWorkspace(root);
    const { agents, warnings } = readFleet(root);
    const failing = agents.filter(({ recordingError }) => recordingError);
    const hint = `The first spawn makes one, and so does \`${command('setup', '--here')}\`.`;
    const found: Finding =
      exists || agents.length
        ? { check, status: 'ok', message: `${shortPath(root)}, with ${plural(agents.length, 'agent')}` }
        : { check, status: 'note', message: 'There is none here yet.', hint };
    return [
      found,
      ...warnings.map((message) => problem(check, message)),
      ...failing.map(({ name, recordingError }): Finding => {
        const cure = `Mend that, then run \`${command('checkpoint', name)}\`.`;
        return problem(check, `Recording ${name} failed: ${recordingError}`, cure);
      }),
    ];
  } catch (error) {
    return [{ ...failure(check, error), status: errorCode(error) === 'no_workspace' ? 'note' : 'problem' }];
  }
}

function checkEntries(check: string, { harness, before, files, remarks }: SetupChange): Finding {
  const isRecording = before.includes('recording');
  const cure = `\`${command('setup', harness, ...(isRecording || !before.length ? [] : ['--handoff']))}\``;
  const broken = (message: string): Finding => problem(check, message, `Run ${cure}.`);
  if (before.length && copyState() === 'missing') return broken(`They run ${shortPath(copyPath())}, which is gone.`);
  if (before.length && copyState() === 'different') return broken('They run another version of mission-control.');
  if (files[0]) return broken(`Our entries in ${shortPath(files[0].path)} are missing or out of date.`);
  if (remarks[0]) return broken(remarks[0]);
  const handoff = before.includes('handoff') ? ' The hand-off is read and saved.' : '';
  if (isRecording) return { check, status: 'ok', message: `Sessions that you start by hand are recorded.${handoff}` };
  const hint = `To record the others too, run \`${command('setup', harness)}\`.`;
  return { check, status: 'note', message: `Only spawned agents are recorded.${handoff}`, hint };
}

async function checkHooks(harness: Installable): Promise<Finding[]> {
  const check = `${harness.name} hooks`;
  try {
    const change = await changeFor(harness, (present) => present, readReceipt());
    if ('code' in change) return [problem(check, change.message, change.hint)];
    if (!isInstalled(harness)) return [];
    const obstacles = harness.installer.obstacles();
    if (!obstacles.length) return [checkEntries(check, change)];
    return obstacles.map(([message, hint]) => problem(check, message, hint));
  } catch (error) {
    return [failure(check, error)];
  }
}

function checkHarness(harness: Installable): Promise<Finding | Finding[]>[] {
  if (!harness.program) return [];
  const { name, least, install } = harness.program;
  const program = { name, least, cure: `Run \`${install}\`.`, loss: 'it cannot be spawned' };
  return [checkProgram(program), checkHooks(harness)];
}

/** Any one harness can be done without, but not all of them, nor the one that the config names. */
function checkChoice(context: Context): Finding[] {
  const real = harnessesWith(context.harnesses, 'program');
  if (!real.some(isInstalled)) {
    const hint = `Install one of ${namesOf(real)}, as said above.`;
    return [problem('harness', 'No harness is installed, so no real agent can run.', hint)];
  }
  const root = workspaceIfAny(() => context.workspace)?.root;
  const named = root && configuredHarness(root);
  const missing = real.find((harness) => harness.name === named && !isInstalled(harness));
  if (!missing) return [];
  const hint = `Run \`${missing.program.install}\`, or name another in the config.`;
  return [problem('harness', `The config names ${missing.name}, which is not installed.`, hint)];
}

function relocationsOf(context: Context): Relocation[] {
  try {
    return findMoves(context.workspace, context.cwd);
  } catch (error) {
    // The check of the workspace reports these.
    if (['no_workspace', 'newer_format'].includes(errorCode(error) ?? '')) return [];
    throw error;
  }
}

/** With the workspace named, unless it is the repo's own, so that it works as it is pasted. */
function fixCommand({ workspace }: Context): string {
  return command('doctor', '--fix', ...(workspace.checkout ? [] : ['--workspace', workspace.root]));
}

function movesText({ root, oldRoots, repoMoves }: Relocation): string {
  return [
    ...oldRoots.map((old) => `The workspace was moved from ${old} to ${root}.`),
    ...repoMoves.map(({ from, to }) => `The repo was moved from ${from} to ${to}.`),
  ].join(' ');
}

async function mend(relocation: Relocation, context: Context): Promise<Finding> {
  for (const old of relocation.oldRoots) {
    moveNotes(old, relocation.root);
    moveSentPrompts(old, relocation.root);
  }
  relocateRuns(relocation.root, movesOf(relocation));
  const { agents, stopped, isReachable } = await mendMoves(relocation, context);
  const message = [
    movesText(relocation),
    agents.length > 0 && `Mended ${listSome(agents)}.`,
    stopped.length > 0 && `Stopped ${listSome(stopped)} for that; a message starts an agent again.`,
  ];
  const status = command('status', '--workspace', relocation.root);
  const hint = isReachable ? undefined : `The repo has a new workspace by now. \`${status}\` shows the old one.`;
  return { check: 'moved', status: 'ok', message: message.filter(Boolean).join(' '), hint };
}

/** Finds a repo or a workspace that was moved, and with `fix` mends the stored paths. */
async function checkMoves(context: Context, fix: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];

  for (const relocation of relocationsOf(context)) {
    if (movesOf(relocation).length) {
      const hint = `Run \`${fixCommand(context)}\`.`;
      findings.push(fix ? await mend(relocation, context) : problem('moved', movesText(relocation), hint));
    }
    for (const project of relocation.lost) {
      const cure = command('doctor', '--fix', '--workspace', relocation.root);
      const hint = `Run \`${cure}\` inside the repo at its new place. If it is gone for good, remove its agents.`;
      findings.push(problem('moved', `The repo ${project} was moved or deleted.`, hint));
    }
  }
  return findings;
}

function checkProject(context: Context): Finding[] {
  const check = 'project';
  try {
    const project = workspaceIfAny(() => context.workspace) && findProject(undefined, context);
    if (!project) return [];
    const [config, file] = [configOrDefaults(context.root), readProjectFile(project)];
    requireTrusted(config, project);
    if (file.state !== 'missing')
      return [
        {
          check,
          status: file.state === 'trusted' ? 'ok' : 'note',
          message: `${shortPath(file.path)} is ${file.state}.`,
        },
      ];
    const proposal = hasCommands(config) ? undefined : propose(project);
    const lines = proposal ? proposalLines(proposal) : [];
    if (!proposal || !lines.length) return [];
    const message = ['It is not set up for agents yet. From what it holds, we propose:', ...lines].join('\n');
    return [
      {
        check,
        status: 'note',
        message,
        hint: `\`${command('config', 'init')}\` saves that.`,
        proposal: { ...proposal.settings, copy: proposal.copy },
      },
    ];
  } catch (error) {
    return [failure(check, error)];
  }
}

const PRICES: Finding = {
  check: 'prices',
  status: 'ok',
  message: `API prices as of ${PRICE_LIST.date}, from ${PRICE_LIST.source}. A subscription is billed otherwise.`,
};

export const doctor = defineAction({
  usage: 'doctor',
  summary:
    "Check git, tmux, the workspace, the repo's set-up, the harnesses and their hooks, and name the cure for each problem",
  examples: ['doctor', 'doctor --fix'],
  options: { '--fix': 'mend the stored paths after the repo or the workspace was moved' },
  effect: 'reads',
  input: v.object({ fix: flag }),
  async apply({ fix }, context) {
    const moves = await checkMoves(context, fix);
    const tools = [
      checkProgram(GIT),
      checkProgram(TMUX, '-V'),
      moves,
      checkFleet(context),
      checkProject(context),
      PRICES,
    ];
    const harnesses = context.harnesses.filter(isInstallable).flatMap(checkHarness);
    const checks = (await Promise.all([...tools, ...harnesses, checkChoice(context)])).flat();
    const problems = checks.filter(({ status }) => status === 'problem').length;
    const width = Math.max(...checks.map(({ check }) => check.length));
    const lines = checks.flatMap(({ check, status, message, hint }) => [
      `${GLYPHS[status]} ${check.padEnd(width)} ${message.replaceAll('\n', `\n${' '.repeat(width + 5)}`)}`,
      ...(hint ? [`${' '.repeat(width + 3)}${hint}`] : []),
    ]);
    return {
      message: [...lines, '', problems ? `${plural(problems, 'problem')}.` : 'No problems.'].join('\n'),
      failed: problems > 0,
      data: { ok: problems === 0, checks: checks.map((one) => ({ ...one, ok: one.status !== 'problem' })) },
    };
  },
});
