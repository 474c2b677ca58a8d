import { resultFolder } from '../data/store/checks';
import { configPath } from '../data/store/config';
import { operationLogPath } from '../data/store/operation-log';
import type { AgentView } from '../domain/agent-view';
import type { WorkFocus } from '../domain/feed';
import { isBusy } from '../domain/status';
import { JobReader } from './job-reader';
import { type Source, type SourceContext, stampOfFiles } from './source';
import type { WorkAnswer, WorkQuery } from './work-answers';

/** A card's figures may lag this far behind an agent at work. Reading them takes some forty runs of git. */
const BUSY_MS = 15_000;
/** No file that we watch tells of an edit in the checkout, so the selected agent is read again now and then. */
const SELECTED_MS = 30_000;
/** A key that is held down passes over many agents, and the first frame comes first too. */
const SETTLE_MS = 150;

/** Follows the size of the work of the agents on screen and how far behind they are, and the selected one's review and results. */
export function workSource(context: SourceContext): Source {
  const { root } = context.workspace;
  const reader = new JobReader<WorkQuery, WorkAnswer>('work-reader');
  const known = new Map<string, { stamp: string; at: number }>();
  let wanted: WorkFocus = { agents: [] };
  let turnsStamp = '';
  let resultsStamp = '';
  let behind = { stamp: '', at: 0 };
  let isAsking = false;
  let timer: NodeJS.Timeout | undefined;

  /** Changes with what the agent did, and with a merge, commit or checkout in its project. */
  function stampFor({ turns, lastActivity, status, project }: AgentView): string {
    return [
      turns,
      isBusy(status) || lastActivity,
      stampOfFiles(operationLogPath(root), `${project}/.git/index`),
    ].join();
  }

  function isDue(agent: AgentView, isSelected: boolean): boolean {
    const isReviewed = isSelected && wanted.isReviewing;
    if (!isReviewed && !(agent.targets.length && agent.turn !== null)) return false;
    const last = known.get(agent.name);
    if (!last || (isSelected && context.data().review?.agent.name !== agent.name)) return true;
    const age = performance.now() - last.at;
    if (isSelected && age > SELECTED_MS) return true;
    return (isReviewed || !isBusy(agent.status) || age > BUSY_MS) && last.stamp !== stampFor(agent);
  }

  async function ask(): Promise<void> {
    if (isAsking) return;
    isAsking = true;
    while ((await readTurns()) || (await readResults()) || (await readBehind()) || (await readWork()));
    isAsking = false;
  }

  /** Each of these reads one thing, and says whether there was one to read. */
  async function readWork(): Promise<boolean> {
    const names = wanted.agents.map(({ name }) => name);
    const [selected] = names;
    const onScreen = context.data().agents.filter(({ name }) => names.includes(name));
    const due = onScreen.filter((view) => isDue(view, view.name === selected));
    const agent = due.find(({ name }) => name === selected) ?? due[0];
    if (!agent) return false;
    const { name } = agent;
    const withFiles = name === selected;
    known.set(name, { stamp: stampFor(agent), at: performance.now() });
    if (withFiles && wanted.isReviewing && context.data().review?.agent.name !== name) {
      // Finding out what is merged takes longer than the diff, and the user is waiting for that.
      const { files = [], problem } = await reader.run({ root, read: 'diff', agent: name });
      context.publish({ review: { agent: { workspace: root, name }, files, problem } });
    }
    const read = withFiles ? 'files' : 'summary';
    const { summary, files = [], problem } = await reader.run({ root, read, agent: name });
    context.learn(name, { work: summary });
    if (withFiles) context.offer('review', { agent: { workspace: root, name }, files, problem });
    return true;
  }

  async function readBehind(): Promise<boolean> {
    const names = new Set(wanted.agents.map(({ name }) => name));
    const agents = context.data().agents.filter(({ name, worktree }) => names.has(name) && worktree !== null);
    const refs = agents.flatMap(({ project, base }) =>
      [base ?? 'HEAD', 'index'].map((file) => `${project}/.git/${file}`),
    );
    const moments = agents.map(({ name, status, lastActivity }) => `${name} ${isBusy(status) || lastActivity}`);
    const stamp = [...moments, stampOfFiles(operationLogPath(root), ...new Set(refs))].join();
    if (!agents.length || (stamp === behind.stamp && performance.now() - behind.at < SELECTED_MS)) return false;
    behind = { stamp, at: performance.now() };
    const followers = agents.map(({ project, worktree, targets, base }) => ({ project, worktree, targets, base }));
    const { behind: counts = [] } = await reader.run({ root, read: 'behind', agents: followers });
    for (const [at, { name }] of agents.entries()) context.learn(name, { behind: counts[at] });
    return true;
  }

  async function readResults(): Promise<boolean> {
    const folder = stampOfFiles(resultFolder(root));
    const agent = folder && context.data().agents.find(({ name }) => name === wanted.agents[0]?.name);
    if (!agent) return false;
    const { name, turns, inTurn, check } = agent;
    const stamp = JSON.stringify([
      name,
      inTurn || turns,
      check,
      folder,
      stampOfFiles(configPath(root)),
      context.data().checks,
    ]);
    if (stamp === resultsStamp) return false;
    resultsStamp = stamp;
    const { results: byTurn = {} } = await reader.run({ root, read: 'results', agent: name });
    context.offer('results', { agent: { workspace: root, name }, byTurn });
    return true;
  }

  async function readTurns(): Promise<boolean> {
    const [agent, file] = [wanted.agents[0]?.name ?? '', wanted.file];
    const stamp = JSON.stringify([agent, file, known.get(agent)?.at]);
    if (!file || stamp === turnsStamp || !known.has(agent)) return false;
    turnsStamp = stamp;
    const { turns = [] } = await reader.run({ root, read: 'turns', agent, file });
    context.publish({ lineTurns: { ...file, turns } });
    return true;
  }

  return {
    focusWork(focus): void {
      // A review that opens shows what was read before at once, and then what is there now.
      if (focus.isReviewing && !wanted.isReviewing) known.delete(focus.agents[0]?.name ?? '');
      wanted = focus;
      clearTimeout(timer);
      timer = setTimeout(() => void ask(), focus.isReviewing ? 0 : SETTLE_MS);
    },
    poll(): void {
      void ask();
    },
    close(): void {
      clearTimeout(timer);
      wanted = { agents: [] };
      reader.close();
    },
  };
}
