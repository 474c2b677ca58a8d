/** Variables that locate a repo or a part of one, as git sets them for a hook. They would point git at another. */
const LOCATES_REPO =
  /^GIT_(DIR|(IMPLICIT_)?WORK_TREE|COMMON_DIR|(INDEX|SHALLOW|GRAFT)_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|(INTERNAL_SUPER_)?PREFIX|CEILING_DIRECTORIES|CONFIG)$/;
/** These change how git reads our arguments, or what it prints for us to parse. */
const CHANGES_OUTPUT = /^GIT_(\w+_PATHSPECS|EXTERNAL_DIFF|DIFF_OPTS|TRACE\w*|ATTR_SOURCE|REFLOG_ACTION|TEMPLATE_DIR)$/;

export function withoutRepoVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATES_REPO.test(name)));
}

export function baseEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !LOCATES_REPO.test(name) && !CHANGES_OUTPUT.test(name));
  return { ...Object.fromEntries(kept), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
}
