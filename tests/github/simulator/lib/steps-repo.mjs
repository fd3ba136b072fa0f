// Steps that shape a repository: its name, branches and commits.
import { createHash } from 'node:crypto';
import { listedCommits, shownTestMerge } from './derive.mjs';
import { VIEWER } from './world.mjs';

/** @typedef {import('./world.mjs').Item} Item */

/** @template T @param {T | undefined} value @param {string} what @returns {T} */
export function must(value, what) {
  if (value === undefined) throw new Error(`no such ${what}`);
  return value;
}

/** A test names a commit by a real SHA or by a label, whose SHA-1 then stands for it. @param {string} label */
const shaOf = (label) => (/^[0-9a-f]{40}$/.test(label) ? label : createHash('sha1').update(label).digest('hex'));

/** @param {Item} repo @param {string} label @returns {Item} */
export const findCommit = (repo, label) => must(repo.commits.find(({ sha }) => sha === shaOf(label)), `commit ${label}`);

/** @param {Item} repo @param {string} branch @param {Item[]} parents @param {string} label @returns {Item} */
const newCommit = (repo, branch, parents, label) =>
  repo.world.create('Commit', { repo, branch, parents, sha: shaOf(label), message: label, suites: [], statuses: [] });

/** @param {Item} repo @param {string} branch @param {Item[]} parents @param {string} [label] @returns {Item} */
export function addCommit(repo, branch, parents, label = `${repo.fullName} ${repo.commits.length}`) {
  const known = repo.commits.find(({ sha }) => sha === shaOf(label));
  if (known) return known;
  repo.commits.push(newCommit(repo, branch, parents, label));
  return repo.commits.at(-1);
}

/**
 * Enters a branch's move in the repository's activity.
 * @param {Item} repo @param {{branch: string, before?: Item, after: Item, actor: string | null}} move without `before`, its creation
 */
export function recordMove(repo, move) {
  repo.activity.push(repo.world.create('Activity', { ...move, type: move.before ? 'push' : 'branch_creation' }));
}

/** Each new head gets a test merge commit, which is on no branch. @param {Item} pull @param {Item} head */
export function setHead(pull, head) {
  const { repo } = pull;
  const base = repo.branches.get(pull.base) ?? pull.baseCommit;
  const testMerge = newCommit(repo, `refs/pull/${pull.number}/merge`, [base, head], `Test merge ${repo.testMerges.length} of ${head.sha}`);
  repo.testMerges.push(testMerge);
  Object.assign(pull, { head, testMerge, heads: [...pull.heads, head], commits: [...pull.commits, head], updatedAt: repo.world.now });
}

/** @type {import('./timeline.mjs').Steps} */
export const repoSteps = {
  repo({ world }, { name = 'acme/app', default_branch: defaultBranch = 'main', admin = false, commit, parent }) {
    const repo = world.create('Repository', {
      world, fullName: name, formerNames: [], defaultBranch, admin, branches: new Map(), tags: new Map(), protections: new Map(),
      parent: parent && must(world.findRepo(parent).repo, 'parent'), rulesets: [], commits: [], pulls: [], workflows: [], runs: [],
      testMerges: [], activity: [], stars: 0,
    });
    repo.branches.set(defaultBranch, addCommit(repo, defaultBranch, [], commit));
    world.repos.push(repo);
    return repo;
  },

  rename({ repo }, { to }) {
    repo.formerNames.push(repo.fullName);
    repo.fullName = must(to, 'key: to');
  },

  // With `update` it is the merge of the base that "Update branch" makes.
  push(on, {
    branch = on.repo.pulls.length ? on.pull.branch : on.repo.defaultBranch, commit: label, stale_rollup = 0, stale_merge = 0, update = false,
    actor = VIEWER,
  }) {
    const { repo, world } = on;
    const pulls = repo.pulls.filter((pull) => pull.branch === branch && pull.state === 'open');
    const parents = [pulls[0]?.head ?? repo.branches.get(branch) ?? repo.branches.get(repo.defaultBranch)];
    if (update) {
      const pull = must(pulls[0], 'open pull request to update');
      const base = must(repo.branches.get(pull.base), `branch ${pull.base}`);
      if (base !== pull.baseCommit) parents.push((pull.baseCommit = base));
    }
    const commit = addCommit(repo, branch, parents, label);
    const fork = pulls[0]?.fork;
    const holder = fork ? world.findRepo(`${fork}/${repo.fullName.split('/')[1]}`).repo : repo;
    if (holder) recordMove(holder, { branch, before: pulls[0]?.head ?? repo.branches.get(branch), after: commit, actor });
    if (!fork) repo.branches.set(branch, commit);
    for (const pull of pulls) {
      pull.stale = { commits: listedCommits(pull), until: world.clock + stale_rollup * 1000 };
      pull.staleMerge = { commit: shownTestMerge(pull), until: world.clock + stale_merge * 1000 };
      setHead(pull, commit);
    }
    return commit;
  },

  star({ repo }) {
    repo.stars++;
  },

  delete_repo({ repo, world }) {
    world.repos = world.repos.filter((other) => other !== repo);
  },

  tag({ repo, commit }, { name }) {
    repo.tags.set(must(name, 'key: name'), commit);
  },

  delete_branch({ repo }, { branch }) {
    must(repo.branches.get(branch), `branch ${branch}`);
    repo.branches.delete(branch);
  },
};
