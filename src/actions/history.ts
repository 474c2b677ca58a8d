import * as v from 'valibot';
import { readHistory } from '../core/operations/history';
import { table } from '../domain/table';
import { formatDuration } from '../domain/text';
import { defineAction } from './action';
import { optionalText } from './inputs';

export const history = defineAction({
  usage: 'history [agent]',
  group: 'Go back',
  summary: 'List the rollbacks, merges and removals, newest first, with the ids that undo takes',
  examples: ['history', 'history auth'],
  effect: 'reads',
  input: v.object({ agent: optionalText }),
  apply({ agent }, { root }) {
    const operations = readHistory(root, agent);
    const now = Date.now();
    const rows = operations.map(({ id, ts, agent: name, summary, undone }) => {
      return [id, `${formatDuration(now - ts)} ago`, name, summary, undone ? 'undone' : ''];
    });
    const message = rows.length
      ? table([['ID', 'WHEN', 'AGENT', 'OPERATION', ''], ...rows])
      : 'No rollback, merge or removal yet.';
    return { message, data: { operations } };
  },
});
