import { type ReactElement, useEffect } from 'react';
import { createStore, type StoreApi } from 'zustand/vanilla';
import type { Dispatch, Feed, FeedData, Terminal } from '../domain/feed';
import type { Lookups } from '../domain/lookups';
import type { Line, Tone } from './parts/line';
import type { Size } from './parts/pane';

export interface DashboardSettings {
  /** The names of those that can be spawned, the likeliest first. None where there is no repo to spawn in. */
  harnesses(): readonly string[];
  /** The user's home folder. */
  home: string;
  mouse: boolean;
  title: string;
  readOnly: boolean;
  demo: boolean;
  colour: boolean;
}

export interface ViewProps extends Size {
  ui: Ui;
}

/** One row of the key table. The footer, the help and the key reference are all made from these. */
export interface Binding {
  /** Characters, or names such as `enter` and `ctrl+d`. The footer shows the first. */
  keys: readonly string[];
  help: string;
  /** A word or two for the footer. Without one it is only in the help. */
  label?: string | ((ui: Ui) => string);
  /** The first to leave a footer that is short of room. */
  minor?: boolean;
  /** It changes something, so `--read-only` disables it. */
  dangerous?: boolean;
  /** Where this is false, the key is not offered at all. */
  when?(ui: Ui): boolean;
  /** Why it cannot work now. */
  unavailable?(ui: Ui): string | undefined;
  run(ui: Ui, key: string): void;
}

/** Where a set of keys applies. */
export interface Place {
  title: string;
  bindings: readonly Binding[];
  /** Takes typed and pasted text that no binding took. */
  type?(ui: Ui, text: string): void;
}

/** What the number keys switch between. */
export interface Screen {
  title: string;
  /** All of its keys, for help and the key reference. */
  places: readonly Place[];
  /** The places whose keys work now, if not all do. The first binding that has a key wins. */
  active?(ui: Ui): readonly Place[];
  View(props: ViewProps): ReactElement;
  /** The part of the data that the feed keeps fresh only while it is on screen. */
  shows?: keyof FeedData;
  /** Takes the place of the plain switch to it. */
  open?(ui: Ui): void;
  /** What its marks mean, for the end of the help. */
  legend?: readonly string[];
  /** For the right of the header. */
  status?(ui: Ui): Line;
  /** The keys that the footer offers now, in order. Without this it offers all that have a label. */
  suggestedKeys?(ui: Ui): readonly string[];
  beforeKey?(ui: Ui, key: string): void;
}

/** Lies over the screen, and takes every key until it closes. */
export interface Dialog {
  place: Place;
  View(props: ViewProps): ReactElement;
}

interface UiState {
  data: FeedData;
  size: Size;
  now: number;
  screen: Screen;
  dialog: Dialog | null;
  /** The last result or error. It stays until the next key. */
  message: { text: string; tone: Tone } | null;
  /** What each action under way is doing. */
  jobs: ReadonlyMap<object, string>;
  /** Counts keys, so a slow action can tell whether the user has moved on. */
  presses: number;
  slices: ReadonlyMap<object, object>;
}

export interface Services {
  feed: Feed;
  dispatch: Dispatch;
  lookups: Lookups;
  terminal: Terminal;
  settings: DashboardSettings;
}

interface Controls {
  quit(): void;
  /** Hands the terminal back for as long as `work` takes. */
  suspend(work: () => void | Promise<void>): Promise<void>;
}

/** All that a key or a view can reach. */
export interface Ui extends Services, Controls {
  store: StoreApi<UiState>;
  openedAt: number;
  readonly state: UiState;
  set(change: Partial<UiState>): void;
  say(text: string, tone?: Tone): void;
}

export function createUi(services: Services & Controls, screen: Screen, size: Size): Ui {
  const { feed } = services;
  const store = createStore<UiState>(() => ({
    data: feed.data,
    size,
    now: Date.now(),
    screen,
    dialog: null,
    message: null,
    jobs: new Map(),
    presses: 0,
    slices: new Map(),
  }));
  feed.subscribe(() => store.setState({ data: feed.data, now: Date.now() }));
  return {
    ...services,
    store,
    openedAt: Date.now(),
    get state(): UiState {
      return store.getState();
    },
    set: store.setState,
    say: (text, tone = 'warn') => store.setState({ message: { text, tone } }),
  };
}

/** The part of the store that belongs to one screen or dialog. */
export class Slice<T extends object> {
  private readonly initial: T;

  constructor(initial: T) {
    this.initial = initial;
  }

  of(ui: Ui): T {
    return (ui.state.slices.get(this) as T | undefined) ?? this.initial;
  }

  set(ui: Ui, change: Partial<T>): void {
    ui.set({ slices: new Map(ui.state.slices).set(this, { ...this.of(ui), ...change }) });
  }

  reset(ui: Ui, change: Partial<T>): void {
    this.set(ui, { ...this.initial, ...change });
  }
}

/** Tells the feed what is on screen, whenever that changes. `undefined` tells it nothing. */
export function useFocus<Kind extends 'focus' | 'focusWork'>(
  feed: Feed,
  kind: Kind,
  focus: Parameters<Feed[Kind]>[0] | undefined,
): void {
  const json = JSON.stringify(focus);
  useEffect(() => (json === undefined ? undefined : feed[kind](JSON.parse(json))), [feed, kind, json]);
}

export function useClock(ui: Ui, everyMs: number): void {
  useEffect(() => {
    const timer = setInterval(() => ui.set({ now: Date.now() }), everyMs);
    return () => clearInterval(timer);
  }, [ui, everyMs]);
}
