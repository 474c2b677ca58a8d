const PATH_KEYS = ['path', 'file_path', 'filePath', 'notebook_path', 'file'];
const COMMAND_KEYS = ['command', 'cmd', 'patch', 'patchText'];
const SUBJECT_KEYS = [...PATH_KEYS, ...COMMAND_KEYS, 'pattern', 'url', 'query', 'description', 'question'];
const READING_TOOLS = /^(read|grep|glob|find|ls)$/i;

function field(input: unknown, keys: string[]): string | undefined {
  if (typeof input === 'string') return input;
  if (typeof input !== 'object' || input === null) return undefined;
  return keys.map((key): unknown => Reflect.get(input, key)).find((value) => typeof value === 'string');
}

/** What a tool call is about: its path, its command or its query. */
export function toolSubject(input: unknown, most = 400): string {
  return (field(input, SUBJECT_KEYS) ?? '').slice(0, most);
}

/** The words of a tool call that could name a file that it changed. */
export function pathsNamed(tool: string, input: unknown): string[] {
  if (READING_TOOLS.test(tool)) return [];
  const path = field(input, PATH_KEYS);
  const command = field(input, COMMAND_KEYS) ?? '';
  const quoted = [...command.matchAll(/'([^'\n]+)'|"([^"\n]+)"|File: (.+)/g)].map((match) => match.slice(1).join(''));
  const words = [path ?? '', ...quoted, ...command.split(/[\s'"`;|&<>()=]+/)];
  return [...new Set(words.filter(Boolean).map((word) => word.replace(/^(\.\/)+/, '')))];
}
