// GraphQL views of classic branch protection and of rulesets.
import { app } from './graphql-ci.mjs';
import { basics } from './graphql-repo.mjs';

/** @typedef {import('./world.mjs').Item} Item */

/** Serves both `branchProtectionRule` and `refUpdateRule`; the schema gives the latter fewer fields. @param {Item} rule */
export const protection = (rule) => ({
  ...basics(rule),
  pattern: rule.branch,
  requiredStatusCheckContexts: rule.checks.map(({ name }) => name),
  requiredStatusChecks: rule.checks.map((check) => ({ context: check.name, app: check.app && app(check.app) })),
  requiresStatusChecks: rule.checks.length > 0,
  requiresStrictStatusChecks: rule.strict,
  requiredApprovingReviewCount: rule.approvals,
  requiresApprovingReviews: rule.approvals > 0,
  requiresCodeOwnerReviews: false,
  requiresConversationResolution: rule.resolveThreads,
  requiresSignatures: rule.signed,
  requiresCommitSignatures: rule.signed,
});

/** @param {Item} item */
export const ruleset = (item) => ({ ...basics(item), name: `ruleset-${item.id}`, enforcement: 'ACTIVE', target: 'BRANCH' });

/** @param {Item} item a ruleset */
export function rules(item) {
  const rule = (type, parameters) => ({ id: `RR_${item.id}_${type}`, type, parameters, repositoryRuleset: ruleset(item) });
  return [
    rule('REQUIRED_STATUS_CHECKS', {
      __typename: 'RequiredStatusChecksParameters',
      requiredStatusChecks: item.checks.map((check) => ({ context: check.name, integrationId: check.app?.id ?? null })),
      strictRequiredStatusChecksPolicy: item.strict,
      doNotEnforceOnCreate: false,
    }),
    rule('PULL_REQUEST', {
      __typename: 'PullRequestParameters', requiredApprovingReviewCount: item.approvals, requiredReviewThreadResolution: item.resolveThreads,
    }),
    item.signed && rule('REQUIRED_SIGNATURES', null),
    item.workflows.length && rule('WORKFLOWS', {
      __typename: 'WorkflowsParameters', workflows: item.workflows.map((path) => ({ path, repositoryId: item.repo.id, ref: null, sha: null })),
    }),
  ].filter(Boolean);
}
