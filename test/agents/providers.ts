import { read, write } from '../support/world';

/** Where each provider that pi or OpenCode ships is served. pi adds a version to Anthropic's address itself. */
const PATHS = {
  anthropic: '/anthropic/v1',
  openai: '/openai/v1',
  google: '/google/v1beta',
  'openai-codex': '/chatgpt',
};

/** pi reads the account from a ChatGPT log-in's token. */
function madeUpLogIn() {
  const claims = { 'https://api.openai.com/auth': { chatgpt_account_id: 'made-up' } };
  const access = `made.${btoa(JSON.stringify(claims))}.up`;
  return { type: 'oauth', access, refresh: 'made-up', accountId: 'made-up', expires: Date.now() + 86_400_000 };
}

/** Gives pi and OpenCode only this provider of their own, at the scripted model, so that each takes its default model. */
export function chooseProvider({ home, env }, url: string, provider: keyof typeof PATHS) {
  const baseUrl = url + PATHS[provider];
  const change = (file: string, fields: object) =>
    write(home, { [file]: JSON.stringify({ ...JSON.parse(read(home, file)), ...fields }) });
  const logIn = provider === 'openai-codex' ? madeUpLogIn() : { type: 'api_key', key: 'made-up' };
  write(home, { '.pi/agent/auth.json': JSON.stringify({ [provider]: logIn }) });
  change('.pi/agent/models.json', {
    providers: { [provider]: { baseUrl: baseUrl.replace(/(?<=anthropic)\/v1/, '') } },
  });
  change('.pi/agent/settings.json', { defaultProvider: undefined, defaultModel: undefined });
  change('.config/opencode/opencode.json', {
    model: undefined,
    enabled_providers: [provider],
    provider: { [provider]: { options: { baseURL: baseUrl, apiKey: 'made-up' } } },
  });
  Object.assign(env, { ANTHROPIC_API_KEY: undefined, OPENCODE_MODELS_PATH: undefined });
}
