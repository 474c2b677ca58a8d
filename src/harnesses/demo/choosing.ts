import { commandIn, type Prompt } from '../../domain/prompt';
import { plural } from '../../domain/text';
import { toolSubject } from '../../domain/tools';
import { callOf } from './moves';
import {
  DEMO_CAST,
  DEMO_LANDED,
  DEMO_PLANNER,
  DEMO_PROJECT,
  type DemoCall,
  edit,
  PUBLISH,
  read,
  type Script,
  test,
  write,
} from './scripts';

/** How it answers the messages that mission-control writes about a conflict and about a failed check. */
function mending(prompt: string): Script | undefined {
  const paths = /^They conflict with your work in: (.+)\.$/m.exec(prompt)?.[1]?.split(', ');
  if (paths) {
    const turns = [paths.map(read), [...paths.map((path): DemoCall => ({ tool: 'resolve', path })), test]];
    return { turns, reply: 'I kept both sides, and took the markers out.' };
  }
  if (!prompt.includes('The checks fail on your work')) return undefined;
  const restored = [
    write('src/users.js', DEMO_PROJECT['src/users.js'] ?? ''),
    edit('src/login.js', 'allowed(name);', 'allowed(name) && passwords[name] === password;'),
  ];
  return { turns: [[read('src/login.js')], [...restored, test]], reply: 'The password check is back.' };
}

/** Any other prompt gets a few turns of notes, in a file of its own. */
function scriptForText(prompt: string, firstTurn: number): Script {
  const path = `notes/turn-${firstTurn}.md`;
  const turns = [
    [write(path, `# ${prompt.split('\n')[0]?.slice(0, 200)}\n\n- [ ] plan\n- [ ] build\n`)],
    [read(path), edit(path, '[ ] plan', '[x] plan')],
    [edit(path, '[ ] build', '[x] build')],
  ];
  return (
    [...DEMO_CAST, DEMO_LANDED, DEMO_PLANNER].find((part) => part.prompt === prompt)?.script ??
    mending(prompt) ?? {
      turns,
      reply: `I am scripted, so I only wrote ${path}.`,
    }
  );
}

/** `remembered` is what its conversation held before this prompt. */
export function scriptFor({ text, isCommand, images }: Prompt, firstTurn: number, remembered: string[]): Script {
  const { name, args } = (isCommand && commandIn(text)) || {};
  if (name === 'recall') {
    const reply = remembered.length ? ['I remember:', ...remembered].join('\n- ') : 'I remember nothing.';
    return { turns: [], reply };
  }
  if (name === 'review') {
    const path = args || 'README.md';
    return { turns: [[read(path), test]], reply: `I am scripted, so I have no remarks on ${path}.` };
  }
  const script = scriptForText(name === 'publish' ? PUBLISH : text, firstTurn);
  return images ? { ...script, reply: `I got ${plural(images.length, 'image')}. ${script.reply}` } : script;
}

/** In plan mode, a script that changes anything is first shown as a plan. */
export function planned(script: Script): Script {
  const changes = script.turns.flat().filter(({ tool }) => tool !== 'read' && tool !== 'test');
  if (!changes.length) return script;
  const steps = changes.map(callOf).map(({ tool, input }) => `${tool} \`${toolSubject(input)}\``);
  const plan = ['I would:', ...new Set(steps)].join('\n- ');
  return {
    turns: [[{ tool: 'plan', plan }]],
    reply: '',
    after: ({ accepted }) => (accepted ? script : { turns: [], reply: 'I changed nothing, and stay in plan mode.' }),
  };
}

/** A message in the middle of its work makes it take a note in turn `at`, and then go on. */
export function steered(script: Script, at: number, message: string): Script {
  return { ...script, turns: script.turns.toSpliced(at, 0, [write('notes/steering.md', `${message}\n`)]) };
}
