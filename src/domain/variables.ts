import * as v from 'valibot';

/** The variables that a worktree's commands get, and the config's `env`. */

export type Variables = Record<string, string | undefined>;

export const variableName = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable'));

const OURS = /^(MISSION_CONTROL_|PI_(WORKSPACE_ROOT|AGENT_NAME|TARGET_|SHADOW_GIT_))/;

/** These choose a harness's settings, its permissions or its provider. */
const OF_HARNESSES = /^((CLAUDE|CODEX|OPENCODE|PI|ANTHROPIC|OPENAI|XDG)_|(HOME|IS_SANDBOX)$)/;

export function isHarnessVariable(name: string): boolean {
  return OF_HARNESSES.test(name);
}

export const EnvSchema = v.record(
  v.pipe(
    variableName,
    v.check((name) => !OURS.test(name), 'mission-control sets this variable itself'),
  ),
  v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String), v.excludes('\0')),
);

const REFERENCE = /\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)(?::-([^}]*))?\}|\(\( *\$?(\w+) *\+ *(\d+) *\)\))/g;

/** Fills in `$NAME`, `${NAME}`, `${NAME:-default}`, `$((NAME + 1))` and `$$`. No shell is run. */
function expand(text: string, known: Variables): string {
  return text.replace(REFERENCE, (_, dollar, bare, braced, otherwise = '', number, added) =>
    number ? String(Number(known[number] ?? 0) + Number(added)) : (dollar ?? (known[bare ?? braced] || otherwise)),
  );
}

/** Each value can name those before it. */
export function expandAll(env: Record<string, string>, known: Variables): Record<string, string> {
  const done: Record<string, string> = {};
  for (const [name, text] of Object.entries(env)) done[name] = expand(text, { ...known, ...done });
  return done;
}
