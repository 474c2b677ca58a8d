import { createServer } from 'node:http';
import { join } from 'node:path';
import { type World, write } from '../support/world';
import { PROGRAMS } from './programs';

/** gh talks plain HTTP to this host, and the mock is its proxy, so no request leaves the machine. */
export const HOST = 'github.localhost';
export const urlOf = (owner: string) => `http://${HOST}/${owner}/shop.git`;

/** As much of GitHub as the real gh needs to list and view issues and pull requests, and to create the latter. Each owner's repo is a bare one on disk. */
export async function addGitHub(world: World) {
  const pathOf = (owner: string) => join(world.base, 'hub', owner, 'shop.git');
  const github = {
    requests: [],
    /** Their numbers begin at 101. */
    issues: [],
    isLoggedIn: true,
    git: (owner: string, ...args: string[]) => world.git(pathOf(owner), ...args),
    /** Gives an owner a copy of the project, and the project a remote for it. */
    host(project: string, owner: string, remote: string) {
      world.git(world.base, 'init', '-q', '--bare', '-b', 'main', pathOf(owner));
      world.git(project, 'remote', 'add', remote, urlOf(owner));
      world.git(project, 'push', '-q', '--no-verify', remote, 'main');
    },
  };
  function headOf({ repo, headRefName }) {
    const [branch, owner = repo] = headRefName.split(':').reverse();
    return { branch, owner };
  }
  function nodeOf(request) {
    const { branch, owner } = headOf(request);
    const headRefOid =
      request.headRefOid ?? github.git(owner, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
    const { url, state, baseRefName } = request;
    const isCrossRepository = owner !== request.repo;
    return {
      url,
      state,
      baseRefName,
      headRefOid,
      isCrossRepository,
      headRefName: branch,
      headRepositoryOwner: { login: owner },
    };
  }
  function answer({ query, variables }) {
    const { input, owner, state = variables.states ?? ['OPEN'], headBranch = variables.headRefName } = variables;
    if (query.includes('createPullRequest')) {
      const url = `http://${HOST}/${input.repositoryId}/shop/pull/${github.requests.length + 1}`;
      github.requests.push({ ...input, url, repo: input.repositoryId, state: 'OPEN' });
      return { createPullRequest: { pullRequest: { id: url, url } } };
    }
    const issues = github.issues.map((issue, at) => ({
      ...issue,
      number: 101 + at,
      state: 'OPEN',
      author: { login: 'visitor' },
    }));
    const all = github.requests.map((request, at) => ({
      ...request,
      ...nodeOf(request),
      number: at + 1,
      headRepository: { name: 'shop' },
    }));
    const page = (nodes) => ({ totalCount: nodes.length, nodes, pageInfo: { hasNextPage: false } });
    const number = variables.number ?? variables.pr_number;
    const found = [...issues, ...all].find((item) => item.number === number);
    if (number && !found)
      throw new Error(`Could not resolve to an issue or pull request with the number of ${number}.`);
    if (found) return { repository: { hasIssuesEnabled: true, [variables.number ? 'issue' : 'pullRequest']: found } };
    if (query.includes('IssueList')) return { repository: { hasIssuesEnabled: true, issues: page(issues) } };
    if (query.includes('pullRequests') && !headBranch) return { repository: { pullRequests: page(all) } };
    const nodes = github.requests
      .filter(
        (request) => request.repo === owner && state.includes(request.state) && headOf(request).branch === headBranch,
      )
      .map((request, at) => ({ ...nodeOf(request), number: at + 1 }));
    if (query.includes('pullRequests')) return { repository: { pullRequests: page(nodes) } };
    const repository = { id: owner, name: 'shop', owner: { login: owner }, viewerPermission: 'WRITE' };
    return { repository: { ...repository, defaultBranchRef: { name: 'main' } } };
  }
  function reply(body: string) {
    try {
      return { data: answer(JSON.parse(body)) };
    } catch ({ message }) {
      return { data: null, errors: [{ type: 'NOT_FOUND', message }] };
    }
  }
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const isKnown = github.isLoggedIn && request.url.endsWith('/graphql');
    response.writeHead(isKnown ? 200 : 401, { 'content-type': 'application/json' });
    response.end(JSON.stringify(isKnown ? reply(body) : { message: 'Bad credentials' }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const proxy = `http://127.0.0.1:${server.address().port}`;
  Object.assign(world.env, { GH_HOST: HOST, GH_TOKEN: 'made-up', HTTP_PROXY: proxy, HTTPS_PROXY: proxy });
  Object.assign(world.env, {
    NO_PROXY: '127.0.0.1',
    GH_TELEMETRY: 'false',
    PATH: `${join(PROGRAMS, '.tools/gh/bin')}:${world.env.PATH}`,
  });
  write(world.home, {
    '.config/git/config': `[url "file://${join(world.base, 'hub')}/"]\ninsteadOf = http://${HOST}/\n`,
  });
  world.onCleanup(() => server.close());
  return github;
}
