import * as v from 'valibot';
import { sandboxingHarness } from '../../core/harness/lookup';
import { isVisible, type Owned, SCOPES } from '../../domain/automation/items';
import { UNIT_MS } from '../../domain/automation/words';
import { isFolderName } from '../../domain/names';
import { usageError } from '../../domain/refusal';
import { type Applied, applyEvent, readAutomation } from '../../features/automation/access';
import type { Event } from '../../features/automation/events';
import { hasBackgroundWork } from '../../features/automation/runner/driver';
import { livingRunner } from '../../features/automation/runner/presence';
import type { Family, State } from '../../features/automation/state';
import type { Context } from '../action';
import { expected, flag, promptText, textOrNumber } from '../inputs';

const MOST_TITLE = 2000;

export const itemId = v.pipe(
  textOrNumber,
  v.regex(/^#?\d{1,15}$/, expected('an id such as 3')),
  v.transform((text) => Number(text.replace('#', ''))),
);

export const oneItem = v.object({ id: itemId });

export const itemIds = v.pipe(
  v.optional(v.array(itemId), []),
  v.transform((ids) => [...new Set(ids)]),
);

export const titleText = v.pipe(promptText, v.trim(), v.maxLength(MOST_TITLE, `it is over ${MOST_TITLE} characters`));

const SPAN = /(\d+(?:\.\d+)?) ?([dhms])/g;

/** 0 for bad input. parse-duration would guess: it reads `1,5h` as 15 hours, and `5m or so` as 5 minutes. */
function millisecondsOf(text: string): number {
  const lower = text.trim().toLowerCase();
  if (lower.replace(SPAN, '').trim()) return 0;
  const sizes: Record<string, number> = UNIT_MS;
  return Math.round(
    [...lower.matchAll(SPAN)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (sizes[unit] ?? 0), 0),
  );
}

function duration(mostDays: number, examples: string): v.GenericSchema<string, number> {
  const fits = (ms: number): boolean => ms >= UNIT_MS.s && ms <= mostDays * UNIT_MS.d;
  return v.pipe(
    v.string(),
    v.check(
      (text) => text.length < 40 && fits(millisecondsOf(text)),
      expected(`an interval from 1s to ${mostDays}d, such as ${examples}`),
    ),
    v.transform(millisecondsOf),
  );
}

export const interval = duration(7, '30s, 5m or 2h');
export const lifetime = duration(3660, '12h, 30d or 365d');

const scope = v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(SCOPES, expected('session, memory or project')));
export const agentName = v.optional(v.pipe(v.string(), v.check(isFolderName, expected("an agent's name"))));
export const ownerInputs = { scope: v.optional(scope), agent: agentName };

export const SCOPE_OPTION = {
  '--scope <scope>':
    'session: stays with its agent (default, or PI_LOOP_SCOPE); memory: until that agent exits; project: shared',
};
export const ALL_OPTION = { '--all': "in an agent's shell, also those that stay with other agents" };
export const listInput = v.object({ all: flag });

/** The agent in whose shell we run, or null for a person. */
export function self(): string | null {
  return process.env.PI_AGENT_NAME?.trim() || null;
}

function defaultScope(): Owned['scope'] {
  const result = v.safeParse(scope, process.env.PI_LOOP_SCOPE || 'session');
  if (result.success) return result.output;
  throw usageError(`PI_LOOP_SCOPE: ${result.issues[0].message}.`, 'For example: PI_LOOP_SCOPE=project');
}

export function ownership(input: { scope?: Owned['scope']; agent?: string }): Owned {
  const owned = { scope: input.scope ?? defaultScope(), agent: input.agent ?? self(), by: self() };
  if (owned.scope !== 'memory' || owned.agent) return owned;
  throw usageError(
    'The scope `memory` needs an agent, whose exit ends it.',
    'Name one with --agent, or use --scope project.',
  );
}

export function stateOf({ root }: Context): State {
  return readAutomation(root);
}

/** To be added to the message of a change. */
export function sandboxWarning({ lacksRunner }: Applied): string {
  return lacksRunner
    ? '\nNo runner can start inside this sandbox. Ask the user to run `mission-control runner` outside.'
    : '';
}

export function change({ workspace }: Context, event: Event): Applied & { warning: string } {
  const applied = applyEvent(workspace, event);
  return { ...applied, warning: sandboxWarning(applied) };
}

/** To be added to a list of background work. */
export function runnerWarning({ root, harnesses }: Context, state: State): string {
  const isUnserved = hasBackgroundWork(state, Date.now()) && !sandboxingHarness(harnesses) && !livingRunner(root);
  return isUnserved ? '\n\nWork waits and no runner is alive. Start one with `mission-control runner`.' : '';
}

export function visible<Item extends Owned>({ items }: Family<Item>, all: boolean): Item[] {
  return all ? items : items.filter((item) => isVisible(item, self()));
}
