import * as v from 'valibot';
import { expect, test } from 'vitest';
import { choiceOf, ownModeName, splitArguments } from '../../src/harnesses/opencode/choice';
import { editAction, overridesFor, PermissionsSchema } from '../../src/harnesses/opencode/permissions';

const settings = (permission: unknown, agents = {}) => v.parse(PermissionsSchema, { permission, agents });

test('no mode changes a rule that already fits it', () => {
  for (const mode of [undefined, 'plan', 'edit'] as const) expect(overridesFor(settings(undefined), mode)).toEqual({});
  expect(overridesFor(settings('ask'), 'ask')).toEqual({});
});

test('no mode lifts a denial', () => {
  for (const mode of ['plan', 'ask', 'edit'] as const) expect(overridesFor(settings('deny'), mode)).toEqual({});
  expect(editAction(settings({ 'ed*': 'deny' }), {})).toBe('deny');
});

test('edit allows only edits, and keeps the rules for certain files after that', () => {
  const given = settings({ '*': 'ask', edit: { '*.lock': 'ask', '.env': 'deny' } });
  const overrides = overridesFor(given, 'edit');
  expect(JSON.stringify(overrides)).toBe('{"build":{"edit":{"*":"allow","*.lock":"ask",".env":"deny"}}}');
  expect([editAction(given, {}), editAction(given, overrides)]).toEqual(['ask', 'allow']);
});

test('a plan keeps its denials under a rule for all agents, and gains no file that the user denies', () => {
  const overrides = overridesFor(settings({ '*': 'allow', edit: { '*.md': 'deny' } }), 'plan');
  expect(JSON.stringify(overrides.plan.edit)).toBe('{"*":"deny",".opencode/plans/*.md":"allow","*.md":"deny"}');
  expect([overrides.plan.task, overrides.explore]).toEqual([{ general: 'deny' }, { edit: { '*': 'deny' } }]);
});

test("ask holds for the shell and for subagents, and comes after an agent's own rules", () => {
  const agents = { mine: { permission: { edit: 'allow', '*': 'allow' } }, reader: { permission: 'deny' } };
  const overrides = overridesFor(settings({ bash: { 'rm *': 'deny' } }, agents), 'ask');
  expect(Object.keys(overrides)).toEqual(['build', 'general', 'explore', 'mine']);
  expect(overrides.general).toEqual({ edit: { '*': 'ask' }, bash: { '*': 'ask', 'rm *': 'deny' } });
  expect(Object.keys(overrides.explore)).toEqual(['bash']);
  expect(Object.keys(overrides.mine)).toEqual(['*', 'edit', 'bash']);
});

test("an agent of the user's that is called ask is not taken for build", () => {
  const spec = { cwd: '/', args: [] };
  expect(choiceOf(spec, { mode: ownModeName('ask'), model: null }).agent).toBe('ask');
  expect(choiceOf(spec, { mode: 'ask', model: null }).agent).toBe('build');
});

test('the agent and the model are taken out of the arguments in each of their forms', () => {
  expect(splitArguments(['--agent=plan', '--variant', 'high', '-m', 'a/b', '--auto', '--model', 'c/d'])).toEqual({
    agent: 'plan',
    model: 'c/d',
    others: ['--variant', 'high', '--auto'],
  });
});
