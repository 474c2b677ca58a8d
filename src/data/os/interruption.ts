import { setImmediate as nextTurn } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Node reads signals once in each turn of its event loop. Two waits span a whole turn, wherever in one we are. */
export async function deliverSignals(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

/** Turns Ctrl-C, TERM and HUP into an abort of `work`. Once it has cleaned up, the process ends by that signal. */
export async function interruptible<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let received: NodeJS.Signals | undefined;
  const abort = (signal: NodeJS.Signals): void => {
    received ??= signal;
    controller.abort();
  };
  for (const signal of SIGNALS) process.on(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    await deliverSignals();
    for (const signal of SIGNALS) process.off(signal, abort);
    if (received) process.kill(process.pid, received);
  }
}
