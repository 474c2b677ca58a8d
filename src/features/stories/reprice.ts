import { existsSync } from 'node:fs';
import { viewAgent } from '../../core/agent/agent-reader';
import { withRecording } from '../../core/agent/recording';
import { priceBacklog } from '../../core/agent/spending';
import { noPrice } from '../../core/runtime/cost-limit';
import { AgentPaths } from '../../data/store/paths';
import { addCost, type Run, type StageRecord } from '../../domain/pipeline/run';

/** Counts the tokens that had no price when their stage ended. Refuses if some still have none. */
export function repriced(root: string, run: Run): Run {
  let { cost } = run;
  const reprice = (record: StageRecord): StageRecord => {
    const agent = record.unpricedTokens && record.agent ? new AgentPaths(root, record.agent) : undefined;
    // It may have been removed, or lie with a worker.
    if (!agent || !existsSync(agent.dir)) return record;
    const [model] = withRecording(agent, priceBacklog);
    if (model) throw noPrice(model);
    const found = Math.max(0, (viewAgent(agent).cost ?? 0) - (record.cost ?? 0));
    cost = addCost(cost, found);
    return { ...record, cost: addCost(record.cost, found), unpricedTokens: 0 };
  };
  const stages = run.stages.map(reprice);
  const stories = run.stories.map((story) => ({ ...story, stages: story.stages.map(reprice) }));
  return { ...run, stages, stories, cost };
}
