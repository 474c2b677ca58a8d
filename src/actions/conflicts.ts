import * as v from 'valibot';
import { foretellConflicts } from '../core/landing/conflicts';
import { conflictText } from '../domain/conflict';
import { defineAction } from './action';
import { command } from './inputs';

export const conflicts = defineAction({
  usage: 'conflicts',
  summary: 'List the agents whose work would conflict with each other or with the checkout, by a trial merge',
  examples: ['conflicts'],
  effect: 'reads',
  input: v.object({}),
  apply(_, { root }) {
    const forecast = foretellConflicts(root);
    const lines = forecast.conflicts.length ? forecast.conflicts.map(conflictText) : ['No conflicts.'];
    return {
      message: [...lines, ...forecast.warnings.map((warning) => `Warning: ${warning}`)].join('\n'),
      data: { ...forecast },
      next: forecast.conflicts.slice(0, 3).map(({ agents }) => command('merge', ...agents, '--resolve')),
    };
  },
});
