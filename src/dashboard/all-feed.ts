import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { logError } from '../data/os/debug-log';
import { knownWorkspaces } from '../data/store/known-workspaces';
import { keepPrivate, mainProject, type Workspace } from '../data/store/workspace';
import type { AgentView } from '../domain/agent';
import { EMPTY_FEED, type Feed, type FeedData, type Focus, type WorkFocus } from '../domain/feed';
import { folderLabels } from '../domain/fleet';
import type { Note } from '../domain/note';
import { problemOf } from '../domain/refusal';
import type { Route } from './dispatch';
import { LiveFeed } from './feed';

const LIST_MS = 2000;

interface Member {
  /** Its project's name. It stands before each agent's, as in shop/auth, since two projects can have the same agent. */
  label: string;
  workspace: Workspace;
  feed: LiveFeed;
  /** The feed's objects under their longer names. Each keeps its identity, so that what is unchanged is not drawn again. */
  renamed: WeakMap<object, object>;
}

function renamed<T extends object>(member: Member, value: T, rename: (full: (name: string) => string) => T): T {
  const known = (member.renamed.get(value) as T | undefined) ?? rename((name) => `${member.label}/${name}`);
  member.renamed.set(value, known);
  return known;
}

function withAgent<T extends { agent: string }>(member: Member, value: T): T {
  return renamed(member, value, (full) => ({ ...value, agent: full(value.agent) }));
}

function agentsOf(member: Member): AgentView[] {
  const group = member.label;
  return member.feed.data.agents.map((agent) =>
    renamed(member, agent, (full) => ({ ...agent, name: full(agent.name), group })),
  );
}

/** A draft that belongs to no agent is meant for the current project. */
function notesOf({ label, feed }: Member, isCurrent: boolean): Note[] {
  return feed.data.notes.flatMap((note) => {
    if (note.agent) return { ...note, agent: `${label}/${note.agent}` };
    return isCurrent || note.kind === 'failure' ? note : [];
  });
}

function ownName(name: string): string {
  return name.slice(name.indexOf('/') + 1);
}

/** Every workspace of the user as one. All but the agents is that of the current one, which has the selected agent. */
export class AllFeed implements Feed {
  data: FeedData = EMPTY_FEED;
  private readonly members: Member[] = [];
  private readonly listeners: (() => void)[] = [];
  private readonly listing = setInterval(() => this.list(), LIST_MS).unref();
  private readonly here: Workspace | undefined;
  private problems: string[] = [];
  private current: Member | undefined;

  constructor(here: Workspace | undefined) {
    this.here = here;
    this.list();
  }

  subscribe(listener: () => void): void {
    this.listeners.push(listener);
  }

  focus(focus: Focus | null): void {
    if (focus) this.select(focus.agent);
    for (const member of this.members)
      member.feed.focus(focus && member === this.current ? { ...focus, agent: ownName(focus.agent) } : null);
  }

  focusWork(focus: WorkFocus): void {
    if (focus.agents[0]) this.select(focus.agents[0]);
    for (const member of this.members) {
      const agents = focus.agents.filter((name) => this.memberOf(name) === member).map(ownName);
      member.feed.focusWork(member === this.current ? { ...focus, agents } : { agents });
    }
  }

  markRead(agent: string, turn: number): void {
    this.memberOf(agent)?.feed.markRead(ownName(agent), turn);
  }

  keepNote(note: Note): void {
    const { agent } = note;
    (agent ? this.memberOf(agent) : this.current)?.feed.keepNote({ ...note, agent: agent && ownName(agent) });
  }

  dropNotes(ids: readonly string[]): void {
    for (const { feed } of this.members) if (feed.data.notes.some(({ id }) => ids.includes(id))) feed.dropNotes(ids);
  }

  show(part: keyof FeedData | null): void {
    for (const member of this.members) member.feed.show(member === this.current ? part : null);
  }

  refresh(): void {
    for (const { feed } of this.members) feed.refresh();
  }

  async close(): Promise<void> {
    clearInterval(this.listing);
    await Promise.all(this.members.map(({ feed }) => feed.close()));
  }

