import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import QuickLRU from 'quick-lru';
import { harnessOf } from '../core/harness/lookup';
import { imageAt } from '../core/record/images';
import { expandHome } from '../data/os/home';
import { keepDraftImage } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { keepSentPrompt, readSentPrompts } from '../data/store/sent-prompts';
import { readSpecFile } from '../data/store/spec';
import type { Addressee, Found, Lookup, Lookups } from '../domain/lookups';
import { MODES, type Mode } from '../domain/prompt';
import { problemText } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';
import type { Route } from './dispatch';
import { JobReader } from './job-reader';
import type { LookupQuery } from './lookup-answers';

/** Asking may start a harness's program. A skill that is written meanwhile shows after this long. */
const OFFER_MS = 60_000;
/** macOS deletes a screenshot from here soon after its thumbnail was dropped. */
const FLEETING = '/TemporaryItems/';

export class LiveLookups implements Lookups {
  readonly sentIn = readSentPrompts;
  readonly keepSent = keepSentPrompt;
  private readonly route: Route;
  /** Two, so that a slow harness or gh holds up no list of files. */
  private readonly readers = {
    slow: new JobReader<LookupQuery, Found>('prompt-reader'),
    quick: new JobReader<LookupQuery, Found>('prompt-reader'),
  };
  private readonly offers = new QuickLRU<string, Promise<Found>>({ maxSize: 20, maxAge: OFFER_MS });

  constructor(route: Route) {
    this.route = route;
  }

  async find(lookup: Lookup): Promise<Found> {
    if (lookup.find !== 'offer') return this.ask(lookup);
    const key = JSON.stringify(lookup);
    const asked = this.offers.get(key) ?? this.ask(lookup);
    if (!this.offers.has(key)) this.offers.set(key, asked);
    const found = await asked;
    if (!found.offer) this.offers.delete(key);
    return found;
  }

  modesOf(harness: string): Mode[] {
    return MODES.filter((mode) => harnessOf(HARNESSES, { harness })?.driving?.modes[mode]);
  }

  /** A relative path is looked for where the agent works, and then where the user is. */
  imageAt(path: string, { workspace, agent }: Addressee): string {
    const routed = this.route({ workspace });
    const here = resolve(('cwd' in routed && routed.cwd) || '.', expandHome(path));
    const own = agent && readSpecFile(new AgentPaths(workspace, agent))?.cwd;
    const there = own && resolve(own, expandHome(path));
    const found = imageAt(there && existsSync(there) ? there : here).path;
    return found.includes(FLEETING) ? keepDraftImage(workspace, found) : found;
  }

  close(): void {
    for (const reader of Object.values(this.readers)) reader.close();
  }

  private async ask(lookup: Lookup): Promise<Found> {
    const routed = this.route(lookup);
    if ('code' in routed) return { problem: problemText(routed) };
    const isQuick = lookup.find === 'paths' || lookup.find === 'branches';
    return this.readers[isQuick ? 'quick' : 'slow'].run({
      lookup,
      workspace: routed.workspace,
      cwd: resolve(routed.cwd ?? '.'),
    });
  }
}
