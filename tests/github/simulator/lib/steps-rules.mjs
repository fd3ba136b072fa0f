// Steps that say what a branch requires before a merge.

/** @typedef {import('./world.mjs').Item} Item */
/** @typedef {{name: string, app: Item | null}} RequiredCheck with no app, any may report it */

/** @param {Item} repo @param {string | {name: string, app?: string}} entry @returns {RequiredCheck} */
function requiredCheck({ world }, entry) {
  const { name, app, ...rest } = typeof entry === 'string' ? { name: entry } : entry;
  if (!name || Object.keys(rest).length) throw new Error('a required check is a name, or {"name", "app"}');
  return { name, app: app ? world.app(app) : null };
}

/** What classic protection and rulesets can both ask for. @param {Item} repo @param {Record<string, any>} step */
const demands = (repo, { branch = repo.defaultBranch, checks = [], approvals = 0, strict = false, resolve_threads = false, signed = false }) => ({
  repo, branch, checks: checks.map((entry) => requiredCheck(repo, entry)), approvals, strict, resolveThreads: resolve_threads, signed,
});

/** @type {import('./timeline.mjs').Steps} */
export const ruleSteps = {
  protect({ repo, world }, step) {
    const rule = world.create('BranchProtectionRule', { ...demands(repo, step), workflows: [] });
    repo.protections.set(rule.branch, rule);
  },

  ruleset({ repo, world }, step) {
    repo.rulesets.push(world.create('RepositoryRuleset', { ...demands(repo, step), workflows: step.workflows ?? [] }));
  },
};
