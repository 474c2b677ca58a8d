import { existsSync } from 'node:fs';
import { withRecording } from '../../core/record/recording';
import { priceBacklog } from '../../core/record/spending';
import { noPrice } from '../../core/runtime/cost-limit';
import { AgentPaths } from '../../data/store/paths';
import { addCost, type Run, type StageRecord } from '../../domain/pipeline/run';
import { agentsOfStep, spendOfAgents } from './steps/agent';

/** A record names the last agent of its step. One that was run again, as after a reboot, ends in a further number. */
function agentsOf(root: string, { uid }: Run, last: AgentPaths): AgentPaths[] {
  const all = agentsOfStep(root, uid, last.name.replace(/-\d+$/, ''));
  return all.length ? all : [last];
}

/** Counts the tokens that had no price when their stage ended. Refuses if some still have none. */
export function repriced(root: string, run: Run): Run {
  let { cost } = run;
  const reprice = (record: StageRecord): StageRecord => {
    const agent = record.unpricedTokens && record.agent ? new AgentPaths(root, record.agent) : undefined;
    // It may have been removed, or lie with a worker.
    if (!agent || !existsSync(agent.dir)) return record;
    const agents = agentsOf(root, run, agent);
    const [model] = agents.flatMap((each) => withRecording(each, priceBacklog));
    if (model) throw noPrice(model);
    const found = Math.max(0, (spendOfAgents(agents).cost ?? 0) - (record.cost ?? 0));
    cost = addCost(cost, found);
    return { ...record, cost: addCost(record.cost, found), unpricedTokens: 0 };
  };
  const stages = run.stages.map(reprice);
  const stories = run.stories.map((story) => ({ ...story, stages: story.stages.map(reprice) }));
  return { ...run, stages, stories, cost };
}
