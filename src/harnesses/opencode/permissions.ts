import picomatch from 'picomatch';
import * as v from 'valibot';
import type { Mode } from '../../domain/prompt';

/**
 * OpenCode has no modes for asking and editing, only rules in its settings. So a mode that the user asks for changes
 * the rule for everything, `*`, in the memory of one OpenCode. The user's rules for certain files and commands stay.
 */

const ActionSchema = v.picklist(['allow', 'ask', 'deny']);
type Action = v.InferOutput<typeof ActionSchema>;

function byName<T>(entry: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, Record<string, T>> {
  const forAll = v.pipe(
    ActionSchema,
    v.transform((action) => ({ '*': v.parse(entry, action) })),
  );
  return v.union([forAll, v.record(v.string(), entry)]);
}

/** By tool, and then by pattern. The last that matches counts. */
const RulesSchema = v.optional(byName(byName(ActionSchema)), {});
type Rules = v.InferOutput<typeof RulesSchema>;

export const PermissionsSchema = v.object({
  permission: RulesSchema,
  agents: v.record(v.string(), v.object({ permission: RulesSchema })),
});
export type Permissions = v.InferOutput<typeof PermissionsSchema>;

/** The rules that take the place of an agent's own, by its name. */
export type Overrides = Record<string, Rules>;

/** These come with OpenCode, and have no tools. */
const TOOLLESS = ['compaction', 'title', 'summary'];

function rulesFor(tool: string, ...sources: (Rules | undefined)[]): [string, Action][] {
  return sources
    .flatMap((rules) => Object.entries(rules ?? {}))
    .flatMap(([name, patterns]) => (name && picomatch.isMatch(tool, name) ? Object.entries(patterns) : []));
}

/** The agent's rule for everything, and those that come after it. */
function inForce({ permission, agents }: Permissions, agent: string, tool: string): [Action, [string, Action][]] {
  const rules = rulesFor(
    tool,
    agent === 'explore' ? { edit: { '*': 'deny' } } : {},
    permission,
    agents[agent]?.permission,
  );
  const at = rules.findLastIndex(([pattern]) => pattern === '*');
  return [rules[at]?.[1] ?? 'allow', rules.slice(at + 1)];
}

/** Keys keep their first place in an object, and here the last place counts. */
function lastWins<T>(entries: [string, T][]): Record<string, T> {
  return Object.fromEntries(entries.filter(([key], at) => entries.findLastIndex(([other]) => other === key) === at));
}

function changed(permissions: Permissions, agent: string, tools: string[], from: Action, to: Action): Overrides {
  const added = tools.flatMap((tool): [string, Record<string, Action>][] => {
    const [action, later] = inForce(permissions, agent, tool);
    return action === from ? [[tool, lastWins([['*', to], ...later])]] : [];
  });
  return added.length ? adding(permissions, agent, added) : {};
}

function adding({ agents }: Permissions, agent: string, added: [string, Record<string, Action>][]): Overrides {
  return { [agent]: lastWins([...Object.entries(agents[agent]?.permission ?? {}), ...added]) };
}

/**
 * A rule for all agents, such as `"edit": "allow"`, comes after those with which OpenCode forbids a plan to edit, or to
 * have a subagent edit. This puts them back, unless the user has a rule for that very agent.
 */
function planning(permissions: Permissions): Overrides {
  const { permission, agents } = permissions;
  function restoring(agent: string, rules: Rules): Overrides {
    const lifted = Object.entries(rules).filter(
      ([tool]) => !agents[agent]?.permission[tool] && rulesFor(tool, permission).some(([, is]) => is !== 'deny'),
    );
    return lifted.length ? adding(permissions, agent, lifted) : {};
  }
  const [action, later] = inForce(permissions, 'plan', 'edit');
  const edit = lastWins<Action>([
    ['*', 'deny'],
    ['.opencode/plans/*.md', action],
    ...later.filter(([, is]) => is === 'deny'),
  ]);
  return {
    ...restoring('plan', { edit, task: { general: 'deny' } }),
    ...restoring('explore', { edit: { '*': 'deny' } }),
  };
}

export function overridesFor(permissions: Permissions, mode: Mode | undefined): Overrides {
  if (!mode) return {};
  if (mode === 'plan') return planning(permissions);
  if (mode === 'edit') return changed(permissions, 'build', ['edit'], 'ask', 'allow');
  // A shell edits too, and so does a subagent.
  const agents = [...new Set(['build', 'general', 'explore', ...Object.keys(permissions.agents)])];
  const editors = agents.filter((agent) => agent !== 'plan' && !TOOLLESS.includes(agent));
  return Object.assign({}, ...editors.map((agent) => changed(permissions, agent, ['edit', 'bash'], 'allow', 'ask')));
}

/** What the agent `build` does about an edit. Where all is denied but some files, it goes by those. */
export function editAction(permissions: Permissions, { build }: Overrides): Action {
  const overridden = build ? { ...permissions, agents: { build: { permission: build } } } : permissions;
  const [action, later] = inForce(overridden, 'build', 'edit');
  if (action !== 'deny') return action;
  return (['allow', 'ask'] as const).find((wanted) => later.some(([, some]) => some === wanted)) ?? action;
}

export function deniesSome({ permission, agents }: Permissions, tool: string): boolean {
  const own = Object.values(agents).map((agent) => agent.permission);
  return rulesFor(tool, permission, ...own).some(([, action]) => action === 'deny');
}
