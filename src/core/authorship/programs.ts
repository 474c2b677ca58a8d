import { basename, join } from 'node:path';

/** Which of a program's arguments name files that it may write. A file that it only reads is no work of the agent's. */

export interface Name {
  /** A path or a glob. */
  word: string;
  /** If it is a folder, it stands for all in it. With `part` it does not if it is the whole checkout. */
  holds?: 'all' | 'part';
  /** The program makes and deletes no file. */
  editsOnly?: boolean;
  /** The program may only read it. */
  isGuess?: boolean;
  /** It is no glob. */
  isLiteral?: boolean;
  /** It does not count if this path exists. */
  unless?: string;
}

function setOf(names: string): Set<string> {
  return new Set(names.trim().split(/\s+/));
}

const READERS = setOf(`
  : . [ ag awk basename bat cat cd cmp column comm cut date diff dirname du echo egrep export false fd fgrep file
  find gh grep head jq kill less ls md5 md5sum shasum mkdir more nl od popd printf pushd pwd read readlink realpath rg rmdir seq set
  sha256sum sleep sort source stat tail test tr tree true type uniq wc which xxd yq`);
/** Their words are tasks, tests and sources: `npm test` does not write the folder `test`. */
const RUNNERS = setOf(`
  bundle cargo cc clang cmake composer deno docker dotnet eslint flake8 g++ gcc go golangci-lint gradle gradlew
  autopep8 clang-format goimports yapf
  javac jest just make mix mocha mvn mypy ninja npm pip pip3 playwright pnpm podman pylint pyright pytest rake rspec
  rubocop ruff shellcheck stylelint tar task tox tsc unittest uv vitest yarn zip biome prettier gofmt bun poetry`);
const FORMATTERS = setOf('black dos2unix isort rustfmt unix2dos');
const REWRITES = /^(--fix(-all)?|--write|--autocorrect|fmt|format|fix)$/;
const REWRITES_IN_SHORT =
  /^((prettier|gofmt|goimports) -l?w|rubocop -[aA]|(autopep8|clang-format|yapf) (-r?ir?|--in-place))$/;
