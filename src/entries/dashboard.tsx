import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { render } from 'ink';
import type { DashboardOptions } from '../cli/dashboard-commands';
import { alertOnChanges } from '../dashboard/alerts';
import { ChildDispatch } from '../dashboard/dispatch';
import { LiveFeed } from '../dashboard/feed';
import { terminal } from '../dashboard/terminal';
import { HARNESSES } from '../harnesses/list';
import { Dashboard } from '../views/dashboard';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Resolves when the user quits or a signal arrives, with the terminal as it was found. */
export async function runDashboard({ workspace, readOnly, demo }: DashboardOptions): Promise<void> {
  // Frames make much garbage and keep little. Left alone, V8 lets the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=50');
  const feed = new LiveFeed(workspace);
  const dispatch = new ChildDispatch(workspace);
  alertOnChanges(feed, workspace.root, (text) => process.stdout.write(text));
  const title = basename(workspace.checkout ?? workspace.root);
  const harnesses = HARNESSES.map(({ name }) => name);
  const settings = { title, harnesses, readOnly, demo, colour: !process.env.NO_COLOR };
  // The feed paces the frames that it causes, so a key never waits for Ink's own limit.
  const screen = { interactive: true, alternateScreen: true, incrementalRendering: true, maxFps: 1000 };
  const app = render(<Dashboard feed={feed} dispatch={dispatch} terminal={terminal} settings={settings} />, screen);
  const quit = (): void => app.unmount();
  for (const signal of SIGNALS) process.on(signal, quit);
  // A terminal that was closed refuses to leave raw mode.
  process.stdin.on('error', quit);
  try {
    await app.waitUntilExit();
  } finally {
    await feed.close();
    // The demo's workspace is removed next, and an action must not be caught half way through it.
    if (demo) await dispatch.settled();
    dispatch.release();
    for (const signal of SIGNALS) process.off(signal, quit);
  }
}
