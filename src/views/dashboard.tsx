import { Box, useApp, useInput, usePaste, useStdin, useStdout, useWindowSize } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { isBusy } from '../domain/status';
import { bodySize, messageLines, noticeLines } from './frame';
import { footerLine, headerLine } from './header';
import { handleInput, handlePaste } from './input';
import { handleMouse, MouseReports } from './mouse-input';
import { type MouseAreas, MouseContext } from './parts/mouse';
import { ColourContext, Cursor, Lines } from './parts/pane';
import { SCREENS } from './screens';
import { createUi, type Services, type Ui, useClock } from './ui';

/** Ages count seconds only while an agent works, so a fleet at rest costs next to nothing. */
const TICK_MS = { busy: 1000, atRest: 20_000 };

/** Ink only stops listening. Node would read on, and take keys from the program that has the terminal. */
async function withoutReading(stdin: NodeJS.ReadableStream, work: () => void | Promise<void>): Promise<void> {
  const nextTick = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));
  // A stream can be paused only a tick after its last listener has gone, and stops a tick after that.
  await nextTick();
  stdin.pause();
  await nextTick();
  await work();
}

function useUi(services: Services, mouse: MouseReports): Ui {
  const { stdin } = useStdin();
  const { exit, suspendTerminal } = useApp();
  const { columns: width, rows: height } = useWindowSize();
  const [ui] = useState(() => {
    // An action may ask for the terminal while an editor or another action has it.
    let isFree: Promise<unknown> = Promise.resolve();
    const suspend: Ui['suspend'] = (work) => {
      const done = isFree.then(() => mouse.without(() => suspendTerminal(() => withoutReading(stdin, work))));
      isFree = done.catch(() => undefined);
      return done;
    };
    return createUi({ ...services, quit: () => exit(), suspend }, SCREENS[0], { width, height });
  });
  const { data } = useStore(ui.store);
  const tick = data.agents.some(({ status }) => isBusy(status)) ? TICK_MS.busy : TICK_MS.atRest;
  useEffect(() => ui.set({ size: { width, height } }), [ui, width, height]);
  useClock(ui, tick);
  useInput((input, key) => handleInput(ui, input, key));
  usePaste((text) => handlePaste(ui, text));
  return ui;
}

export function Dashboard(services: Services): ReactElement {
  const { stdin } = useStdin();
  const { stdout } = useStdout();
  const [areas] = useState<MouseAreas>(() => new Set());
  const [mouse] = useState(() => new MouseReports(stdin, stdout));
  const ui = useUi(services, mouse);
  useEffect(
    () => (ui.settings.mouse ? mouse.listen((event) => handleMouse(ui, areas, event)) : undefined),
    [ui, mouse, areas],
  );
  const { screen, dialog, size } = ui.state;
  useEffect(() => {
    if (!screen.shows) return undefined;
    ui.feed.show(screen.shows);
    return () => ui.feed.show(null);
  }, [ui, screen]);
  const body = bodySize(ui);
  const below = messageLines(ui);
  const header = headerLine(ui);
  const overlay = { width: size.width, height: size.height - below.length };
  return (
    <ColourContext value={ui.settings.colour}>
      <Box {...size} flexDirection="column">
        <Lines lines={[header, ...noticeLines(ui)]} width={size.width} />
        {!dialog && <Cursor lines={[header]} x={0} y={0} />}
        <Box {...body} flexShrink={0} flexDirection="column">
          <MouseContext value={areas}>{body.height > 0 && <screen.View ui={ui} {...body} />}</MouseContext>
        </Box>
        <Lines lines={dialog ? [[], ...below] : [...below, footerLine(ui)]} width={size.width} />
        {dialog && <dialog.View ui={ui} {...overlay} />}
      </Box>
    </ColourContext>
  );
}
