import { join, resolve } from 'node:path';
import * as v from 'valibot';
import { findRepo, inspectTarget } from '../../data/git/repo';
import { digest } from '../../data/os/digest';
import { readEditable, withParagraph, writeEditable } from '../../data/os/editable-text';
import { makeFolder } from '../../data/os/files';
import { expandHome } from '../../data/os/home';
import { configPath, readConfig } from '../../data/store/config';
import { type Edit, editConfig, editProjectFile, refuseLinkOut } from '../../data/store/edit-config';
import {
  type ProjectFile,
  readAnswer,
  readProjectFile,
  saveAnswer,
  trustCommand,
  usersCheckout,
} from '../../data/store/project';
import { checkWorkspace, mainProject } from '../../data/store/workspace';
import { isAtOrUnder } from '../../domain/checkpoint';
import { type Plan, requireApproved } from '../../domain/plan';
import {
  INCLUDE_FILE,
  laidUnder,
  PROJECT_FILE,
  type ProjectSettings,
  settingLines,
  settingRows,
} from '../../domain/project';
import { Refusal } from '../../domain/refusal';
import { listAll } from '../../domain/text';
import { type Proposal, propose } from '../../features/proposal/propose';
import { type Context, defineAction } from '../action';
import { command, flag, optionalText, requirePerson } from '../inputs';

/** Sets a repo up from a proposal, and trusts the file that a team shares. */

export const TARGET_OPTION = { '--target <dir>': 'the repo; by default where you are' };

/** An agent's own folder is a repo too, and no project. */
export function findProject(target: string | undefined, { root, cwd }: Context): string | undefined {
  const here = target === undefined && !isAtOrUnder(cwd, join(root, 'agents')) ? findRepo(cwd)?.path : undefined;
  const project =
    target === undefined ? (here ?? mainProject(root)) : inspectTarget(resolve(cwd, expandHome(target))).path;
  return project && usersCheckout(project);
}

export function requireProject(target: string | undefined, context: Context): string {
  const project = findProject(target, context);
  if (project) return project;
  throw new Refusal('bad_target', 'This folder is in no git repo.', 'Run it in the repo, or name that with --target.');
}

export function proposalLines({ settings, copy }: Proposal): string[] {
  return settingLines([
    ...(copy.length ? [['copy', copy.join(' ')] as [string, string]] : []),
    ...settingRows(settings),
  ]);
}

function requireSame(approved: Plan | undefined, value: object): void {
  requireApproved(approved, { files: [], warnings: [], fingerprint: digest(value) });
}

const COMMANDS = {
  setup: 'setup',
  typecheck: 'checks.typecheck',
  lint: 'checks.lint',
  test: 'checks.test',
  dev: 'dev',
  teardown: 'teardown',
};
type CommandName = keyof typeof COMMANDS;

const InitSchema = v.object({
  ...v.entriesFromList(Object.keys(COMMANDS) as CommandName[], optionalText),
  copy: optionalText,
  private: flag,
  skip: flag,
  target: optionalText,
});
type InitInput = v.InferOutput<typeof InitSchema>;

interface Changes extends Proposal {
  project: string;
  edits: Edit[];
  remarks: string[];
  /** What is in force already. */
  known: [string, string][];
  /** For a form: each command as it will be. */
  commands: Record<string, string>;
}

/** What is set already stays, unless a flag names it. An empty flag takes it out. */
function changesOf(input: InitInput, context: Context): Changes {
  const project = requireProject(input.target, context);
  const file = readProjectFile(project);
  if ((file.state === 'untrusted' || file.state === 'ignored') && !input.private)
    throw new Refusal(
      'untrusted_config',
      `${file.path} is there already, and is not trusted.`,
      `\`${trustCommand(project)}\` shows it. With --private, the commands go into your own config.`,
    );
  const own = readConfig(context.root);
  const now = laidUnder(own, file.trusted);
  const { settings: proposed, copy } = propose(project);
  const known = new Map(settingRows(now));
  const wanted = new Map(settingRows(proposed).filter(([key]) => !known.has(key) && key !== 'setupInputs'));
  for (const [name, key] of Object.entries(COMMANDS)) {
    const given = input[name as CommandName]?.trim();
    if (given === undefined) continue;
    if (given === (known.get(key) ?? '')) wanted.delete(key);
    else wanted.set(key, given);
  }
  const [teams, users] = [new Map(settingRows(file.trusted)), new Map(settingRows(own, true))];
  // Only an empty line in the user's own config turns the team's command off.
  const edits = [...wanted].map(
    ([key, value]): Edit => [key, value || (input.private && teams.has(key) ? '' : undefined)],
  );
  const overruled = input.private ? [] : [...wanted.keys()].filter((key) => users.has(key));
  // The list of inputs holds only for the command that it was made for.
  const setupInputs = wanted.get('setup') === proposed.setup ? proposed.setupInputs : undefined;
  if (wanted.has('setup')) edits.push(['setupInputs', setupInputs]);
  const under = (name: string): Record<string, string> =>
    Object.fromEntries(
      [...wanted].flatMap(([key, value]) => (key.startsWith(`${name}.`) ? [[key.slice(name.length + 1), value]] : [])),
    );
  const [setup, dev, teardown] = ['setup', 'dev', 'teardown'].map((key) => wanted.get(key));
  return {
    project,
    edits,
    known: [...known],
    remarks: overruled.length
      ? [`Your own ${configPath(context.root)} sets ${listAll(overruled, 'and')} too, and wins.`]
      : [],
    settings: {
      setup,
      setupInputs: setup ? setupInputs : undefined,
      dev,
      teardown,
      checks: under('checks'),
      env: under('env'),
    },
    copy: input.copy?.match(/(\\.|\S)+/g) ?? (input.copy === undefined ? copy : []),
    commands: Object.fromEntries(
      Object.entries(COMMANDS).map(([name, key]) => [name, wanted.get(key) ?? known.get(key) ?? '']),
    ),
  };
}

