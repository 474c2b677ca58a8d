import * as v from 'valibot';
import { readHistory, readRecentHistory } from '../core/history/log';
import type { HistoryEntry } from '../domain/operation';
import { listing } from '../domain/table';
import { formatDuration } from '../domain/text';
import { defineAction } from './action';
import { flag, optionalText } from './inputs';

const MOST_LISTED = 40;

export const history = defineAction({
  usage: 'history [agent]',
  summary: 'List the rollbacks, merges and removals, newest first, with the ids that undo takes',
  examples: ['history', 'history auth', 'history --all'],
  options: {
    '--all': `without an agent, list every operation and not only the newest ${MOST_LISTED}. JSON always has all`,
  },
  effect: 'reads',
  input: v.object({ agent: optionalText, all: flag }),
  apply({ agent, all }, { root }) {
    const whole = all || agent !== undefined ? readHistory(root, agent) : undefined;
    const found = whole ?? readRecentHistory(root, MOST_LISTED + 1);
    const listed = whole ?? found.slice(0, MOST_LISTED);
    const now = Date.now();
    const rows = listed.map(({ id, ts, agent: name, summary, undone }) => {
      return [id, `${formatDuration(now - ts)} ago`, name, summary, undone ? 'undone' : ''];
    });
    const message = listing(['ID', 'WHEN', 'AGENT', 'OPERATION', ''], rows, 'No rollback, merge or removal yet.');
    const more = listed.length < found.length ? '\n`mission-control history --all` lists the older ones too.' : '';
    return {
      message: message + more,
      data: {
        // The log grows for good, so it is read whole only for whoever asks for JSON.
        get operations(): HistoryEntry[] {
          return whole ?? readHistory(root);
        },
      },
    };
  },
});
