/** What our mod and the rest of us agree on. Claude Code runs the mod without Node, so it imports nothing but this. */

export const PLUGIN = 'mission-control';
/** The plugin's one command. See `brief` in handing.ts. */
export const BRIEF = `${PLUGIN}:brief`;

/** We ask with a file of one of these names in the mod's folder. Whoever removes the file has taken the request on. */
export const REQUESTS = { prompt: 'prompt.json', interrupt: 'interrupt', saveDraft: 'save-draft' } as const;
/** The text of the input box, which the next process puts back there. */
export const DRAFT = 'draft';

/** A draft with one of these holds more than its text, so it cannot be set aside. */
export const PASTED = /\[(Image|Pasted text|\.{3}Truncated text) #\d/;
/** The mod renews this file while it leaves a prompt lying because of such a draft. */
export const HELD_UP = 'held-up';
/** With this file the mod asks us to press Enter. */
export const ENTER = 'enter';

export interface Order {
  text: string;
  command?: { name: string; args: string };
  images: string[];
}

/** What the mod adds to a hook's input, as `told`. */
export interface Told {
  mode?: string;
  model?: string;
  /** What the user has picked in the pane, as `--model` takes it. */
  pickedModel?: string;
  context?: { tokens?: number; window: number };
  rateLimits?: { kind: string; percentUsed: number; resetsAt?: string }[];
  offer?: { commands: { name: string; description: string; isBuiltIn: boolean }[]; models: string[] };
  /** The order with this text began no turn. */
  handled?: { text: string; output?: string; error?: string };
}
