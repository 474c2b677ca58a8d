import type { Context } from '../actions/action';
import { ACTIONS_BY_NAME } from '../actions/list';
import { prepare } from '../actions/perform';
import { DEMO_LANDED } from '../harnesses/demo/scripts';

const { name, prompt } = DEMO_LANDED;

/** What a user would have done earlier in the day. */
const EARLIER: [action: string, input: object][] = [
  ['wait', { agents: [name] }],
  ['merge', { agent: name, commit: true, rm: true, message: prompt }],
  ['task add', { title: 'Land the discount and the free shipping', scope: 'project' }],
  ['task add', { title: 'Choose where the orders are kept', scope: 'project' }],
  ['goal add', { title: 'Open the shop', task: ['1', '2'], scope: 'project' }],
  ['loop add', { agent: 'docs', prompt: 'Bring the pages up to date', every: '1h' }],
];

/** Gives the demo's other screens something to show. */
export async function fillBoards(context: Context): Promise<void> {
  for (const [words, input] of EARLIER) {
    const action = ACTIONS_BY_NAME.get(words);
    if (action) await prepare(action, input, context).apply();
  }
}
