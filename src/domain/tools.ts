const PATH_KEYS = ['path', 'file_path', 'filePath', 'notebook_path', 'file'];
const COMMAND_KEYS = ['command', 'cmd', 'patch', 'patchText'];
const SUBJECT_KEYS = [
  ...PATH_KEYS,
  ...COMMAND_KEYS,
  'pattern',
  'url',
  'query',
  'description',
  'question',
  'script',
  'name',
];
const WRITES_NOTHING =
  /^(read|grep|glob|find|ls|list|lsp|view_?image|web_?(fetch|search)|(code|tool)_?search|todo_?(read|write)|task(create|update|get|list)|update_?plan|(enter|exit)planmode|(askuser)?question|request_user_input(_async)?|send_\w*user\w*_async|sleep|curr_time|(create|get|update)_goal|list_agent(s|_models)|(list|read)_mcp_resource\w*)$/i;
/** Only in small letters, since Claude Code's `Skill` can run commands. */
const ONLY_TELLS = ['skill', 'plan_exit', 'invalid'];
const WRITES_ITS_PATH = /^(write|(multi|notebook)?edit|(apply_)?patch)$/i;
/** Of a tool that we do not know, such as one of an MCP server. */
const SOUNDS_LIKE_WRITING = /write|edit|creat|delet|remov|replac|patch|save|append|insert|move|renam/i;
const IN_BACKGROUND = /(?<![&>|<])&(?![&>\w=])/;
const CUT_SHORT = /… \(\d+ more characters\)$/;

/** What a tool call can write. */
export interface ToolReach {
  /** The files that it names. */
  paths: string[];
  /** It can write others too, as a shell or a subagent can. */
  anywhere: boolean;
  /** A shell line, or a program with its arguments. */
  command?: string | string[];
  /** Where it runs, if it says so. */
  folder?: string;
}

function field(input: unknown, keys: string[]): string | undefined {
  if (typeof input === 'string') return input;
  if (typeof input !== 'object' || input === null) return undefined;
  return keys.map((key): unknown => Reflect.get(input, key)).find((value) => typeof value === 'string');
}

/** What a tool call is about: its path, its command or its query. */
export function toolSubject(input: unknown, most = 400): string {
  return (field(input, SUBJECT_KEYS) ?? '').slice(0, most);
}

/** The files that a patch in the form of Codex's `apply_patch` changes. */
export function filesInPatch(text: string): string[] {
  const headers = text.matchAll(/^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm);
  return [...headers].map(([, path = '']) => path.trim());
}

/** A call's subject for one line of a screen, where a patch is about its files. */
export function shortSubject(input: unknown): string {
  const whole = toolSubject(input, Number.POSITIVE_INFINITY);
  return toolSubject(whole.startsWith('*** Begin Patch') ? filesInPatch(whole).join(' ') : whole);
}

/** Whether a call asks to leave something running. */
export function runsInBackground(input: unknown): boolean {
  return Object(input).run_in_background === true || IN_BACKGROUND.test(field(input, ['command', 'cmd']) ?? '');
}

export function reachOf(tool: string, input: unknown): ToolReach {
  if (WRITES_NOTHING.test(tool) || ONLY_TELLS.includes(tool)) return { paths: [], anywhere: false };
  const path = typeof input === 'string' && /\s/.test(input) ? undefined : field(input, PATH_KEYS);
  const text = field(input, [...COMMAND_KEYS, 'input']) ?? '';
  const paths = [...(path && SOUNDS_LIKE_WRITING.test(tool) ? [path] : []), ...filesInPatch(text)];
  if (WRITES_ITS_PATH.test(tool)) return { paths, anywhere: !paths.length || CUT_SHORT.test(text) };
  const words: unknown = Object(input).command;
  const folder = typeof input === 'string' ? undefined : field(input, ['workdir', 'cwd']);
  return { paths, anywhere: true, command: Array.isArray(words) ? words.map(String) : text, folder };
}
