import { FORM } from './dialogs/form';
import { screenAt } from './header';
import { press } from './input';
import { deliverMouse, type MouseAreas, type MouseEvent } from './parts/mouse';
import { SCREENS } from './screens';
import type { Ui } from './ui';

/** Presses and the wheel, with their place in decimal numbers. */
const [ON, OFF] = ['\u001b[?1000h\u001b[?1006h', '\u001b[?1006l\u001b[?1000l'];
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal reports the mouse in escape sequences
const REPORTS = /\u001b\[<(0|64|65);(\d+);(\d+)M/g;
const WHEEL: Record<string, number> = { 64: -1, 65: 1 };

/** Ink drops what the terminal reports of the mouse, so this reads it beside Ink. */
export class MouseReports {
  private readonly input: NodeJS.ReadableStream;
  private readonly output: NodeJS.WritableStream;
  private handle: ((event: MouseEvent) => void) | undefined;

  constructor(input: NodeJS.ReadableStream, output: NodeJS.WritableStream) {
    this.input = input;
    this.output = output;
  }

  /** Returns the function that ends it. */
  listen(handle: (event: MouseEvent) => void): () => void {
    this.handle = handle;
    this.turnOn();
    return () => {
      this.turnOff();
      this.handle = undefined;
    };
  }

  /** Leaves the mouse and the keys to another program for as long as `work` takes. */
  async without(work: () => Promise<void>): Promise<void> {
    this.turnOff();
    try {
      await work();
    } finally {
      this.turnOn();
    }
  }

  private readonly read = (bytes: Buffer | string): void => {
    for (const [, button = '', x, y] of String(bytes).matchAll(REPORTS))
      this.handle?.({ x: Number(x) - 1, y: Number(y) - 1, wheel: WHEEL[button] ?? 0 });
  };

  private turnOn(): void {
    if (!this.handle) return;
    this.output.write(ON);
    this.input.on('data', this.read);
    process.on('exit', this.turnOff);
  }

  private readonly turnOff = (): void => {
    if (!this.handle) return;
    this.output.write(OFF);
    this.input.off('data', this.read);
    process.off('exit', this.turnOff);
  };
}

/** A click only ever selects or opens. In a dialog, the wheel moves as the arrow keys do. */
export function handleMouse(ui: Ui, areas: MouseAreas, event: MouseEvent): void {
  const { dialog } = ui.state;
  const tab = event.y === 0 && !event.wheel ? screenAt(ui, event.x) : undefined;
  if (dialog) {
    if (event.wheel && dialog !== FORM) press(ui, event.wheel < 0 ? 'up' : 'down');
  } else if (tab) press(ui, String(SCREENS.indexOf(tab) + 1));
  else {
    ui.set({ presses: ui.state.presses + 1 });
    deliverMouse(areas, event);
  }
}
