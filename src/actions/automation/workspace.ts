import { sandboxingHarness } from '../../core/harness/lookup';
import { isVisible, type Owned } from '../../domain/automation/items';
import { table } from '../../domain/table';
import { type Applied, applyEvent, readAutomation } from '../../features/automation/access';
import type { Event } from '../../features/automation/events';
import { hasBackgroundWork } from '../../features/automation/runner/driver';
import { livingRunner } from '../../features/automation/runner/presence';
import type { Family, State } from '../../features/automation/state';
import type { Context } from '../action';
import { self } from './inputs';

/** What the automation commands share. */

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

export function listing(header: string[], rows: (string | number)[][], empty: string): string {
  return rows.length ? table([header, ...rows]) : empty;
}
