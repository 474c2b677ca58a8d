import { parseJson } from '../../domain/events';

/** Finds the tools that a script of Codex's `exec` names. The script is never run. */

export interface NamedCall {
  tool: string;
  /** Absent where the script computes it. */
  input?: unknown;
}

const TOKEN =
  /\/\/[^\n]*|\/\*.*?\*\/|"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|`[^`\\]*(?:\\.[^`\\]*)*`|[\w$.-]+|\S/gs;
const ESCAPE = /\\(?:u\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))/gs;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0', '\n': '' };

/** A string of JavaScript, as JSON. */
function stringIn(token = ''): string | undefined {
  if (!/^["'`]./s.test(token) || (token.startsWith('`') && /(?<!\\)\$\{/.test(token))) return undefined;
  const plain = token
    .slice(1, -1)
    .replace(ESCAPE, (_, wide, narrow, byte, other: string | undefined) =>
      other === undefined
        ? String.fromCodePoint(Number.parseInt(wide ?? narrow ?? byte, 16))
        : (ESCAPED[other] ?? other),
    );
  return JSON.stringify(plain);
}

function constantsIn(tokens: readonly string[]): Map<string, string | undefined> {
  const constants = new Map<string, string | undefined>();
  for (const [at, token] of tokens.entries()) {
    const [name = '', , value, next = ''] = token === 'const' ? tokens.slice(at + 1, at + 5) : [];
    const isWhole = !/^[+.?]/.test(next);
    if (name) constants.set(name, isWhole && !constants.has(name) ? stringIn(value) : undefined);
  }
  return constants;
}

/** A literal becomes JSON once its keys and strings are quoted. Anything else fails to parse. */
function argumentAt(tokens: readonly string[], start: number, constants: Map<string, string | undefined>): unknown {
  const end = tokens.indexOf(')', start);
  const json = tokens.slice(start, end).map((token, at, all) => {
    const next = all[at + 1] ?? ')';
    if (token === ',' && /^[)}\]]/.test(next)) return '';
    return stringIn(token) ?? (next === ':' ? JSON.stringify(token) : (constants.get(token) ?? token));
  });
  return parseJson(json.join(' '));
}

export function callsIn(script: string): NamedCall[] {
  const tokens = (script.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
  const constants = constantsIn(tokens);
  return tokens.flatMap((token, at) => {
    const [, tool] = /^tools\.(\w+)$/.exec(token) ?? [];
    return tool ? { tool, input: tokens[at + 1] === '(' ? argumentAt(tokens, at + 2, constants) : undefined } : [];
  });
}