  /** An action runs in the workspace of the agents that it names, or else in the current one. */
  route: Route = (request) => {
    const input: Record<string, unknown> = request.input;
    const named = ['agent', 'agents', 'other', 'others', 'more'].filter((key) => input[key] !== undefined);
    const owners = new Set(
      named.flatMap((key) => [input[key]].flat().flatMap((name) => this.memberOf(String(name)) ?? [])),
    );
    const [member = this.current] = owners;
    if (owners.size > 1) return { code: 'usage', message: 'These agents are of different projects.', hint: '' };
    if (!member)
      return { code: 'no_workspace', message: 'No repo has agents yet.', hint: 'Open the dashboard inside a repo.' };
    const own = named.map((key) => [
      key,
      Array.isArray(input[key]) ? input[key].map(ownName) : ownName(String(input[key])),
    ]);
    const everywhere = request.action === 'resume' && input.all ? { everywhere: true } : {};
    return {
      input: { ...input, ...Object.fromEntries(own), ...everywhere },
      workspace: member.workspace,
      cwd: process.cwd(),
    };
  };

  private memberOf(name: string): Member | undefined {
    return this.members.find(({ label }) => name.startsWith(`${label}/`));
  }

  private select(agent: string): void {
    this.makeCurrent(this.memberOf(agent) ?? this.current);
  }

  private makeCurrent(member: Member | undefined): void {
    if (member === this.current) return;
    this.current = member;
    // The hand-off and a new agent's folder are those of the folder that we are in.
    const project = member?.workspace.checkout;
    if (project && existsSync(project)) process.chdir(project);
    this.publish();
  }

  private list(): void {
    const roots = new Set([...(this.here ? [this.here.root] : []), ...knownWorkspaces()]);
    const added = [...roots].filter((root) => !this.members.some(({ workspace }) => workspace.root === root));
    added.forEach(keepPrivate);
    const workspaces = added.map((root) =>
      root === this.here?.root ? this.here : { root, checkout: mainProject(root) },
    );
    const all = [...this.members.map(({ workspace }) => workspace), ...workspaces];
    const labels = folderLabels(all.map(({ root, checkout }) => checkout ?? root)).slice(this.members.length);
    this.problems = workspaces.flatMap((workspace, at) => this.add(workspace, labels[at] ?? workspace.root));
    if (!added.length) return;
    this.makeCurrent(this.current ?? this.members[0]);
    this.publish();
  }

  /** Returns why it cannot be read, if so. */
  private add(workspace: Workspace, label: string): string[] {
    try {
      const feed = new LiveFeed(workspace);
      this.members.push({ label, workspace, feed, renamed: new WeakMap() });
      feed.subscribe(() => this.publish());
      return [];
    } catch (error) {
      logError(`opening ${workspace.root}`, error);
      return [problemOf(error).message];
    }
  }

  private publish(): void {
    const { current, members } = this;
    const agents = members.flatMap(agentsOf);
    const isSame =
      agents.length === this.data.agents.length && agents.every((agent, at) => agent === this.data.agents[at]);
    const notices = members.flatMap(({ label, feed }) =>
      Object.values(feed.data.notices)
        .flat()
        .map((text) => `${label}: ${text}`),
    );
    const work = members.flatMap(({ label, feed }) =>
      Object.entries(feed.data.work).map(([name, summary]) => [`${label}/${name}`, summary]),
    );
    const conflicts = members.flatMap(({ label, feed }) =>
      feed.data.conflicts.map((conflict) => ({
        ...conflict,
        agents: conflict.agents.map((name) => `${label}/${name}`),
      })),
    );
    this.data = {
      ...(current ? this.dataOf(current) : EMPTY_FEED),
      agents: isSame ? this.data.agents : agents,
      loading: members.reduce((sum, { feed }) => sum + feed.data.loading, 0),
      work: Object.fromEntries(work),
      conflicts: isDeepStrictEqual(conflicts, this.data.conflicts) ? this.data.conflicts : conflicts,
      notes: members.flatMap((member) => notesOf(member, member === current)),
      notices: { all: [...this.problems, ...notices] },
    };
    for (const listener of this.listeners) listener();
  }

  private dataOf(member: Member): FeedData {
    const { data } = member.feed;
    const { shown, review, results, operations, trash } = data;
    return {
      ...data,
      group: member.label,
      shown: shown && withAgent(member, shown),
      results: results && withAgent(member, results),
      review: review && withAgent(member, review),
      operations: renamed(member, operations, () => operations.map((entry) => withAgent(member, entry))),
      trash: renamed(member, trash, (full) => trash.map(full)),
    };
  }
}
