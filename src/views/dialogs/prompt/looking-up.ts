import type { Addressee, Found, Lookup } from '../../../domain/lookups';
import { findAgent } from '../../agents/fleet';
import { Slice, type Ui } from '../../ui';
import { filling, textNamed } from '../filling';

/** What the open form has asked for, and the answers that have come. */

interface Looking {
  asked: Map<string, Promise<void>>;
  found: ReadonlyMap<string, Found>;
  /** Those that still fit stay on screen until those for the newest text come. */
  lastPaths: readonly string[];
}

const looking = new Slice<Looking>({ asked: new Map(), found: new Map(), lastPaths: [] });

export function forgetLookups(ui: Ui): void {
  looking.reset(ui, { asked: new Map() });
}

export function addresseeOf(ui: Ui): Addressee {
  const filled = filling.of(ui);
  const agent = filled.form?.agent;
  return {
    workspace: filled.draft?.workspace ?? '',
    agent: agent?.name,
    harness: textNamed(filled, 'harness') || (findAgent(ui, agent)?.harness ?? ''),
    target: textNamed(filled, 'target').trim() || undefined,
    headless: textNamed(filled, 'headless') !== '',
  };
}

export function offerLookup(ui: Ui): Lookup {
  return { ...addresseeOf(ui), find: 'offer' };
}

export function startLookups(ui: Ui): [branches: Lookup, hub: Lookup] {
  const { workspace, target } = addresseeOf(ui);
  return [
    { workspace, target, harness: '', find: 'branches' },
    { workspace, target, harness: '', find: 'hub' },
  ];
}

export function pathsLookup(ui: Ui, query: string): Lookup {
  return { ...addresseeOf(ui), find: 'paths', query, visit: filling.of(ui).draft?.id ?? '' };
}

export function answerTo(ui: Ui, lookup: Lookup): Found | undefined {
  return looking.of(ui).found.get(JSON.stringify(lookup));
}

export function lastPaths(ui: Ui): readonly string[] {
  return looking.of(ui).lastPaths;
}

export function isSearching(ui: Ui): boolean {
  const { asked, found } = looking.of(ui);
  return [...asked.keys()].some((key) => !found.has(key) && JSON.parse(key).find === 'paths');
}

/** Each is asked for once while the form is open. */
export function lookUp(ui: Ui, lookup: Lookup): Promise<void> {
  const [{ asked }, key] = [looking.of(ui), JSON.stringify(lookup)];
  const keep = (answer: Found): void => {
    const now = looking.of(ui);
    if (now.asked === asked)
      looking.set(ui, { found: new Map(now.found).set(key, answer), lastPaths: answer.paths ?? now.lastPaths });
  };
  const done = asked.get(key) ?? ui.lookups.find(lookup).then(keep);
  asked.set(key, done);
  return done;
}
