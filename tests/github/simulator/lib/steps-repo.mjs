// Steps that shape a repository: its name, branches, commits and required checks.
import { createHash } from 'node:crypto';
import { listedCommits } from './derive.mjs';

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

/** @param {Item} repo @param {string} branch @param {Item | null} parent @param {string} [label] @returns {Item} */
export function addCommit(repo, branch, parent, label = `${repo.fullName} ${repo.commits.length}`) {
  const known = repo.commits.find(({ sha }) => sha === shaOf(label));
  if (known) return known;
  const commit = repo.world.create('Commit', { repo, branch, parent, sha: shaOf(label), message: label, suites: [], statuses: [] });
  repo.commits.push(commit);
  return commit;
}

/** @type {import('./timeline.mjs').Steps} */
export const repoSteps = {
  repo({ world }, { name = 'acme/app', default_branch: defaultBranch = 'main', admin = false, commit, parent }) {
    const repo = world.create('Repository', {
      world, fullName: name, formerNames: [], defaultBranch, admin, branches: new Map(), tags: new Map(), protections: new Map(),
      parent: parent && must(world.findRepo(parent).repo, 'parent'), rulesets: [], commits: [], pulls: [], workflows: [], runs: [],
    });
    repo.branches.set(defaultBranch, addCommit(repo, defaultBranch, null, commit));
    world.repos.push(repo);
    return repo;
  },

  rename({ repo }, { to }) {
    repo.formerNames.push(repo.fullName);
    repo.fullName = must(to, 'key: to');
  },

  push(on, { branch = on.repo.pulls.length ? on.pull.branch : on.repo.defaultBranch, commit: label, stale_rollup = 0 }) {
    const { repo, world } = on;
    const pulls = repo.pulls.filter((pull) => pull.branch === branch && pull.state === 'open');
    const parent = pulls[0]?.head ?? repo.branches.get(branch) ?? repo.branches.get(repo.defaultBranch);
    const commit = addCommit(repo, branch, parent, label);
    if (!pulls[0]?.fork) repo.branches.set(branch, commit);
    for (const pull of pulls) {
      pull.stale = { commits: listedCommits(pull), until: world.clock + stale_rollup * 1000 };
      Object.assign(pull, { head: commit, commits: [...pull.commits, commit], updatedAt: world.now });
    }
    return commit;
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

  protect({ repo, world }, { branch = repo.defaultBranch, checks = [], approvals = 0 }) {
    repo.protections.set(branch, world.create('BranchProtectionRule', { repo, branch, checks, approvals }));
  },

  ruleset({ repo, world }, { branch = repo.defaultBranch, checks = [], approvals = 0 }) {
    repo.rulesets.push(world.create('RepositoryRule', { repo, branch, checks, approvals }));
  },
};
