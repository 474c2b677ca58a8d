import { parse } from 'shell-quote';
import * as v from 'valibot';

const line = v.union([
  v.string(),
  v.pipe(
    v.array(v.string()),
    v.transform((words) => (/^-l?c$/.test(words[1] ?? '') ? words.slice(2) : words).join(' ')),
  ),
]);
const ShellInputSchema = v.union([
  line,
  v.pipe(
    v.object({ command: line }),
    v.transform(({ command }) => command),
  ),
  v.pipe(
    v.object({ cmd: line }),
    v.transform(({ cmd }) => cmd),
  ),
]);

const COMMIT = /^(\w+=\S* )*(\S*\/)?git( -[cC] \S+| --\S+)* commit( |$)/;

/** Whether a tool call runs `git commit` in such a way that the call's success speaks for the commit. */
export function runsGitCommit(input: unknown): boolean {
  const { success, output } = v.safeParse(ShellInputSchema, input);
  if (!success || !output.includes('commit')) return false;
  // Variables mean nothing here, and the parser throws on some that a shell accepts.
  const tokens = parse(output.replaceAll('$', '_').replaceAll('\n', ';'));
  const words = tokens.map((token) =>
    typeof token === 'string' ? token.replace(/[\s;|]/g, '_') : 'op' in token && token.op === '||' ? '|| ;' : ';',
  );
  return words
    .join(' ')
    .split(';')
    .some((command) => COMMIT.test(command.trim()) && !/ --dry-run| --help|\|\|/.test(command));
}
