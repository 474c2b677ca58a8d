import { join, resolve } from 'node:path';
import fuzzysort, { type Snapshot } from 'fuzzysort';
import { makeContext } from '../actions/perform';
import { defaultFolder } from '../actions/spawn';
import { harnessNamed } from '../core/harness/lookup';
import { plannedSeat } from '../core/lifecycle/spawn';
import { specOf } from '../core/record/recording';
import { offerAt, offerOf } from '../core/runtime/offers';
import { recentBranches } from '../data/git/branches';
import { findHub } from '../data/git/destination';
import { listOpen } from '../data/git/github-items';
import { readHead } from '../data/git/repo';
import { projectFiles } from '../data/git/status';
import { logError } from '../data/os/debug-log';
import { linkStatOf } from '../data/os/files';
import { expandHome } from '../data/os/home';
import { connectToParent } from '../data/os/rpc';
import { AgentPaths } from '../data/store/paths';
import type { Workspace } from '../data/store/workspace';
import type { Found, Lookup } from '../domain/lookups';
import { isNamedLikeOurs } from '../domain/names';
import type { Offer } from '../domain/offer';
import { problemOf, problemText } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';

/** What the dashboard asks of a `prompt-reader` process. `cwd` is where a spawn would be run. */
export interface LookupQuery {
  lookup: Lookup;
  workspace: Workspace;
  cwd: string;
}

const MOST_PATHS = 50;
/** fuzzysort's own leaves out initials that are spread over a long path. */
const LEAST_SCORE = 0.2;

function folderOf({ lookup: { agent, target }, workspace, cwd }: LookupQuery): string {
  if (agent) return specOf(new AgentPaths(workspace.root, agent)).cwd;
  return target ? resolve(cwd, expandHome(target)) : (defaultFolder(workspace, cwd) ?? cwd);
}

function offerFor(query: LookupQuery): Promise<Offer> {
  const { lookup, workspace } = query;
  const agent = lookup.agent === undefined ? undefined : new AgentPaths(workspace.root, lookup.agent);
  if (agent && specOf(agent).harness === lookup.harness) return offerOf(agent, HARNESSES);
  const request = { harness: lookup.harness, headless: lookup.headless === true, targets: [folderOf(query)] };
  const context = makeContext(workspace, () => undefined);
  return offerAt(harnessNamed(HARNESSES, lookup.harness), plannedSeat(request, context));
}

interface Listing {
  key: string;
  /** What lies in the folder itself. */
  top: string[];
  all: Snapshot;
}

let listing: Listing | undefined;

function list(folder: string, key: string): Listing {
  const paths = new Set<string>();
  for (const file of projectFiles(folder)) {
    for (let end = file.indexOf('/'); end >= 0; end = file.indexOf('/', end + 1)) paths.add(file.slice(0, end + 1));
    paths.add(file);
  }
  const all = [...paths];
  return { key, top: all.filter((path) => /^[^/]+\/?$/.test(path)).sort(), all: fuzzysort.snapshot(all) };
}

function pathsIn(folder: string, query: string, visit: string): string[] {
  const key = `${visit} ${folder}`;
  if (listing?.key !== key) listing = list(folder, key);
  const best = query
    ? fuzzysort.go(query, listing.all, { limit: MOST_PATHS, threshold: LEAST_SCORE }).map(({ target }) => target)
    : listing.top.slice(0, MOST_PATHS);
  // git also lists a file that was deleted.
  return best.filter((path) => linkStatOf(join(folder, path)));
}

function branches(folder: string): Found['starts'] {
  // Other agents' branches are seldom wanted, and always the newest.
  const all = recentBranches(folder).sort((a, b) => Number(isNamedLikeOurs(a.name)) - Number(isNamedLikeOurs(b.name)));
  return all.map(({ name, subject }) => ({ name, detail: subject }));
}

/** A repo may have its issues turned off. */
async function openItems(cwd: string): Promise<Found['starts']> {
  const place = { cwd, repo: findHub(cwd, readHead(cwd).branch).repo };
  const list = async (kind: 'issue' | 'pr'): Promise<Found['starts']> =>
    (await listOpen(place, kind)).map(({ number, title }) => ({ name: `${kind} ${number}`, detail: title }));
  const [issues, requests] = await Promise.all([
    list('issue').catch((error) => logError('listing issues', error)),
    list('pr'),
  ]);
  return [...(issues ?? []), ...(requests ?? [])];
}

async function read(query: LookupQuery): Promise<Found> {
  const { lookup } = query;
  try {
    if (lookup.find === 'paths')
      return { paths: pathsIn(folderOf(query), lookup.query.replace(/^\.\//, ''), lookup.visit) };
    if (lookup.find === 'offer') return { offer: await offerFor(query) };
    return { starts: await (lookup.find === 'hub' ? openItems : branches)(folderOf(query)) };
  } catch (error) {
    logError(`finding the ${lookup.find} for a prompt`, error);
    return { problem: problemText(problemOf(error)) };
  }
}

export function answerLookups(): void {
  connectToParent({ read });
}
