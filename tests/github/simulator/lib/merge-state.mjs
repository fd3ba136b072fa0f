// What a base branch's rules require of a pull request, and whether GitHub would merge it now.
import { PASSES, combine, latestStatuses, mergeable, newestPer, opinions, reviewDecision, rollup, rulesets, visibleInline } from './derive.mjs';

/** @typedef {import('./world.mjs').Item} Item */
/** @typedef {import('./steps-rules.mjs').RequiredCheck} RequiredCheck */

/** The events for which a ruleset starts its workflows. */
const RULE_EVENTS = ['pull_request', 'pull_request_target', 'merge_group'];

/** @param {Item} pull @returns {Item[]} classic protection and rulesets, which all apply */
const rulesOf = ({ repo, base }) => [repo.protections.get(base) ?? [], rulesets(repo, base)].flat();

/** @param {Item} result a check run or a status @param {RequiredCheck} required */
const answers = (result, { name, app }) => result.name === name && (!app || app === (result.suite ?? result).app);

/** @param {Item} pull @param {Item} result */
export const isRequiredBy = (pull, result) => rulesOf(pull).some(({ checks }) => checks.some((required) => answers(result, required)));

/** What a later result must share with this one to replace it. @param {Item} result */
const slot = ({ name, twin, suite }) => JSON.stringify([name, twin, suite?.app.id, suite?.run?.workflow.id, suite?.run?.event]);

/** A status on the test merge commit takes the place of the head's results of that name. @param {Item} pull @returns {Item[]} */
function judged({ head, testMerge }) {
  const onMerge = latestStatuses(testMerge);
  const onHead = newestPer(rollup(head).toReversed(), slot);
  return [...onMerge, ...onHead.filter(({ name }) => !onMerge.some((status) => status.name === name))];
}

/** @param {Item} commit @param {string} path */
function workflowPassed(commit, path) {
  const suite = commit.suites.findLast(({ run }) => run?.workflow.path === path && RULE_EVENTS.includes(run.event));
  return PASSES.includes(suite?.run.conclusion);
}

/** @param {Item} pull @param {Item} rule @param {Item[]} results */
const breaks = (pull, rule, results) =>
  rule.signed ||
  rule.checks.some((required) => combine(results.filter((result) => answers(result, required))) !== 'success') ||
  rule.workflows.some((path) => !workflowPassed(pull.head, path)) ||
  opinions(pull).filter(({ state }) => state === 'approved').length < rule.approvals ||
  (rule.resolveThreads && pull.threads.some(({ resolved, comments }) => !resolved && visibleInline(comments).length));

/** @param {Item} pull @returns {string} */
export function mergeState(pull) {
  if (mergeable(pull) === null) return 'unknown';
  if (pull.conflict) return 'dirty';
  if (pull.draft) return 'draft';
  const rules = rulesOf(pull);
  if (rules.some(({ strict }) => strict) && pull.baseCommit !== pull.repo.branches.get(pull.base)) return 'behind';
  const results = judged(pull);
  if (rules.some((rule) => breaks(pull, rule, results)) || reviewDecision(pull) === 'changes_requested') return 'blocked';
  return results.length && combine(results) !== 'success' ? 'unstable' : 'clean';
}
