import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { AgentPaths, bundlePath } from '../../data/store/paths';
import { freshReader } from './agent-reader';
import type { ReaderState } from './caches';

/** A second thread for a large fleet with no cache. Each thread takes the next name that neither has taken. */
interface Share {
  root: string;
  names: string[];
  taken: Int32Array;
}

type States = [string, ReaderState][];

function readShare({ root, names, taken }: Share): States {
  const states: States = [];
  for (let name = names[Atomics.add(taken, 0, 1)]; name; name = names[Atomics.add(taken, 0, 1)]) {
    states.push([name, freshReader(new AgentPaths(root, name)).cache]);
  }
  return states;
}

export function helpToRead(): void {
  parentPort?.postMessage(readShare(workerData));
}

export async function readWithHelper(root: string, names: string[]): Promise<States> {
  const share: Share = { root, names, taken: new Int32Array(new SharedArrayBuffer(4)) };
  const helper = new Worker(bundlePath('fleet-helper.js'), { workerData: share });
  const ours = readShare(share);
  const [theirs] = await once(helper, 'message');
  return [...ours, ...theirs];
}
