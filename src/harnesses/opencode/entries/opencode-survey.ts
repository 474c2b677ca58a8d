import { writeFileSync } from 'node:fs';
import { callsOf, type Hooks, type PluginInput } from '../plugin';

/** Writes what OpenCode offers to a file, and ends it. Its API answers only once every plugin has loaded. */
async function server(input: PluginInput, { file }: { file: string }): Promise<Hooks> {
  void callsOf(input)
    .offer()
    .then((offer) => writeFileSync(file, JSON.stringify(offer)), console.error)
    .finally(() => process.exit());
  return {};
}

export = { id: 'mission-control-survey', server };