function filesOf({ project, edits, copy }: Changes, input: InitInput, { root }: Context): string[] {
  const settings = input.private ? configPath(root) : join(project, PROJECT_FILE);
  return [...(edits.length ? [settings] : []), ...(copy.length ? [join(project, INCLUDE_FILE)] : [])];
}

export const init = defineAction({
  usage: 'config init',
  summary:
    'Set a repo up for agents: propose its setup, the files to copy, its checks and dev from what it holds, and save them',
  examples: ['config init', 'config init --dry-run', 'config init --test "make check" --private'],
  options: {
    ...Object.fromEntries(
      Object.entries(COMMANDS).map(([name, key]) => [
        `--${name} <line>`,
        `${key}, in place of what is proposed; empty for none`,
      ]),
    ),
    '--copy <patterns>': `what to add to ${INCLUDE_FILE}, with spaces between`,
    '--private': `save the commands in your own config, and not in ${PROJECT_FILE}`,
    '--skip': 'save nothing, and have the dashboard not ask again',
    ...TARGET_OPTION,
  },
  effect: 'changes',
  asksIfAttended: ({ skip }) => !skip,
  input: InitSchema,
  plan(input, context) {
    const changes = changesOf(input, context);
    const files = filesOf(changes, input, context).map((path) => path.replace(`${changes.project}/`, ''));
    const lines = proposalLines(changes);
    return {
      title: `Set up ${changes.project} for agents?`,
      lines: lines.length
        ? ['Each new worktree gets the files to copy, and runs setup.', '', ...lines, ...changes.remarks]
        : ['There is nothing to add.', '', ...settingLines(changes.known)],
      files: [],
      closing: files.length
        ? `It is saved in ${listAll(files, 'and')}${input.private ? '' : ', for you to commit'}.`
        : undefined,
      fingerprint: digest(changes),
      data: { settings: changes.settings, copy: changes.copy, commands: changes.commands },
    };
  },
  apply(input, context, approved) {
    requirePerson('set a repo up');
    const project = requireProject(input.target, context);
    const noteAsked = (): unknown => readAnswer(project) ?? saveAnswer(project, null, false);
    if (input.skip) {
      noteAsked();
      return { message: `Nothing was set up. "," in the dashboard or \`${command('config', 'init')}\` does it later.` };
    }
    const changes = changesOf(input, context);
    requireSame(approved, changes);
    const { edits, copy, settings } = changes;
    if (copy.length) refuseLinkOut(join(project, INCLUDE_FILE));
    const included = readEditable(join(project, INCLUDE_FILE));
    if (input.private) checkWorkspace(context.root);
    if (edits.length && input.private) editConfig(makeFolder(context.root, 0o700), edits);
    else if (edits.length) editProjectFile(project, edits);
    if (copy.length) writeEditable({ ...included, text: withParagraph(included.text, copy.join('\n')) });
    noteAsked();
    const files = filesOf(changes, input, context);
    const headline = files.length ? `Saved in ${listAll(files, 'and')}.` : 'There was nothing to add.';
    return {
      message: [headline, ...(approved ? [] : proposalLines(changes)), ...changes.remarks].join('\n'),
      data: { files, settings, copy },
    };
  },
});

function requireFile(target: string | undefined, context: Context): ProjectFile & { project: string } {
  const project = requireProject(target, context);
  const file = readProjectFile(project);
  if (file.state !== 'missing') return { ...file, project };
  throw new Refusal(
    'no_project_file',
    `${project} has no ${PROJECT_FILE}.`,
    `\`${command('config', 'init')}\` proposes one.`,
  );
}

/** After a change, the rows that are new are marked. */
function trustLines(settings: ProjectSettings, trusted: ProjectSettings): string[] {
  const [rows, before] = [settingRows(settings, true), new Map(settingRows(trusted, true))];
  const marked = rows.map(([key, value]): [string, string] => [
    before.size && before.get(key) !== value ? `${key} (new)` : key,
    value,
  ]);
  return settingLines(marked);
}

export const trust = defineAction({
  usage: 'config trust',
  summary: `Show the repo's ${PROJECT_FILE}, and let its commands run until it changes`,
  examples: ['config trust', 'config trust --dry-run', 'config trust --ignore'],
  options: { '--ignore': 'go on without the file, until it changes', ...TARGET_OPTION },
  effect: 'changes',
  asksIfAttended: ({ ignore }) => !ignore,
  input: v.object({ ignore: flag, target: optionalText }),
  plan({ target }, context) {
    const { path, settings, trusted } = requireFile(target, context);
    return {
      title: `Trust ${path}?`,
      lines: ['Its commands run as you, outside any sandbox.', '', ...trustLines(settings, trusted)],
      files: [],
      mustBeRead: true,
      fingerprint: digest(settings),
      data: { path, settings },
    };
  },
  apply({ target, ignore }, context, approved) {
    requirePerson(`trust a repo's commands`);
    const { project, path, settings, trusted } = requireFile(target, context);
    requireSame(approved, settings);
    saveAnswer(project, settings, !ignore);
    const lines = ignore
      ? [
          `Agents and checks go without ${path}. "," in the dashboard or \`${command('config', 'trust')}\` shows it again.`,
        ]
      : [`Trusted ${path}, until it changes.`, ...(approved ? [] : trustLines(settings, trusted))];
    return { message: lines.join('\n'), data: { path, trusted: !ignore, settings } };
  },
});
