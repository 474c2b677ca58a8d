import type { AgentRef } from '../../domain/agent';
import { labelOf, type SavedPoint } from '../../domain/feed';
import { about } from '../../domain/request';
import { branchForm } from '../agents/forms';
import { ago } from '../board/marks';
import { type List, paragraphs, prose, type Row, visiting } from '../board/rows';
import { askRollback } from '../conversation/going-back';
import { openForm } from '../dialogs/form';
import { spaced, span, spread } from '../parts/line';
import { perform } from '../requests';

const CAUSES: Record<SavedPoint['kind'], string> = {
  manual: 'Saved by hand',
  safety: 'Saved before a rollback or an undo replaced anything',
  stop: 'Saved when the agent was stopped',
};

function checkpointRow(agent: AgentRef, { id, kind, turn, ts }: SavedPoint): Row {
  const place = turn === null ? 'at the start' : `at turn ${turn}`;
  return {
    key: `checkpoint ${agent.name} ${id}`,
    title: `Checkpoint ${id}`,
    line: ({ state }, width) =>
      spread(
        spaced([span(id.padEnd(4), 'strong'), span(kind.padEnd(6)), span(place, 'faint')], 1),
        [span(ago(ts, state.now), 'faint')],
        width,
      ),
    detail: ({ state }, width) =>
      paragraphs(
        prose(`${CAUSES[kind]}, ${ago(ts, state.now)}, ${place}.`, width),
        prose(
          `r rolls ${labelOf(state.data, agent)} back to it, after a preview. b starts a new agent from it.`,
          width,
        ),
      ),
    acts: {
      agent: visiting(agent.name),
      rollback: { label: 'roll back to here', run: (ui) => askRollback(ui, agent, id) },
      branch: { label: 'branch', run: (ui) => openForm(ui, branchForm(ui, agent, id)) },
      diff: { label: 'diff', run: (ui) => perform(ui, about(agent, 'diff', { turns: id }), true) },
    },
  };
}

export function checkpointList(agent: AgentRef, checkpoints: readonly SavedPoint[]): List {
  return {
    title: 'Checkpoints between turns',
    summary: checkpoints.length ? String(checkpoints.length) : '',
    empty: 'None yet. C saves one now, and so does each stop and rollback.',
    rows: checkpoints.map((checkpoint) => checkpointRow(agent, checkpoint)),
  };
}
