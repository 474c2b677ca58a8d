import { basename, join, resolve } from 'node:path';
import type { Command, Redirection, SyntaxNode, WordPart } from 'unbash';
import { expandHome } from '../../data/os/home';
import { type Name, named, namesInCode, namesInPatch, namesOf, namesOfGit, onlyReads, operandsOf } from './programs';

/** Reads a shell line, without running it, for the files that it names as ones to write. */

const WRAPPERS = /^(sudo|env|command|exec|time|timeout|nohup|nice|npx|bunx|uvx|xargs)$/;
/** With the word after them, they run another program, as `pnpm exec` and `python -m` do. */
const LAUNCHERS = /^((npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipx) run|python[\d.]* -m)$/;
const GIT_STAGES_PATHS = /^(add|mv|restore|rm|stage)$/;
const GIT_STAGES = /^(am|apply|checkout|cherry-pick|commit|merge|pull|rebase|reset|revert|stash|switch|update-index)$/;
const PICKS_FEWER = /^-(i?path|i?regex|size|newer\w*|[acm](time|min)|perm|user)$/;
const MOST_VALUES = 1000;

interface Expandable {
  value: string;
  parts?: readonly WordPart[];
}

function allUnder(folder: string): string[] {
  return [join(folder, '**', '*')];
}

/** `grep -l` prints files from anywhere under its folders. With none it searches what is piped in, or the current one. */
function searchedBy(args: readonly string[], piped: string[]): string[] {
  const folders = operandsOf(args).slice(1);
  if (!folders.length) return piped.length ? piped : allUnder('.');
  return folders.flatMap((word) => (word === '.' ? allUnder(word) : [word, ...allUnder(word)]));
}

