import * as v from 'valibot';
import { requireKnownHarnesses } from '../core/harness/lookup';
import { orLog } from '../data/os/debug-log';
import { makeFolder } from '../data/os/files';
import { configPath, readConfig } from '../data/store/config';
import { type Edit, editConfig, editProjectFile } from '../data/store/edit-config';
import { projectPath, readProjectFile, trustCommand } from '../data/store/project';
import { checkWorkspace } from '../data/store/workspace';
import { parseJson } from '../domain/events';
import { laidUnder, PROJECT_FILE } from '../domain/project';
import { type Context, defineAction, type Result } from './action';
import { flag, optionalText, requirePerson } from './inputs';
import { findProject, init, requireProject, TARGET_OPTION, trust } from './setup/project';

const show = defineAction({
  usage: 'config',
  summary: "Print the config file's path, and the values in force, with those of the repo's shared file",
  examples: ['config'],
  effect: 'reads',
  input: v.object({}),
  apply(_, context) {
    const { root, harnesses } = context;
    const [path, own, project] = [configPath(root), readConfig(root), findProject(undefined, context)];
    requireKnownHarnesses(root, own, harnesses);
    const file = project === undefined ? undefined : readProjectFile(project);
    const values = laidUnder(own, file?.state === 'trusted' ? file.settings : {});
    const cure =
      project && file?.state !== 'trusted' ? `, so none of it is in force: see \`${trustCommand(project)}\`` : '';
    const shared = file && file.state !== 'missing' ? [`${file.path} is ${file.state}${cure}`] : [];
    return {
      message: [path, ...shared, JSON.stringify(values, null, 2)].join('\n'),
      data: { path, values, project: file ? { path: file.path, state: file.state, values: file.settings } : null },
    };
  },
});

const EDIT_INPUTS = { key: v.string(), project: flag, target: optionalText };
const EDIT_OPTIONS = { '--project': `in the repo's ${PROJECT_FILE}, for the whole team`, ...TARGET_OPTION };

function change(
  done: string,
  edit: Edit,
  { project, target }: { project: boolean; target?: string },
  context: Context,
): Result {
  requirePerson('change the config');
  const [{ root }, [key]] = [context, edit];
  if (!project) {
    checkWorkspace(root);
    editConfig(makeFolder(root, 0o700), [edit]);
    return { message: `${done} ${key} in ${configPath(root)}.`, data: { path: configPath(root), key } };
  }
  const checkout = requireProject(target, context);
  const [isTrusted, path] = [editProjectFile(checkout, [edit]), projectPath(checkout)];
  const own = key.split('.').reduce<unknown>(
    (value, part) => Object(value)[part],
    orLog('reading the config', () => readConfig(root)),
  );
  const remarks = [
    ...(isTrusted
      ? []
      : [`You have not trusted the rest of it, so none of it runs: see \`${trustCommand(checkout)}\`.`]),
    ...(typeof own === 'string' ? [`Your own ${configPath(root)} sets it too, and wins.`] : []),
  ];
  return { message: [`${done} ${key} in ${path}.`, ...remarks].join('\n'), data: { path, key, trusted: isTrusted } };
}

const set = defineAction({
  usage: 'config set <key> <value>',
  summary: "Change one key, and keep the file's comments. A value that is no text is given as JSON",
  examples: [
    'config set setup "npm ci" --project',
    'config set limits.maxTurns 200',
    `config set setupInputs '["package-lock.json"]'`,
  ],
  options: EDIT_OPTIONS,
  effect: 'changes',
  input: v.object({ ...EDIT_INPUTS, value: v.string() }),
  apply: (input, context) =>
    change('Set', [input.key, input.value, parseJson(input.value) ?? input.value], input, context),
});

const unset = defineAction({
  usage: 'config unset <key>',
  summary: 'Take one key out',
  examples: ['config unset dev'],
  options: EDIT_OPTIONS,
  effect: 'changes',
  input: v.object(EDIT_INPUTS),
  apply: (input, context) => change('There is now no', [input.key, undefined], input, context),
});

export const CONFIG_ACTIONS = [show, init, trust, set, unset];
