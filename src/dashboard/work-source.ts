import { stampOf, statOf } from '../data/os/files';
import { resultFolder } from '../data/store/checks';
import { configPath } from '../data/store/config';
import { operationLogPath } from '../data/store/operation-log';
import type { AgentView } from '../domain/agent';
import type { WorkFocus } from '../domain/feed';
import { isBusy } from '../domain/status';
import type { Source, SourceContext } from './source';
import { WorkReader } from './work-reader';

/** A card's figures may lag this far behind an agent at work. Reading them takes some forty runs of git. */
const BUSY_MS = 15_000;
/** No file that we watch tells of an edit in the checkout, so the selected agent is read again now and then. */
const SELECTED_MS = 30_000;
/** A key that is held down passes over many agents, and the first frame comes first too. */
const SETTLE_MS = 150;

/** Keeps the size of the work of the agents on screen, and the selected agent's review and results, up to date. */
export class WorkSource implements Source {
  private readonly context: SourceContext;
  private readonly reader = new WorkReader();
  private readonly known = new Map<string, { stamp: string; at: number }>();
  private wanted: WorkFocus = { agents: [] };
  private turnsStamp = '';
  private resultsStamp = '';
  private isAsking = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(context: SourceContext) {
    this.context = context;
  }

  focusWork(focus: WorkFocus): void {
    // A review that opens shows what was read before at once, and then what is there now.
    if (focus.isReviewing && !this.wanted.isReviewing) this.known.delete(focus.agents[0]?.name ?? '');
    this.wanted = focus;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.ask(), focus.isReviewing ? 0 : SETTLE_MS);
  }

  poll(): void {
    void this.ask();
  }

  close(): void {
    clearTimeout(this.timer);
    this.wanted = { agents: [] };
    this.reader.close();
  }

  /** Changes with what the agent did, and with a merge, commit or checkout in its project. */
  private stampFor({ turns, lastActivity, status, project }: AgentView): string {
    const files = [operationLogPath(this.context.workspace.root), `${project}/.git/index`];
    return [turns, isBusy(status) || lastActivity, ...files.map((path) => stampOf(statOf(path)))].join();
  }

  private isDue(agent: AgentView, isSelected: boolean): boolean {
    const isReviewed = isSelected && this.wanted.isReviewing;
    if (!isReviewed && !(agent.targets.length && agent.turn !== null)) return false;
    const known = this.known.get(agent.name);
    if (!known || (isSelected && this.context.data().review?.agent.name !== agent.name)) return true;
    const age = performance.now() - known.at;
    if (isSelected && age > SELECTED_MS) return true;
    return (isReviewed || !isBusy(agent.status) || age > BUSY_MS) && known.stamp !== this.stampFor(agent);
  }

  private async ask(): Promise<void> {
    if (this.isAsking) return;
    this.isAsking = true;
    while ((await this.readTurns()) || (await this.readResults()) || (await this.readWork()));
    this.isAsking = false;
  }

  /** Each of these reads one thing, and says whether there was one to read. */
  private async readWork(): Promise<boolean> {
    const wanted = this.wanted.agents.map(({ name }) => name);
    const [selected] = wanted;
    const onScreen = this.context.data().agents.filter(({ name }) => wanted.includes(name));
    const due = onScreen.filter((view) => this.isDue(view, view.name === selected));
    const agent = due.find(({ name }) => name === selected) ?? due[0];
    if (!agent) return false;
    const { name } = agent;
    const { root } = this.context.workspace;
    const withFiles = name === selected;
    this.known.set(name, { stamp: this.stampFor(agent), at: performance.now() });
    if (withFiles && this.wanted.isReviewing && this.context.data().review?.agent.name !== name) {
      // Finding out what is merged takes longer than the diff, and the user is waiting for that.
      const { files = [], problem } = await this.reader.run({ root, read: 'diff', agent: name });
      this.context.publish({ review: { agent: { workspace: root, name }, files, problem } });
    }
    const {
      summary,
      files = [],
      problem,
    } = await this.reader.run({ root, read: withFiles ? 'files' : 'summary', agent: name });
    this.context.learn(name, { work: summary });
    if (withFiles) this.context.offer('review', { agent: { workspace: root, name }, files, problem });
    return true;
  }

  private async readResults(): Promise<boolean> {
    const { root } = this.context.workspace;
    const folder = stampOf(statOf(resultFolder(root)));
    const agent = folder && this.context.data().agents.find(({ name }) => name === this.wanted.agents[0]?.name);
    if (!agent) return false;
    const { name, turns, inTurn, check } = agent;
    const stamp = JSON.stringify([name, inTurn || turns, check, folder, stampOf(statOf(configPath(root)))]);
    if (stamp === this.resultsStamp) return false;
    this.resultsStamp = stamp;
    const { results: byTurn = {} } = await this.reader.run({ root, read: 'results', agent: name });
    this.context.offer('results', { agent: { workspace: root, name }, byTurn });
    return true;
  }

  private async readTurns(): Promise<boolean> {
    const [agent, file] = [this.wanted.agents[0]?.name ?? '', this.wanted.file];
    const stamp = JSON.stringify([agent, file, this.known.get(agent)?.at]);
    if (!file || stamp === this.turnsStamp || !this.known.has(agent)) return false;
    this.turnsStamp = stamp;
    const { turns = [] } = await this.reader.run({ root: this.context.workspace.root, read: 'turns', agent, file });
    this.context.publish({ lineTurns: { ...file, turns } });
    return true;
  }
}