/** The files that `find` may list: those of its `-name` tests, or all. It is none where another test picks fewer. */
function foundBy(args: readonly string[]): string[] {
  const [start, action] = [/^[-!(]/, /^-(exec|execdir|delete|print0?)$/].map((pattern) => {
    const at = args.findIndex((arg) => pattern.test(arg));
    return at < 0 ? args.length : at;
  });
  const [folders, tests] = [start ? args.slice(0, start) : ['.'], args.slice(start, action)];
  const valuesOf = (test: RegExp): string[] =>
    tests.filter(
      (_, at) =>
        test.test(tests[at - 1] ?? '') && !/^(!|-not)$/.test(tests[at - 2] ?? '') && tests[at + 1] !== '-prune',
    );
  if (tests.includes('-empty') || valuesOf(PICKS_FEWER).length) return [];
  const names = valuesOf(/^-i?name$/);
  if (names.length) return folders.flatMap((folder) => names.map((name) => join(folder, '**', name)));
  return /^(-type f)?$/.test(tests.join(' ')) ? folders.flatMap(allUnder) : [];
}

const unbash = (): typeof import('unbash') => require('unbash');

export class ShellLine {
  /** With absolute paths. */
  readonly written: Name[] = [];
  readonly staged: Name[] = [];
  /** It runs a git command that can change what is staged, and is not limited to some files. */
  stagesAnything = false;
  /** undefined after a `cd` to a folder that the line does not spell out. */
  private cwd: string | undefined;
  /** What `popd` goes back to. */
  private readonly pushed: (string | undefined)[] = [];
  private readonly variables = new Map<string, string[]>();

  constructor(command: string | readonly string[], cwd: string) {
    this.cwd = cwd;
    if (typeof command === 'string') this.walk(unbash().parse(command), []);
    else this.run(command, []);
  }

  private add(names: readonly Name[], list = this.written): void {
    for (const name of names) {
      const [word, unless] = [this.absolute(name.word), this.absolute(name.unless)];
      if (word) list.push({ ...name, word, unless });
    }
  }

  private absolute(word = ''): string | undefined {
    const path = expandHome(word);
    return path && (this.cwd || path.startsWith('/')) ? resolve(this.cwd ?? '/', path) : undefined;
  }

  /** Every value that a word can have. One that depends on something unknown has none. */
  private expand({ value, parts }: Expandable): string[] {
    if (!parts) return [value];
    const extend = (starts: string[], part: WordPart): string[] => {
      const ends = this.valuesOf(part);
      return starts.flatMap((start) => ends.map((end) => start + end)).slice(0, MOST_VALUES);
    };
    return parts.reduce(extend, ['']);
  }

  private valuesOf(part: WordPart): string[] {
    switch (part.type) {
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.expand({ value: '', parts: part.parts });
      case 'SimpleExpansion':
        return this.variable(part.text.slice(1));
      case 'ParameterExpansion':
        return part.operation ? [] : this.variable(part.parameter);
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        return part.script ? this.walkApart(part.script, []) : [];
      case 'ArithmeticExpansion':
        return [];
      case 'BraceExpansion':
      case 'ExtendedGlob':
        return [part.text];
      default:
        return [part.value];
    }
  }

  private variable(name: string): string[] {
    return name === 'PWD' && this.cwd ? [this.cwd] : (this.variables.get(name) ?? []);
  }

  private redirect(redirection: Redirection, program = ''): void {
    if (redirection.type === 'HereDoc' && (program === 'patch' || program === 'git')) {
      this.add(namesInPatch(redirection.body.text));
    } else if (redirection.type === 'HereDoc' && !onlyReads(program) && program !== 'tee') {
      this.add(namesInCode(redirection.body.text));
    } else if (redirection.type === 'Redirect' && redirection.target && redirection.operator.includes('>')) {
      this.add(named(this.expand(redirection.target)));
    }
  }

  private command({ name, prefix, args, redirects }: Command, piped: string[]): string[] {
    for (const node of prefix) {
      if (node.type === 'Assignment' && node.value.type === 'Word')
        this.variables.set(node.name, this.expand(node.value));
    }
    // An unknown word keeps its place, so that `cp a "$to"` is not taken to write `a`.
    const valuesOf = (arg: (typeof args)[number]): string[] => {
      const values = arg.type === 'Word' ? this.expand(arg) : [arg.text];
      return values.length ? values : [''];
    };
    for (const redirection of redirects) this.redirect(redirection, basename(name?.value ?? ''));
    return name ? this.run([name.value, ...args.flatMap(valuesOf)], piped) : [];
  }

  private runFind(args: readonly string[]): string[] {
    const found = foundBy(args);
    const at = args.findIndex((arg) => /^-exec(dir)?$/.test(arg));
    if (at >= 0)
      this.run(
        args.slice(at + 1).flatMap((arg) => (arg === '{}' ? found : arg)),
        [],
      );
    if (args.includes('-delete')) this.run(['rm', ...found], []);
    return found;
  }

  private runGit(all: readonly string[]): string[] {
    const start = all.findIndex((arg, at) => !arg.startsWith('-') && !/^-[cC]$/.test(all[at - 1] ?? ''));
    const [[verb = '', ...args], before] = [all.slice(start), this.cwd];
    if (all.slice(0, start).includes('-C')) this.run(['cd', all[all.indexOf('-C') + 1] ?? ''], []);
    const paths = operandsOf(args);
    if (GIT_STAGES_PATHS.test(verb) && paths.length && !paths.includes(''))
      this.add(named(paths, { holds: 'all' }), this.staged);
    else if (GIT_STAGES_PATHS.test(verb) || GIT_STAGES.test(verb)) this.stagesAnything = true;
    this.add(namesOfGit(verb, args));
    this.cwd = before;
    if (verb === 'grep') return searchedBy(args, []);
    const listed = paths.length ? paths.map((path) => (path.includes('/') ? path : join('**', path))) : allUnder('.');
    return verb === 'ls-files' ? listed : [];
  }

  /** Returns the names that the program may print, for a later one to work on. */
  private run([path = '', ...args]: readonly string[], piped: string[]): string[] {
    const program = basename(path);
    if (LAUNCHERS.test(`${program} ${args[0]}`)) return this.run(args.slice(1), piped);
    if (WRAPPERS.test(program)) {
      const start = args.findIndex((arg) => !/^(-|\d|\w+=|\{\}$|$)/.test(arg));
      const given = program === 'xargs' ? piped : [];
      const rest = args.slice(start).flatMap((arg) => (arg === '{}' ? given : arg));
      return start < 0 ? [] : this.run(args.includes('{}') ? rest : [...rest, ...given], piped);
    }
    const operands = operandsOf(args);
    if (/^(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(args[0] ?? ''))
      return this.walkApart(unbash().parse(operands[0] ?? ''), piped);
    if (program === 'find') return this.runFind(args);
    if (program === 'pushd') this.pushed.push(this.cwd);
    if (program === 'popd') this.cwd = this.pushed.pop();
    if (program === 'cd' || program === 'pushd') this.cwd = this.absolute(operands[0]);
    if (program === 'read') for (const name of operands) this.variables.set(name, piped);
    if (program === 'git') return this.runGit(args);
    this.add(namesOf(program, args));
    if (/^([ef]?grep|rg|ag)$/.test(program)) return searchedBy(args, piped);
    return program === 'ls' || program === 'echo' ? operands : piped;
  }

  /** For what runs in a shell of its own, whose `cd` ends with it. */
  private walkApart(node: SyntaxNode, piped: string[]): string[] {
    const before = this.cwd;
    const printed = this.walk(node, piped);
    this.cwd = before;
    return printed;
  }

  private walk(node: SyntaxNode, piped: string[]): string[] {
    if (node.type === 'Command') return this.command(node, piped);
    if (node.type === 'Subshell') return this.walkApart(node.body, piped);
    if (node.type === 'Statement' && node.background) return this.walkApart(node.command, piped);
    if (node.type === 'Pipeline' && node.commands.length > 1)
      return node.commands.reduce((input, next) => this.walkApart(next, input), piped);
    if (node.type === 'For')
      this.variables.set(node.name.value, node.wordlist?.flatMap((word) => this.expand(word)) ?? []);
    if (node.type === 'Redirect') this.redirect(node);
    const printed: string[] = [];
    unbash().forEachChild(node, (child) => printed.push(...this.walk(child, piped)));
    return [...new Set(printed)];
  }
}
