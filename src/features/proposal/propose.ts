import { join } from 'node:path';
import { ignoredFiles, includedFiles, literalPattern, newFiles } from '../../data/git/status';
import { orLog } from '../../data/os/debug-log';
import { awaitsTrust, readAnswer, readProjectFile } from '../../data/store/project';
import { CHECK_ORDER, commandsOf } from '../../domain/check';
import type { Config } from '../../domain/config';
import { type ProjectSettings, type SetUpStep, settingRows } from '../../domain/project';
import { proposeNode } from './node';
import { proposePython } from './python';
import { PORT, type Proposer, RepoFiles } from './repo-files';

/** Proposes a repo's settings from the files that it holds. It runs none of them. */

export interface Proposal {
  settings: ProjectSettings;
  /** Lines for `.worktreeinclude`. */
  copy: string[];
}

const LOCAL_FILE =
  /(^|\/)(\.env(\.[\w.-]+|rc)?|[\w-]+\.env|\.dev\.vars|\.npmrc|\.tool-versions|\.(python|node)-version|\.?mise\.local\.toml|master\.key|local_settings\.py)$/;
/** An agent should not get the keys to what is live. */
const NOT_FOR_WORK = /prod|live|staging|\.(bak|old|orig|backup)$/i;
const PARTS = ['frontend', 'client', 'web', 'ui', 'app', 'backend', 'server', 'api'];

const proposeCargo: Proposer = (files) => {
  const manifest = files.text('Cargo.toml');
  const isServer = files.inside('src').has('main.rs') && /^(axum|actix-web|rocket|warp|poem|salvo)\b/m.test(manifest);
  const test = /^\[workspace\]/m.test(manifest) ? 'cargo test --workspace' : 'cargo test';
  const setupInputs = ['Cargo.toml', 'Cargo.lock'];
  return manifest
    ? { setup: 'cargo fetch', setupInputs, checks: { test }, dev: isServer ? 'cargo run' : undefined }
    : undefined;
};

const proposeGo: Proposer = (files) => {
  if (!files.has('go.mod')) return undefined;
  const mains = [
    '.',
    ...files
      .inside('cmd')
      .names.filter((name) => /^[\w-]+$/.test(name))
      .map((name) => `./cmd/${name}`),
  ];
  const server = mains.find((folder) => /ListenAndServe|"PORT"/.test(files.text(join(folder, 'main.go'))));
  const checks = { lint: 'go vet ./...', test: 'go test ./...' };
  return { setup: 'go mod download', setupInputs: ['go.mod', 'go.sum'], checks, dev: server && `go run ${server}` };
};

/** `make install` is left alone, since it mostly writes outside the project. */
const proposeMake: Proposer = (files) => {
  const text = files.text(['GNUmakefile', 'Makefile', 'makefile'].find((name) => files.has(name)) ?? 'Makefile');
  const target = (...names: string[]): string | undefined => {
    const found = names.find((name) => new RegExp(`^([\\w.-]+ +)*${name}( +[\\w.-]+)* *:(?!=)`, 'm').test(text));
    return found && `make ${found}`;
  };
  const checks = { typecheck: target('typecheck'), lint: target('lint'), test: target('test', 'check') };
  return { setup: target('setup', 'deps', 'bootstrap'), checks, dev: target('dev', 'serve', 'server') };
};

const LANGUAGES = [proposeNode, proposePython, proposeCargo, proposeGo];

/** The same for a part of the repo, such as `frontend`. */
function inFolder(
  folder: string,
  { setup, setupInputs, checks = {}, dev, env = {} }: ProjectSettings,
): ProjectSettings {
  const there = (line: string | undefined): string | undefined => line && `(cd ${folder} && ${line})`;
  const moved = Object.entries(env).map(([name, value]) => [name, value.replace('_WORKTREE/', `_WORKTREE/${folder}/`)]);
  return {
    ...{ setup: there(setup), setupInputs, dev: there(dev), env: Object.fromEntries(moved) },
    checks: Object.fromEntries(CHECK_ORDER.map((check) => [check, there(checks[check])])),
  };
}

/** A Makefile fills in what no language has given. */
export function proposeSettings(project: string, untracked: readonly string[] = []): ProjectSettings {
  const files = new RepoFiles(project, new Set(untracked.map((path) => join(project, path))));
  const found = (folder: RepoFiles): ProjectSettings[] => LANGUAGES.flatMap((propose) => propose(folder) ?? []);
  const atRoot = found(files);
  const parts = atRoot.length
    ? atRoot
    : PARTS.flatMap((name) => found(files.inside(name)).map((part) => inFolder(name, part)));
  const made = proposeMake(files);
  const joined = (line: (part: ProjectSettings) => string | undefined): string | undefined =>
    parts.flatMap((part) => line(part) ?? []).join(' && ') || (made && line(made));
  const installs = parts.filter(({ setup }) => setup);
  const hasInputs = installs.length > 0 && installs.every(({ setupInputs }) => setupInputs);
  const dev = [...parts, made].find((part) => part?.dev)?.dev;
  const env = Object.assign({}, dev && { PORT }, ...parts.map((part) => part.env));
  const checks = Object.fromEntries(CHECK_ORDER.map((check) => [check, joined((part) => part.checks?.[check])]));
  const setupInputs = hasInputs ? [...new Set(installs.flatMap((part) => part.setupInputs ?? []))] : undefined;
  // Through JSON, what is undefined goes.
  return JSON.parse(JSON.stringify({ setup: joined(({ setup }) => setup), setupInputs, checks, dev, env }));
}

function isLocalFile(path: string): boolean {
  return LOCAL_FILE.test(path) && !NOT_FOR_WORK.test(path.slice(path.lastIndexOf('/') + 1));
}

export function propose(project: string): Proposal {
  const included = new Set(includedFiles(project));
  const ignored = ignoredFiles(project);
  const copy = ignored.filter((path) => isLocalFile(path) && !included.has(path) && !/[\n\r]/.test(path));
  return {
    settings: proposeSettings(project, [...ignored, ...newFiles(project)]),
    copy: copy.map((path) => literalPattern(path)),
  };
}

export function hasCommands({ setup, dev, checks }: Config): boolean {
  return setup !== undefined || dev !== undefined || commandsOf(checks).length > 0;
}

/** What the user is asked before their next agent, if anything. It runs git only in a repo that has nothing but a `.env` to propose. */
export function dueStep(config: Config, project: string): SetUpStep | undefined {
  const file = orLog('reading the shared settings', () => readProjectFile(project));
  if (file?.state !== 'missing') return file && awaitsTrust(config, file) ? 'trust' : undefined;
  if (hasCommands(config) || readAnswer(project)) return undefined;
  const hasCopies = (): boolean => new RepoFiles(project).names.some(isLocalFile) && propose(project).copy.length > 0;
  return settingRows(proposeSettings(project)).length || hasCopies() ? 'init' : undefined;
}
