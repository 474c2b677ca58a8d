import { basename, join } from 'node:path';

/** Which of a program's arguments name files that it may write. A file that it only reads is no work of the agent's. */

export interface Name {
  /** A path or a glob. */
  word: string;
  /**
   * What it stands for if it is a folder: nothing, the files that were there already, or all in it. `part` is all in
   * it unless it is the whole checkout, since `.` is given to many programs that change little there.
   */
  folder: 'nothing' | 'existing' | 'all' | 'part';
}

function setOf(names: string): Set<string> {
  return new Set(names.trim().split(/\s+/));
}

const READERS = setOf(`
  : . [ ag awk basename bat cat cd cmp column comm cut date diff dirname du echo egrep export false fd fgrep file
  find grep head jq kill less ls md5sum mkdir more nl od printf pushd pwd read readlink realpath rg rmdir seq set
  sha256sum sleep sort source stat tail test tr tree true type uniq wc which xxd yq`);
/** Their words are tasks, tests and sources: `npm test` does not write the folder `test`. */
const RUNNERS = setOf(`
  bundle cargo cc clang cmake composer deno docker dotnet eslint flake8 g++ gcc gh go golangci-lint gradle gradlew
  javac jest just make mix mocha mvn mypy ninja npm pip pip3 playwright pnpm podman pylint pyright pytest rake rspec
  rubocop ruff shellcheck stylelint tar task tox tsc unittest uv vitest yarn zip biome prettier gofmt bun poetry`);
const FORMATTERS = setOf('autopep8 black clang-format dos2unix goimports isort rustfmt unix2dos yapf');
const REWRITES = /^(--fix(-all)?|--write|-w|--autocorrect|-[aA]|fmt|format|fix)$/;
const CHECKS_ONLY = /^--(check|diff|dry-run)/;
const STREAM_EDITORS = setOf('awk gawk gsed perl sed yq');
const IN_PLACE = /^(-[a-zA-Z0-9]*i|--in-?place)/;
const INTERPRETERS = /^(python[\d.]*|node|tsx|ts-node|ruby|perl|php|(ba|z|da)?sh)$/;
const GIT_WRITES = setOf('checkout clean mv restore rm stash');

export function operandsOf(args: readonly string[]): string[] {
  return args.filter((arg) => !arg.startsWith('-'));
}

export function named(words: readonly string[], folder: Name['folder']): Name[] {
  return words.map((word) => ({ word, folder }));
}

/** The file names in quotes in a script, such as one that is given to `python -c`. */
export function namesInCode(code: string): Name[] {
  const quoted = [...code.matchAll(/(['"`])([^'"`\n]+)\1/g)].map(([, , word = '']) => word);
  return named(quoted, 'nothing');
}

/** `cp a.txt docs` writes `docs/a.txt`, and nothing else in `docs`. */
function copies(args: readonly string[]): Name[] {
  const sources = operandsOf(args);
  const to = args.includes('-t') ? args[args.indexOf('-t') + 1] : sources.pop();
  if (!to) return [];
  const isFolder = (source: string): boolean =>
    /\/\.?$/.test(source) || !(to.endsWith('/') || /[.*]/.test(basename(source)));
  const inside = sources.filter((source) => !/(^|\/)\.+$/.test(source)).map((source) => join(to, basename(source)));
  return [...named(inside, 'all'), { word: to, folder: sources.some(isFolder) ? 'part' : 'nothing' }];
}

export function namesOfGit(verb: string, args: readonly string[]): Name[] {
  // Without the dashes, a word after `checkout` may be a branch and one after `stash` a message.
  const paths = args.includes('--') ? args.slice(args.indexOf('--') + 1) : operandsOf(args);
  const folder = args.includes('--') || paths.includes('.') || !/^(checkout|stash)$/.test(verb) ? 'all' : 'nothing';
  if (verb === 'mv') return namesOf('mv', paths);
  const onlyStages = args.some((arg) => arg === '--cached' || arg === '--staged');
  return GIT_WRITES.has(verb) && !onlyStages ? named(paths, folder) : [];
}

function namesOfUnknown(program: string, args: readonly string[]): Name[] {
  const words = args.flatMap((arg) => /^(?:-*[\w-]+=)(.+)/.exec(arg)?.[1] ?? (arg.startsWith('-') ? [] : arg));
  // An interpreter reads its script.
  const given = INTERPRETERS.test(program) ? words.slice(1) : words;
  return [...named(given, 'part'), ...args.flatMap(namesInCode)];
}

export function onlyReads(program: string): boolean {
  return READERS.has(program) || RUNNERS.has(program) || program === 'git' || program === 'sed';
}

export function namesOf(program: string, args: readonly string[]): Name[] {
  const operands = operandsOf(args);
  if (STREAM_EDITORS.has(program) && args.some((arg) => IN_PLACE.test(arg))) return named(operands, 'nothing');
  if (FORMATTERS.has(program) || (RUNNERS.has(program) && args.some((arg) => REWRITES.test(arg)))) {
    const paths = operands.filter((word) => !REWRITES.test(word)).map((word) => word.replace(/\/\.\.\.$/, ''));
    return args.some((arg) => CHECKS_ONLY.test(arg)) ? [] : named(paths, 'existing');
  }
  if (onlyReads(program)) return [];
  if (program === 'rm') return named(operands, 'all');
  if (program === 'chmod') return named(operands, 'existing');
  if (['touch', 'tee', 'truncate'].includes(program)) return named(operands, 'nothing');
  if (['cp', 'ln', 'install', 'rsync'].includes(program)) return copies(args);
  if (program === 'mv') return [...named(operands.slice(0, -1), 'all'), ...copies(args)];
  return namesOfUnknown(program, args);
}
