import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { ACTIONS_BY_NAME } from '../actions/list';
import { makeContext, prepare } from '../actions/perform';
import { cancelChecks } from '../core/checks/check-agent';
import { viewAgent } from '../core/fleet/agent-reader';
import { spawnAgent } from '../core/lifecycle/spawn';
import { answerAgent } from '../core/runtime/answering';
import type { OperationContext } from '../core/runtime/context';
import { stopAgent } from '../core/runtime/control';
import { makeRepoOfFiles } from '../data/git/repo';
import { logError } from '../data/os/debug-log';
import { makeFolder, makeScratch, remove } from '../data/os/files';
import { waitUntil } from '../data/os/waiting';
import { configPath } from '../data/store/config';
import { notesFolder } from '../data/store/notes';
import { AgentPaths } from '../data/store/paths';
import { sentPromptsPath } from '../data/store/sent-prompts';
import { allAgents, type Workspace } from '../data/store/workspace';
import { isBusy } from '../domain/status';
import { stopRunner } from '../features/automation/runner/presence';
import { cancelRun, startRun } from '../features/stories/control';
import { draftRun, type RunRequest } from '../features/stories/draft';
import { liveIds } from '../features/stories/store';
import { DEMO_CAST, DEMO_LANDED, DEMO_PLANNER, DEMO_PROJECT, type DemoPart } from '../harnesses/demo/scripts';
import { DEMO_PRD } from '../harnesses/demo/stories';
import { HARNESSES } from '../harnesses/list';

const PACE_MS = 700;

function makeProject(path: string): string {
  for (const [file, content] of Object.entries(DEMO_PROJECT)) {
    makeFolder(dirname(join(path, file)));
    writeFileSync(join(path, file), content);
  }
  // Landing commits as the user would, and must work for one who has no identity or who signs with a key.
  const settings = {
    'user.name': 'mission-control demo',
    'user.email': 'demo@example.invalid',
    'commit.gpgsign': 'false',
  };
  makeRepoOfFiles(path, settings, 'Open the shop');
  return path;
}

function storyRun(scratch: string): RunRequest {
  const prd = join(scratch, 'prd.json');
  writeFileSync(prd, JSON.stringify(DEMO_PRD));
  return { prd, ladder: ['demo'], reviewer: 'demo', maxAttempts: 2, test: quote([process.execPath, '--test']) };
}

/** What a user would have done earlier in the day. */
const EARLIER: [action: string, input: object][] = [
  ['wait', { agents: [DEMO_LANDED.name] }],
  ['merge', { agent: DEMO_LANDED.name, commit: true, rm: true, message: DEMO_LANDED.prompt }],
  ['task add', { title: 'Land the discount and the free shipping', scope: 'project' }],
  ['task add', { title: 'Choose where the orders are kept', scope: 'project' }],
  ['goal add', { title: 'Open the shop', task: ['1', '2'], scope: 'project' }],
  ['loop add', { agent: 'docs', prompt: 'Bring the pages up to date', every: '1h' }],
];

/** Gives the demo's other screens something to show. */
async function fillBoards(context: OperationContext): Promise<void> {
  for (const [words, input] of EARLIER) {
    const action = ACTIONS_BY_NAME.get(words);
    if (action) await prepare(action, input, context).apply();
  }
}

async function stopEverything(context: OperationContext): Promise<void> {
  const { root } = context;
  for (const id of liveIds(root)) await cancelRun(id, context);
  await stopRunner(root);
  const end = async (agent: AgentPaths): Promise<void> => {
    const { alive, queued } = viewAgent(agent);
    if (alive || queued > 0) await stopAgent(agent);
    await cancelChecks(agent);
  };
  const agents = allAgents(root);
  await Promise.all(agents.map((agent) => end(agent).catch((error) => logError('ending the demo', error))));
}

/** With no terminal nobody could answer, so each question gets its first choice and the agents play to their end. */
async function answerForNobody(agent: AgentPaths): Promise<void> {
  await waitUntil(() => !isBusy(viewAgent(agent).status), Number.POSITIVE_INFINITY, 100);
  const choice = viewAgent(agent).question?.choices[0];
  if (choice) await answerAgent(agent, HARNESSES, { choice });
}

/** Runs `show` on scripted agents in a scratch project. In a workspace that the user named, all of it stays afterwards. */
export async function withDemo(
  chosen: string | undefined,
  { isLive, stories }: { isLive: boolean; stories: boolean },
  show: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const scratch = makeScratch();
  const workspace = { root: chosen ?? join(scratch, 'workspace'), checkout: join(scratch, 'shop') };
  const context = makeContext(workspace, () => undefined);
  // The demo's agents work on its own project, whatever this shell was set up for.
  for (const name of ['PI_TARGET_REPOS', 'PI_SHADOW_GIT_DISABLED']) delete process.env[name];
  try {
    makeProject(workspace.checkout);
    const args = isLive ? ['--pace', String(PACE_MS)] : [];
    const checks = stories ? {} : { test: 'node check.js', auto: isLive };
    const config = { harness: 'demo', headless: true, args: { demo: args }, checks };
    if (!chosen) writeFileSync(configPath(makeFolder(workspace.root, 0o700)), JSON.stringify(config));
    const spawn = ({ name, prompt, mode, model }: DemoPart, pace: string[]): Promise<unknown> => {
      const launch = { harness: 'demo', headless: true, model, args: pace, steering: { mode } };
      return spawnAgent({ name, prompt, ...launch, targets: [workspace.checkout], mode: 'worktree' }, context);
    };
    const hasBoards = isLive && !stories && !chosen;
    if (hasBoards) await spawn(DEMO_LANDED, []);
    if (stories) await startRun(draftRun(storyRun(scratch), context), context);
    else for (const part of isLive ? [...DEMO_CAST, DEMO_PLANNER] : DEMO_CAST) await spawn(part, args);
    if (hasBoards) await fillBoards(context);
    if (!isLive && !stories)
      for (const { name } of DEMO_CAST) await answerForNobody(new AgentPaths(workspace.root, name));
    await show(workspace);
  } finally {
    if (!chosen) {
      await stopEverything(context);
      remove(scratch);
      remove(notesFolder(workspace.root));
      remove(sentPromptsPath(workspace.root));
    }
  }
}
