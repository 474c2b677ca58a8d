import * as v from 'valibot';
import { requireKnownHarnesses } from '../core/harness/lookup';
import { configPath, readConfig } from '../data/store/config';
import { defineAction } from './action';

export const config = defineAction({
  usage: 'config',
  summary: "Print the config file's path, and the values in force",
  examples: ['config'],
  effect: 'reads',
  input: v.object({}),
  apply(_, { root, harnesses }) {
    const [path, values] = [configPath(root), readConfig(root)];
    requireKnownHarnesses(root, values, harnesses);
    return { message: `${path}\n${JSON.stringify(values, null, 2)}`, data: { path, values } };
  },
});
