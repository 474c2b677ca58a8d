import { type GitResult, nulSeparated, QUIET, tryGit } from './git';

export interface Setting {
  /** system, global, local, worktree or command. */
  scope: string;
  /** Its first and last parts are in lower case. */
  key: string;
  value: string;
}

export const LIST_SETTINGS = ['config', '-z', '--list', '--show-scope'];

function parseSetting(text: string): Omit<Setting, 'scope'> {
  const [key = '', ...lines] = text.split('\n');
  return { key, value: lines.length ? lines.join('\n') : 'true' };
}

/** git's settings as they hold in one checkout, with every include followed. */
export class Settings {
  /** A later one wins over an earlier one. */
  readonly entries: Setting[];

  /** Takes the checkout, or what `LIST_SETTINGS` printed there. */
  constructor(from: string | GitResult['beside']) {
    const fields = nulSeparated(typeof from === 'string' ? tryGit(from, LIST_SETTINGS) : from);
    // Scopes and settings alternate, and those of our own `-c` come last.
    this.entries = fields.slice(0, -QUIET.length).flatMap((scope, at) => {
      const setting = at % 2 ? undefined : fields[at + 1];
      return setting ? { scope, ...parseSetting(setting) } : [];
    });
  }

  get(key: string): string | undefined {
    return this.entries.findLast((entry) => entry.key === key)?.value;
  }

  isOn(key: string): boolean {
    return /^(true|yes|on|-?[1-9]\d*)$/i.test(this.get(key) ?? '');
  }

  remotes(): string[] {
    return [...new Set(this.entries.flatMap(({ key }) => /^remote\.(.+)\.url$/s.exec(key)?.[1] ?? []))];
  }
}

/** Those of one file alone, with no include followed. Of a damaged file it gives none. */
export function settingsIn(file: string): Omit<Setting, 'scope'>[] {
  const listed = tryGit('/', ['config', '-z', '--list', '--no-includes', '--file', file]);
  return (listed.code ? [] : nulSeparated(listed)).map(parseSetting);
}

/** Those whose keys match the regular expression, in git's order. */
export function settingsMatching(repo: string, pattern: string): [key: string, value: string][] {
  const listed = nulSeparated(tryGit(repo, ['config', '-z', '--get-regexp', pattern]));
  return listed.map(parseSetting).map(({ key, value }) => [key, value]);
}

function quoted(text: string): string {
  return `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** A config file with these settings. */
export function settingsFile(settings: readonly Omit<Setting, 'scope'>[]): string {
  const lines = settings.map(({ key, value }) => {
    const [section, ...middle] = key.split('.');
    const name = middle.pop();
    return `[${section}${middle.length ? ` ${quoted(middle.join('.'))}` : ''}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join('');
}
