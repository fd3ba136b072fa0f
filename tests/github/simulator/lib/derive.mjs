// Facts computed from the state. Both APIs use these, so they cannot disagree.
import { VIEWER } from './world.mjs';

/** @typedef {import('./world.mjs').Item} Item */

const PASSES = ['success', 'neutral', 'skipped'];

/** @template T @param {T[]} items oldest first @param {(item: T) => unknown} key @returns {T[]} */
export const newestPer = (items, key) => [...new Map(items.map((item) => [key(item), item])).values()];

/** @param {Item} a @param {Item} b */
export const newestFirst = (a, b) => b.id - a.id;

/** @param {Item} repo @param {string} [path] */
export const webUrl = (repo, path = '') => `https://github.com/${repo.fullName}${path}`;

/** @param {Item} pull @param {string} [suffix] */
export const pullUrl = (pull, suffix = '') => webUrl(pull.repo, `/pull/${pull.number}${suffix}`);

/** @param {Item} check */
export const checkUrl = ({ id, suite }) =>
  webUrl(suite.commit.repo, suite.run ? `/actions/runs/${suite.run.id}/job/${id}` : `/runs/${id}`);

/** @param {Item} repo @param {string} ref a SHA, its prefix, or a ref in any usual spelling @returns {Item | undefined} */
export function resolveRef(repo, ref) {
  const number = /^(?:refs\/)?pull\/(\d+)\/head$/.exec(ref)?.[1];
  if (number) return repo.pulls.find((pull) => pull.number === Number(number))?.head;
  const branch = ref === 'HEAD' ? repo.defaultBranch : ref.replace(/^(refs\/)?heads\//, '');
  return repo.tags.get(ref.replace(/^refs\/tags\//, '')) ?? repo.branches.get(branch) ?? repo.commits.find(({ sha }) => ref.length >= 4 && sha.startsWith(ref.toLowerCase()));
}

/** @param {Item | null} commit @returns {Item[]} newest first */
export const ancestry = (commit) => (commit ? [commit, ...ancestry(commit.parent)] : []);

/** Duplicates are dropped only inside one suite. @param {Item} suite @returns {Item[]} */
export const latestChecks = (suite) => newestPer(suite.checks, (check) => check.name);

/** @param {Item} commit @returns {Item[]} */
export const latestStatuses = (commit) => newestPer(commit.statuses, (status) => status.name);

/** @param {Item} commit @returns {Item[]} check runs, then statuses */
export const rollup = (commit) => [...commit.suites.flatMap(latestChecks).sort(newestFirst), ...latestStatuses(commit)];

/** @param {Item[]} results check runs and statuses @returns {'failure' | 'pending' | 'success'} */
export function combine(results) {
  const outcomes = results.map((result) => result.conclusion ?? result.state ?? 'pending');
  if (outcomes.some((outcome) => outcome !== 'pending' && !PASSES.includes(outcome))) return 'failure';
  return outcomes.length === 0 || outcomes.includes('pending') ? 'pending' : 'success';
}

/** A workflow run has a state of its own; an app's suite follows its checks. @param {Item} suite */
export function suiteState(suite) {
  if (suite.run) return { status: suite.run.status, conclusion: suite.run.conclusion };
  const checks = latestChecks(suite);
  if (checks.every((check) => check.status === 'queued')) return { status: 'queued', conclusion: null };
  if (checks.some((check) => check.status !== 'completed')) return { status: 'in_progress', conclusion: null };
  return { status: 'completed', conclusion: checks.find((check) => !PASSES.includes(check.conclusion))?.conclusion ?? 'success' };
}

/** @param {Item} repo @param {string} branch @returns {Item[]} */
export const rulesets = (repo, branch) => repo.rulesets.filter((ruleset) => ruleset.branch === branch);

/** @param {Item} pull @returns {string[]} */
export const requiredNames = ({ repo, base }) =>
  [repo.protections.get(base), ...rulesets(repo, base)].flatMap((rule) => rule?.checks ?? []);

/** The commit list, and the rollup reached through it, can trail the head after a push. @param {Item} pull @returns {Item[]} */
export const listedCommits = (pull) => (Date.now() < pull.stale?.until ? pull.stale.commits : pull.commits);

/** A pending review, and its comments, are its author's secret. @param {Item} review */
export const isVisible = (review) => review.state !== 'pending' || review.author === VIEWER;

/** @param {Item[]} comments inline ones @returns {Item[]} */
export const visibleInline = (comments) => comments.filter((comment) => isVisible(comment.review));

/** @param {Item} pull @returns {Item[]} each reviewer's standing approval or objection */
export const opinions = (pull) =>
  newestPer(pull.reviews.filter(({ state }) => state !== 'pending' && state !== 'commented'), (review) => review.author)
    .filter(({ state }) => state !== 'dismissed');

/** @param {Item} pull @returns {string | null} */
export function reviewDecision(pull) {
  const states = opinions(pull).map((review) => review.state);
  const needed = pull.repo.protections.get(pull.base)?.approvals ?? 0;
  // Reported of GitHub: where only a ruleset asks for reviews, there may be no decision.
  if (!needed && rulesets(pull.repo, pull.base).some(({ approvals }) => approvals)) return null;
  if (states.includes('changes_requested')) return 'changes_requested';
  if (states.length < needed) return 'review_required';
  return states.length ? 'approved' : null;
}

/** @param {Item} pull @returns {boolean | null} null while it is being computed, and once the PR is over */
export const mergeable = (pull) => (pull.state === 'open' && pull.conflict !== null ? !pull.conflict : null);

/** @param {Item} pull @returns {string} */
export function mergeState(pull) {
  if (mergeable(pull) === null) return 'unknown';
  if (pull.conflict) return 'dirty';
  if (pull.draft) return 'draft';
  const results = rollup(pull.head);
  const unmet = requiredNames(pull).some((name) => combine(results.filter((result) => result.name === name)) !== 'success');
  if (unmet || ['changes_requested', 'review_required'].includes(reviewDecision(pull))) return 'blocked';
  return results.length && combine(results) !== 'success' ? 'unstable' : 'clean';
}