const CHECKS_ONLY = /^--(check|diff|dry-run)/;
/** The word after one of these is a setting, or what to leave alone. */
const TAKES_SETTING = /^--((extend-|force-)?(exclude|ignore|skip)(-path|-pattern|-glob)?|config(-path|-file)?|source)$/;
const STREAM_EDITORS = setOf('awk gawk gsed perl sed yq');
const IN_PLACE = /^(-[\daElnprsuwz]*i|--in-?place)/;
const INTERPRETERS = /^(python[\d.]*|node|tsx|ts-node|ruby|perl|php|(ba|z|da)?sh)$/;
const OUTPUT_FLAG = /^(-o|--(out(put)?(-?(dir|file|path))?|dest\w*|\w+_out)|of)$/i;
/** To most programs `-d` is a database, data to send or a folder to serve. */
const D_IS_OUTPUT = setOf('babel swc unzip');
const WRITES_IN_CODE = /write|unlink|remove|rmtree|rmSync|rename|replace|save|dump(?!s)|['"][wax][b+]*['"]/i;
const ASSIGNS_PATH = /\w\s*=\s*([\w.]*Path\()?['"][^'"]+['"]\)?\s*$/;
const GIT_WRITES = setOf('checkout clean mv restore rm stash');

export function operandsOf(args: readonly string[]): string[] {
  return args.filter((arg) => !arg.startsWith('-'));
}

function withoutSettings(args: readonly string[], shortFlag?: string): string[] {
  return args.filter((_, at) => at === 0 || (args[at - 1] !== shortFlag && !TAKES_SETTING.test(args[at - 1] ?? '')));
}

export function named(words: readonly string[], traits: Omit<Name, 'word'> = {}): Name[] {
  return words.map((word) => ({ word, ...traits }));
}

/** The file names in quotes in a script that writes, such as one that is given to `python -c`. */
export function namesInCode(code: string): Name[] {
  return (WRITES_IN_CODE.test(code) ? code.split(/[\n;]/) : []).flatMap((line) => {
    const quoted = [...line.matchAll(/(['"`])([^'"`]+)\1/g)].map(([, , word = '']) => word);
    return named(quoted, { isLiteral: true, isGuess: !WRITES_IN_CODE.test(line) && !ASSIGNS_PATH.test(line) });
  });
}

export function namesInPatch(patch: string): Name[] {
  const paths = [...patch.matchAll(/^(?:---|\+\+\+) (?:[ab]\/)?([^\t\n]+)/gm)].map(([, path = '']) => path);
  return named(paths, { isLiteral: true });
}

/** `cp -r a docs` writes `docs/a` and nothing else in `docs`, unless `docs` is the copy itself. */
function copies(args: readonly string[]): Name[] {
  const sources = operandsOf(args);
  const to = args.includes('-t') ? args[args.indexOf('-t') + 1] : sources.pop();
  if (!to) return [];
  return sources.flatMap((source): Name[] => {
    if (/\/\.?$/.test(source)) return [{ word: to, holds: 'part' }];
    const inside = join(to, basename(source));
    const mayBeFolder = !to.endsWith('/') && !/[.*]/.test(basename(source));
    const copy: Name = { word: to, holds: mayBeFolder ? 'part' : undefined, unless: inside };
    return /^\.*$/.test(basename(source)) ? [copy] : [copy, { word: inside, holds: 'all' }];
  });
}

export function namesOfGit(verb: string, all: readonly string[]): Name[] {
  if (verb === 'stash' && /^(show|list)$/.test(all[0] ?? '')) return [];
  const args = withoutSettings(all, verb === 'clean' ? '-e' : '-s');
  // Without the dashes, a word after `checkout` may be a branch and one after `stash` a message.
  const paths = args.includes('--') ? args.slice(args.indexOf('--') + 1) : operandsOf(args);
  const arePaths = args.includes('--') || paths.includes('.') || !/^(checkout|stash)$/.test(verb);
  const writesNothing = args.some((arg) => /^(--cached|--staged|-S|--dry-run|-[dfqrxX]*n[dfqrxX]*)$/.test(arg));
  if (!GIT_WRITES.has(verb) || writesNothing) return [];
  return verb === 'mv' ? namesOf('mv', paths) : named(paths, { holds: arePaths ? 'all' : undefined });
}

/** Where a flag names the output, the rest is input. No other folder counts. */
function namesOfUnknown(program: string, args: readonly string[]): Name[] {
  const words = args.flatMap((arg) => /^(-*[\w-]+)=(.+)/.exec(arg)?.slice(1) ?? arg);
  // An interpreter reads its script.
  const script = INTERPRETERS.test(program) ? operandsOf(words)[0] : undefined;
  const names = words.flatMap((word, at): Name[] => {
    if (word.startsWith('-') || word === script) return [];
    const flag = words[at - 1] ?? '';
    const isOutput = OUTPUT_FLAG.test(flag) || (flag === '-d' && D_IS_OUTPUT.has(program));
    return [isOutput ? { word, holds: 'part' } : { word, isGuess: true }];
  });
  const outputs = names.filter(({ isGuess }) => !isGuess);
  return [...(outputs.length ? outputs : names), ...args.flatMap(namesInCode)];
}

export function onlyReads(program: string): boolean {
  return READERS.has(program) || RUNNERS.has(program) || program === 'git' || program === 'sed';
}

export function namesOf(program: string, args: readonly string[]): Name[] {
  const operands = operandsOf(args);
  const inPlace = STREAM_EDITORS.has(program) ? args.find((arg) => IN_PLACE.test(arg)) : undefined;
  if (inPlace) {
    const [suffix] = /(?<=[i=])[.~].*/.exec(inPlace) ?? [];
    return [...named(operands, { editsOnly: true }), ...named(suffix ? operands.map((word) => word + suffix) : [])];
  }
  const rewrites = args.some((arg) => REWRITES.test(arg) || REWRITES_IN_SHORT.test(`${program} ${arg}`));
  if (FORMATTERS.has(program) || (RUNNERS.has(program) && rewrites)) {
    const paths = operandsOf(withoutSettings(args))
      .filter((word) => !REWRITES.test(word))
      .map((word) => word.replace(/\/\.\.\.$/, ''));
    const checksOnly = args.some((arg) => CHECKS_ONLY.test(arg) || `${program} ${arg}` === 'isort -c');
    return checksOnly ? [] : named(paths, { holds: 'all', editsOnly: true });
  }
  if (onlyReads(program)) return [];
  if (program === 'rsync' && args.some((arg) => /^(-[a-z]*n[a-z]*|--dry-run)$/i.test(arg))) return [];
  if (program === 'rm') return named(operands, { holds: 'all' });
  if (program === 'chmod') return named(operands, { holds: 'all', editsOnly: true });
  if (['touch', 'tee', 'truncate'].includes(program)) return named(operands);
  if (['cp', 'ln', 'install', 'rsync'].includes(program)) return copies(args);
  if (program === 'mv') return [...named(operands.slice(0, -1), { holds: 'all' }), ...copies(args)];
  return namesOfUnknown(program, args);
}
