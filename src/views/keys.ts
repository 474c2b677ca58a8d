import { gap, type Line, span } from './parts/line';
import type { Binding, Place, Ui } from './ui';

const KEY_NAMES: Record<string, string> = { up: '↑', down: '↓', left: '←', right: '→', ' ': 'space' };

export function keyName(key: string): string {
  return KEY_NAMES[key] ?? key;
}

export function offered(ui: Ui, places: readonly Place[]): Binding[] {
  return places.flatMap(({ bindings }) => bindings).filter(({ when }) => when?.(ui) ?? true);
}

export function whyNot(ui: Ui, binding: Binding): string | undefined {
  if (binding.dangerous && ui.settings.readOnly)
    return 'The dashboard is read-only. Open it without --read-only to act.';
  return binding.unavailable?.(ui);
}

/** A key and its label, if it has one. A key that cannot work now is faint. */
export function hintOf(ui: Ui, binding: Binding): Line[] {
  const { keys, label, dangerous } = binding;
  const text = typeof label === 'function' ? label(ui) : label;
  if (!text || (dangerous && ui.settings.readOnly)) return [];
  const works = !whyNot(ui, binding);
  return [[span(keyName(keys[0] ?? ''), works ? 'accent' : 'faint'), gap(1), span(text, works ? 'plain' : 'faint')]];
}

export function hints(ui: Ui, places: readonly Place[]): Line[] {
  const rank = ({ minor }: Binding): number => Number(minor ?? false);
  return offered(ui, places)
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((binding) => hintOf(ui, binding));
}

/** The keys that move through any list or text. `by` is negative for up, and infinite for an end. */
export function movement(page: (ui: Ui) => number, move: (ui: Ui, by: number) => void): Binding[] {
  const pair = (down: string[], up: string[], help: string, step: (ui: Ui) => number): Binding => ({
    keys: [...down, ...up],
    help,
    run: (ui, key) => move(ui, up.includes(key) ? -step(ui) : step(ui)),
  });
  return [
    pair(['j', 'down'], ['k', 'up'], 'Move down, up', () => 1),
    pair(['pgdn', 'ctrl+d'], ['pgup', 'ctrl+u'], 'A page down, up', (ui) => Math.max(1, page(ui))),
    pair(['G', 'end'], ['g', 'home'], 'Go to the last, the first', () => Number.POSITIVE_INFINITY),
  ];
}

export function sideways(help: string, move: (ui: Ui, by: number) => void): Binding {
  return {
    keys: ['l', 'right', 'h', 'left'],
    help,
    run: (ui, key) => move(ui, key === 'h' || key === 'left' ? -1 : 1),
  };
}

export function closing(keys: string[], label: string): Binding {
  return {
    keys,
    label,
    help: `${label.charAt(0).toUpperCase()}${label.slice(1)}`,
    run: (ui) => ui.set({ dialog: null }),
  };
}
