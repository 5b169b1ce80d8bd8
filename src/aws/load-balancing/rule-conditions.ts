import type { RuleCondition } from '@aws-sdk/client-elastic-load-balancing-v2';
import { Address4, Address6 } from 'ip-address';
import { type ApiError, validationError } from '../../lib/api-error.ts';
import type { ConditionPlan } from '../../protocol/router/balancer-plan.ts';

// This file checks the conditions of listener rules, and converts them for the router.

const FIELDS = ['host-header', 'path-pattern', 'http-header', 'http-request-method', 'query-string', 'source-ip'];
const REPEATABLE = ['http-header', 'query-string'];
const MAX_VALUES = 5;
const MAX_WILDCARDS = 6;
const MAX_VALUE_LENGTH = 128;
/**
 * A host's last label is letters and wildcards, except in a balancer's own DNS name, which here is a loopback address.
 */
const HOST = /^([\w.*?-]*\.)?([a-z*?]+|127(\.\d+){3})$/i;
/** RFC 7230's characters, without the wildcard. */
const HEADER_NAME = /^[\w!#$%&'+.^`|~-]{1,40}$/;
/** An escape, a class of characters, or the opening of a lookahead or lookbehind. */
const REGEX_PART = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]/g;

export function checkConditions(conditions: RuleCondition[]): void {
  if (conditions.length === 0) throw validationError('A rule must have at least one condition');
  const fields = conditions.map(({ Field = '' }) => Field);
  const repeated = fields.find((field, index) => fields.indexOf(field) < index && !REPEATABLE.includes(field));
  if (repeated) throw validationError(`A rule can only have one '${repeated}' condition`);
  const counts = conditions
    .map(conditionPlan)
    .map((plan) => ('pairs' in plan ? plan.pairs : 'cidrs' in plan ? plan.cidrs : plan.patterns).length);
  if (counts.includes(0))
    throw validationError(`A value must be specified for the '${fields[counts.indexOf(0)]}' condition`);
  if (counts.reduce((sum, count) => sum + count) > MAX_VALUES) {
    throw validationError(`A rule can only have '${MAX_VALUES}' condition values`);
  }
  const wildcards = conditions.flatMap(wildcardValues).flatMap((value) => value.match(/(?<!\\)[*?]/g) ?? []);
  if (wildcards.length > MAX_WILDCARDS) {
    const explanation = `Its values hold ${wildcards.length} of * and ?. Divide them between two rules.`;
    throw validationError(`A rule can only have '${MAX_WILDCARDS}' condition wildcards`, explanation);
  }
  const hosts = conditions.filter(({ Field }) => Field === 'host-header').flatMap(wildcardValues);
  const invalid = hosts.find((host) => !HOST.test(host));
  if (invalid !== undefined)
    throw invalidCharacter(invalid, 'A host has no scheme, port or path, and only letters after its last dot.');
}

function wildcardValues(condition: RuleCondition): string[] {
  const { HostHeaderConfig, PathPatternConfig, HttpHeaderConfig, QueryStringConfig } = condition;
  const pairs = QueryStringConfig?.Values?.flatMap(({ Key = '', Value = '' }) => [Key, Value]);
  return pairs ?? (HostHeaderConfig ?? PathPatternConfig ?? HttpHeaderConfig ?? condition).Values ?? [];
}

function invalidCharacter(value: string, explanation?: string): ApiError {
  return validationError(`Condition value '${value}' contains a character that is not valid`, explanation);
}

/** Converts a condition to the form that the router matches. */
export function conditionPlan(condition: RuleCondition): ConditionPlan {
  switch (condition.Field) {
    case 'host-header':
      return { field: 'host', patterns: patternsOf(condition, condition.HostHeaderConfig) };
    case 'path-pattern':
      return { field: 'path', patterns: patternsOf(condition, condition.PathPatternConfig) };
    case 'http-header': {
      const { HttpHeaderName: name, ...values } = condition.HttpHeaderConfig ?? {};
      if (!name) throw validationError("A header name must be specified for the 'http-header' condition");
      if (!HEADER_NAME.test(name)) {
        throw validationError(
          `Header name '${name}' is not valid`,
          'It has at most 40 characters, and no space or wildcard.',
        );
      }
      return { field: 'header', name: name.toLowerCase(), patterns: patternsOf(values) };
    }
    case 'http-request-method': {
      const methods = condition.HttpRequestMethodConfig?.Values ?? [];
      const invalid = methods.find((method) => !/^[A-Z_-]{1,40}$/.test(method));
      if (invalid !== undefined) throw invalidCharacter(invalid);
      return { field: 'method', patterns: methods.map(fromWildcards) };
    }
    case 'query-string': {
      const pairs = condition.QueryStringConfig?.Values ?? [];
      return {
        field: 'query',
        pairs: pairs.map(({ Key, Value = '' }) => ({ key: fromWildcards(Key || '*'), value: fromWildcards(Value) })),
      };
    }
    case 'source-ip': {
      const cidrs = condition.SourceIpConfig?.Values ?? [];
      const invalid = cidrs.find((cidr) => !cidr.includes('/') || !(Address4.isValid(cidr) || Address6.isValid(cidr)));
      if (invalid !== undefined) throw validationError(`The specified value '${invalid}' is not a valid CIDR block`);
      return { field: 'source', cidrs };
    }
    default:
      throw validationError(`Condition field '${condition.Field}' must be one of '${FIELDS.join(',')}'`);
  }
}

type Values = Pick<RuleCondition, 'Values' | 'RegexValues'>;

function patternsOf(plain: Values, config?: Values): string[] {
  if (config && plain.Values?.length) {
    throw validationError('You cannot provide both Values and a configuration for the same condition');
  }
  const { Values = [], RegexValues = [] } = config ?? plain;
  if ([...Values, ...RegexValues].includes('')) throw validationError('A condition value cannot be empty');
  return [...Values.map(fromWildcards), ...RegexValues.map(checkRegex)];
}

function fromWildcards(value: string): string {
  if (value.length > MAX_VALUE_LENGTH) {
    throw validationError(`Condition value '${value}' cannot contain more than '${MAX_VALUE_LENGTH}' characters`);
  }
  const escaped = value.replace(/\\[*?]|\*+|[^\w]/g, (part) => {
    if (part.startsWith('*')) return '.*';
    return part === '?' ? '.' : `\\${part.at(-1)}`;
  });
  return `^${escaped}$`;
}

function checkRegex(value: string): string {
  if (value.match(REGEX_PART)?.some((part) => /^(\(|\\[1-9kpP])/.test(part))) {
    throw validationError(
      `Condition value '${value}' is not a valid regular expression`,
      'AWS has no lookaheads, lookbehinds, backreferences or Unicode classes.',
    );
  }
  try {
    return new RegExp(value).source;
  } catch {
    throw validationError(`Condition value '${value}' is not a valid regular expression`);
  }
}
