import { homedir } from 'node:os';
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { render } from 'ink';
import type { DashboardOptions } from '../cli/dashboard-commands';
import { harnessChoices } from '../core/lifecycle/spawn-defaults';
import { alertOnChanges } from '../dashboard/alerts';
import { ChildDispatch } from '../dashboard/dispatch';
import { LiveFeed } from '../dashboard/feed';
import { LiveLookups } from '../dashboard/lookups';
import { terminalIn } from '../dashboard/terminal';
import { configOrDefaults } from '../data/store/config';
import { type Config, defaultConfig } from '../domain/config';
import { HARNESSES } from '../harnesses/list';
import { Dashboard } from '../views/dashboard';
import type { DashboardSettings } from '../views/ui';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Resolves when the user quits or a signal arrives, with the terminal as it was found. */
export async function runDashboard(options: DashboardOptions): Promise<void> {
  const { workspace, all, mouse, readOnly, demo } = options;
  // Frames make much garbage and keep little. Left alone, V8 lets the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=50');
  const feed = new LiveFeed(options);
  const terminal = terminalIn(() => feed.folderOf());
  const dispatch = new ChildDispatch(feed.route);
  const lookups = new LiveLookups(feed.route);
  const config = (): Config => (workspace ? configOrDefaults(workspace.root) : defaultConfig());
  alertOnChanges(
    feed,
    () => config().notify.bell,
    (text) => process.stdout.write(text),
  );
  const settings: DashboardSettings = {
    title: workspace && !all ? basename(workspace.checkout ?? workspace.root) : 'all repos',
    harnesses(): string[] {
      const routed = feed.route({});
      return 'code' in routed ? [] : harnessChoices(routed.workspace.root, HARNESSES);
    },
    home: homedir(),
    readOnly,
    demo,
    mouse: mouse && config().mouse,
    colour: !process.env.NO_COLOR,
  };
  // The feed paces the frames that it causes, so a key never waits for Ink's own limit.
  const screen = { interactive: true, alternateScreen: true, incrementalRendering: true, maxFps: 1000 };
  const app = render(<Dashboard {...{ feed, dispatch, lookups, terminal, settings }} />, screen);
  const quit = (): void => app.unmount();
  for (const signal of SIGNALS) process.on(signal, quit);
  // A terminal that was closed refuses to leave raw mode.
  process.stdin.on('error', quit);
  try {
    await app.waitUntilExit();
  } finally {
    lookups.close();
    await feed.close();
    // The demo's workspace is removed next, and an action must not be caught half way through it.
    if (demo) await dispatch.settled();
    dispatch.release();
    for (const signal of SIGNALS) process.off(signal, quit);
  }
}
