import { existsSync } from 'node:fs';
import { logError } from '../data/os/debug-log';
import { keepPrivate, knownWorkspaces, mainProject, type Workspace } from '../data/store/workspace';
import type { AgentRef } from '../domain/agent';
import {
  EMPTY_FEED,
  type Feed,
  type FeedData,
  type FeedNote,
  type Focus,
  type TurnRef,
  type WorkFocus,
} from '../domain/feed';
import { folderLabels } from '../domain/fleet';
import { currentQuotas } from '../domain/quota';
import { problemOf } from '../domain/refusal';
import type { Route } from './dispatch';
import { WorkspaceFeed } from './workspace-feed';

const LIST_MS = 2000;

export interface FeedOptions {
  /** The one that we were started in. Only `all` can do without. */
  workspace: Workspace | undefined;
  all: boolean;
  /** Stands for the folder that we were started in. */
  folder?: string;
}

/** One workspace of this machine, or all of the user's as one. The current one is that of the selected agent. */
export class LiveFeed implements Feed {
  data: FeedData = EMPTY_FEED;
  private readonly options: FeedOptions;
  private readonly members = new Map<string, WorkspaceFeed>();
  private readonly listeners: (() => void)[] = [];
  private readonly listing: NodeJS.Timeout | undefined;
  private current: WorkspaceFeed | undefined;
  private problems: string[] = [];
  private isQuiet = false;

  constructor(options: FeedOptions) {
    this.options = options;
    if (options.workspace && !options.all) this.add(options.workspace);
    else {
      this.list();
      this.listing = setInterval(() => this.list(), LIST_MS).unref();
    }
    this.publish();
  }

  subscribe(listener: () => void): void {
    this.listeners.push(listener);
  }

  focus(focus: Focus | null): void {
    this.select(focus?.agent);
    for (const member of this.members.values())
      member.tell((source) => source.focus?.(member === this.current ? focus : null));
  }

  focusWork(focus: WorkFocus): void {
    this.select(focus.agents[0]);
    for (const [root, member] of this.members) {
      const agents = focus.agents.filter(({ workspace }) => workspace === root);
      member.tell((source) => source.focusWork?.(member === this.current ? { ...focus, agents } : { agents }));
    }
  }

  focusWords(turn: TurnRef): void {
    this.isQuiet = true;
    this.current?.tell((source) => source.focusWords?.(turn));
    this.isQuiet = false;
  }

  markRead({ workspace, name }: AgentRef, turn: number): void {
    this.members.get(workspace)?.tell((source) => source.markRead?.(name, turn));
  }

  keepNote(note: FeedNote): void {
    this.members.get(note.workspace)?.tell((source) => source.keepNote?.(note));
  }

  dropNotes(ids: readonly string[]): void {
    for (const member of this.members.values()) {
      if (!member.data.notes.some(({ id }) => ids.includes(id))) continue;
      member.tell((source) => source.dropNotes?.(ids));
      member.refresh();
    }
  }

  show(part: keyof FeedData | null): void {
    for (const member of this.members.values())
      member.tell((source) => source.show?.(member === this.current ? part : null));
  }

  refresh(): void {
    for (const member of this.members.values()) member.refresh();
  }

  async close(): Promise<void> {
    clearInterval(this.listing);
    await Promise.all([...this.members.values()].map((member) => member.close()));
  }

  route: Route = ({ workspace: root = this.data.workspace }) => {
    const workspace = this.members.get(root)?.workspace;
    if (workspace) return { workspace, cwd: this.folderOf(workspace) };
    return { code: 'no_workspace', message: 'No repo has agents yet.', hint: 'Open the dashboard inside a repo.' };
  };

  /** Where the hand-off is looked for, and where a new agent and an editor begin. */
  folderOf(workspace = this.current?.workspace): string | undefined {
    const project = this.options.all && workspace?.checkout;
    if (!project) return this.options.folder;
    // No other repo may stand in for one that is gone.
    return existsSync(project) ? project : '/';
  }

  private select(agent: AgentRef | undefined): void {
    const member = agent && this.members.get(agent.workspace);
    if (!member || member === this.current) return;
    this.current = member;
    this.publish();
  }

  private add(workspace: Workspace, project?: string): void {
    const member = new WorkspaceFeed(
      workspace,
      project,
      () => this.folderOf(workspace),
      () => this.publish(),
    );
    this.members.set(workspace.root, member);
    this.current ??= member;
  }

  private list(): void {
    const { workspace: here } = this.options;
    const roots = new Set([...(here ? [here.root] : []), ...knownWorkspaces()]);
    const added = [...roots]
      .filter((root) => !this.members.has(root))
      .map((root) => (root === here?.root ? here : { root, checkout: mainProject(root) }));
    const all = [...[...this.members.values()].map(({ workspace }) => workspace), ...added];
    const projects = folderLabels(all.map(({ root, checkout }) => checkout ?? root)).slice(this.members.size);
    this.problems = [];
    for (const [at, workspace] of added.entries()) {
      keepPrivate(workspace.root);
      try {
        this.add(workspace, projects[at]);
      } catch (error) {
        logError(`opening ${workspace.root}`, error);
        this.problems.push(problemOf(error).message);
      }
    }
    if (added.length) this.publish();
  }

  private publish(): void {
    this.data = { ...(this.current?.data ?? EMPTY_FEED), ...(this.options.all && this.ofAll()) };
    if (!this.isQuiet) for (const listener of this.listeners) listener();
  }

  private ofAll(): Partial<FeedData> {
    const each = [...this.members.values()].map(({ data }) => data);
    const agents = each.flatMap((data) => data.agents);
    const isSame =
      agents.length === this.data.agents.length && agents.every((agent, at) => agent === this.data.agents[at]);
    const notices = each.flatMap((data) =>
      Object.values(data.notices)
        .flat()
        .map((text) => `${data.projects[data.workspace]}: ${text}`),
    );
    return {
      agents: isSame ? this.data.agents : agents,
      projects: Object.assign({}, ...each.map((data) => data.projects)),
      loading: each.reduce((sum, { loading }) => sum + loading, 0),
      quotas: currentQuotas(
        each.flatMap(({ quotas }) => quotas),
        Date.now(),
      ),
      notes: each.flatMap(({ notes }) => notes),
      notices: { all: [...this.problems, ...notices] },
    };
  }
}
