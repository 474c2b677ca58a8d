import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { command } from '../../domain/command';
import type { Config } from '../../domain/config';
import { laidUnder, PROJECT_FILE, ProjectSchema, type ProjectSettings } from '../../domain/project';
import { Refusal } from '../../domain/refusal';
import { findCommonDir, mainCheckoutOf } from '../git/bare-layout';
import { orLog } from '../os/debug-log';
import { readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { slugOf, stateFolder } from '../os/user-folders';
import { parseConfigFile, readConfigFile } from './config';
import { isOurWorktree } from './worktree-folder';

/** A repo's shared settings, and what the user has answered about them. Only what they have trusted is ever run. */

const AnswerSchema = v.object({
  version: v.literal(1),
  /** The file as they saw it. null if they were only shown a proposal. */
  seen: v.nullable(ProjectSchema),
  isTrusted: v.boolean(),
});
type Answer = v.InferOutput<typeof AnswerSchema>;

export interface ProjectFile {
  path: string;
  /** `untrusted` is a file that is new or changed, and `ignored` one that the user has declined. */
  state: 'missing' | 'trusted' | 'ignored' | 'untrusted';
  settings: ProjectSettings;
  /** What they trusted last. */
  trusted: ProjectSettings;
}

/** An agent can write to its worktree, also to one that is another agent's target. */
export function usersCheckout(project: string): string {
  const commonDir = isOurWorktree(project) && findCommonDir(project);
  return commonDir ? (mainCheckoutOf(commonDir) ?? commonDir) : project;
}

export function projectPath(project: string): string {
  return join(usersCheckout(project), PROJECT_FILE);
}

/** Not in the workspace, which may lie in the repo. */
function answerPath(project: string): string {
  return stateFolder('trust', `${slugOf(usersCheckout(project))}.json`);
}

/** The files that the settings in force come from. */
export function projectSources(project: string): string[] {
  return [projectPath(project), answerPath(project)];
}

export function readAnswer(project: string): Answer | undefined {
  return readIfSound(answerPath(project), AnswerSchema);
}

export function saveAnswer(project: string, seen: ProjectSettings | null, isTrusted: boolean): void {
  readAnswer(project);
  makeFolder(dirname(answerPath(project)), 0o700);
  const answer: Answer = { version: 1, seen: seen && { ...seen, version: 1 }, isTrusted };
  writeDocument(answerPath(project), answer);
}

function trustedIn(answer: Answer | undefined): ProjectSettings {
  return (answer?.isTrusted && answer.seen) || {};
}

/** Refuses a file that is broken. */
export function readProjectFile(project: string): ProjectFile {
  const path = projectPath(project);
  const value = readConfigFile(path);
  if (value === undefined) return { path, state: 'missing', settings: {}, trusted: {} };
  const [settings, answer] = [parseConfigFile(path, ProjectSchema, value), readAnswer(project)];
  const answered = answer?.isTrusted ? 'trusted' : 'ignored';
  const state = isDeepStrictEqual(settings, answer?.seen) ? answered : 'untrusted';
  return { path, state, settings, trusted: trustedIn(answer) };
}

/** Whether trusting the file would change what is run. */
export function awaitsTrust(config: Config, { state, settings, trusted }: ProjectFile): boolean {
  return state === 'untrusted' && !isDeepStrictEqual(laidUnder(config, settings), laidUnder(config, trusted));
}

export function trustCommand(project: string): string {
  return command('config', 'trust', '--target', usersCheckout(project));
}

/** The config with the repo's settings, for a command that would run them. It refuses a file that is broken or untrusted. */
export function requireTrusted(config: Config, project: string | undefined): Config {
  if (project === undefined) return config;
  const file = readProjectFile(project);
  if (!awaitsTrust(config, file)) return laidUnder(config, file.trusted);
  const cause = Object.keys(file.trusted).length ? 'has changed since you trusted it' : 'is not trusted yet';
  throw new Refusal(
    'untrusted_config',
    `${file.path} ${cause}, so nothing was run.`,
    `\`${trustCommand(project)}\` shows it and trusts it, and with --ignore you go on without it. In the dashboard, press ",".`,
  );
}

/** The same for what must go on, such as an agent's launch or its removal. While the file has changed, the last trusted settings hold. */
export function withTrusted(config: Config, project: string | undefined): Config {
  if (project === undefined || !existsSync(projectPath(project))) return config;
  return laidUnder(config, trustedIn(orLog('reading what is trusted', () => readAnswer(project))));
}
