// Facts computed from the state. Both APIs use these, so they cannot disagree.
import { VIEWER } from './world.mjs';

/** @typedef {import('./world.mjs').Item} Item */

export const PASSES = ['success', 'neutral', 'skipped'];
const ROLLUP_EVENTS = [
  'push', 'pull_request', 'pull_request_target', 'pull_request_review', 'merge_group', 'deployment', 'deployment_status', 'dynamic',
];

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

/** @param {Item} status an app's picture is the only sign of which app posted it */
export const avatarUrl = ({ app }) => `https://avatars.githubusercontent.com/${app ? `in/${app.id}` : 'u/4242'}?v=4`;

/** @param {Item} repo @param {string} ref a SHA, its prefix, or a ref in any usual spelling, perhaps with `~N` @returns {Item | undefined} */
export function resolveRef(repo, ref) {
  const [, start, steps] = /^(.+)~(\d*)$/.exec(ref) ?? [];
  if (start) return firstParents(resolveRef(repo, start))[Number(steps || 1)];
  const [, number, end] = /^(?:refs\/)?pull\/(\d+)\/(head|merge)$/.exec(ref) ?? [];
  const pull = repo.pulls.find((each) => each.number === Number(number));
  if (number) return pull && (end === 'head' ? pull.head : shownTestMerge(pull));
  const branch = ref === 'HEAD' ? repo.defaultBranch : ref.replace(/^(refs\/)?heads\//, '');
  const bySha = ({ sha }) => ref.length >= 4 && sha.startsWith(ref.toLowerCase());
  return repo.tags.get(ref.replace(/^refs\/tags\//, '')) ?? repo.branches.get(branch) ?? repo.commits.find(bySha) ?? repo.testMerges.find(bySha);
}

/** @param {Item | undefined} commit @returns {Item[]} itself, then back to the root */
const firstParents = (commit) => (commit ? [commit, ...firstParents(commit.parents[0])] : []);

/** @param {Item} commit @returns {Item[]} itself and all that it descends from, newest first */
export function ancestry(commit) {
  const seen = new Set([commit]);
  for (const { parents } of seen) parents.forEach((parent) => seen.add(parent));
  return [...seen].sort(newestFirst);
}

/** Duplicates are dropped only inside one suite, and a twin is none. @param {Item} suite @returns {Item[]} */
export const latestChecks = (suite) => newestPer(suite.checks, (check) => `${check.twin} ${check.name}`);

/** @param {Item} commit @returns {Item[]} */
export const latestStatuses = (commit) => newestPer(commit.statuses, (status) => status.name);

/** @param {Item} suite */
const isInRollup = ({ run }) => !run || (run.inRollup ?? ROLLUP_EVENTS.includes(run.event));

/** @param {Item} commit @returns {Item[]} check runs, then statuses */
export const rollup = (commit) => [...commit.suites.filter(isInRollup).flatMap(latestChecks).sort(newestFirst), ...latestStatuses(commit)];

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

/** A copy that later steps leave as it is. @param {Item} run @returns {Item} */
export const frozen = (run) => ({ ...run, suite: { ...run.suite, checks: [...run.suite.checks] } });

/** @param {Item} check @returns {object[]} only a job that a runner took has any */
export function jobSteps({ suite, begunAt, status, conclusion, completedAt }) {
  if (!suite.run || !begunAt) return [];
  return [
    { number: 1, name: 'Set up job', status: 'completed', conclusion: 'success', startedAt: begunAt, completedAt: begunAt },
    { number: 2, name: 'Run', status, conclusion, startedAt: begunAt, completedAt },
  ];
}

/**
 * One for each waiting job, or for a waiting run that shows none. With no timer, it waits for a reviewer.
 * @param {Item} run @returns {{holder: Item, environment: string, minutes: number, since: string | null, reviewers: string[]}[]}
 */
export function pendingDeployments(run) {
  const jobs = run.status === 'completed' ? [] : latestChecks(run.suite).filter(({ status }) => status === 'waiting');
  return (jobs.length || run.status !== 'waiting' ? jobs : [run]).map((holder) => {
    const minutes = holder.waitTimer ?? run.waitTimer ?? 0;
    return { holder, environment: holder.name ?? 'production', minutes, since: minutes ? holder.waitingSince : null, reviewers: minutes ? [] : ['alice'] };
  });
}

/** @param {Item} repo @param {string} branch @returns {Item[]} */
export const rulesets = (repo, branch) => repo.rulesets.filter((ruleset) => ruleset.branch === branch);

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

/** It too can trail the head after a push. @param {Item} pull @returns {Item | undefined} */
export function shownTestMerge(pull) {
  if (!mergeable(pull)) return undefined;
  return Date.now() < pull.staleMerge?.until ? pull.staleMerge.commit : pull.testMerge;
}
