import { randomUUID } from 'node:crypto';
import { ApiError, isOwnLimit } from '../../lib/api-error.ts';
import { explainingFullDisk, HostError, messageOf } from '../../lib/host-error.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { ResourceStatus } from '../../lib/statuses.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { MissingPermission, ResourceFailure } from '../contract.ts';
import type { Cause, ResourceRecord } from '../state/records.ts';
import type { Phase } from './phase.ts';
import { refusedProperty } from './refused-property.ts';

/** A failure that only follows from another, which carries the cause. */
export class Consequence extends Error {}

/** Ends the work on a resource with AWS's reason for the error, and our cause beside it. */
export function fail(phase: Phase, record: ResourceRecord, status: ResourceStatus, error: unknown): ResourceRecord {
  phase.throwIfStopping();
  const { reason, cause } = explain(phase, record, explainingFullDisk(error));
  record.work = undefined;
  record.phaseId = phase.stack.phaseId;
  phase.setStatus(record, status, reason, cause);
  return record;
}

function explain(phase: Phase, record: ResourceRecord, error: unknown): { reason: string; cause?: Cause } {
  const here = ['Resources', record.logicalId];
  const because = (reason: string, cause: Partial<Cause> & { rule: string }): { reason: string; cause: Cause } => ({
    reason,
    cause: { ...phase.cause({ rule: cause.rule, path: here }), ...cause },
  });

  const propertyIn = (message: string): JsonPath =>
    record.work && record.work.action !== 'delete' ? refusedProperty(message, record.properties) : [];

  const placed = (path: JsonPath): JsonPath => (path[0] === 'Resources' ? path : [...here, ...path]);

  if (error instanceof Consequence) return { reason: error.message };
  if (error instanceof ResourceFailure) {
    const { message, details } = error;
    const { rule = isOwnLimit(message) ? 'unsupported' : 'resource-failed', explanation } = details;
    const path = details.path ?? (details.rule ? [] : propertyIn(message));
    return because(error.message, { rule, explanation, path: placed(path) });
  }
  if (error instanceof TemplateError) {
    const { rule, explanation, path } = error.diagnostics[0];
    return because(error.message, { rule, explanation, path: path[0] === 'Properties' ? [...here, ...path] : path });
  }
  if (error instanceof ChildTemplateFailure) return because(error.message, error.location);
  if (error instanceof MissingPermission) {
    const { explanation, path } = error;
    return because(handlerMessage(record, error), {
      rule: 'missing-permission',
      explanation,
      path: [...here, ...path],
    });
  }
  if (error instanceof ApiError) {
    const { message, explanation = message, member } = error;
    const path =
      member?.[0] === 'Resources' ? member : placed(member ? ['Properties', ...member] : propertyIn(message));
    // A limit of ours does not get the wording of AWS's resource handlers.
    if (isOwnLimit(message)) return because(message, { rule: 'unsupported', explanation: error.explanation, path });
    return because(handlerMessage(record, error), { rule: 'service-refused', explanation, path });
  }
  if (error instanceof HostError) return because(messageOf(error), { rule: 'host' });
  const trace = error instanceof Error ? error.stack : String(error);
  phase.engine.environment.log(phase.engine.redactor.redact(phase.stack.id, `${record.logicalId}: ${trace}`));
  const explanation = `This is a fault in Stackyard or its container runtime, not in the template: ${messageOf(error)}`;
  return because('Internal Failure', { rule: 'internal', explanation });
}

/** A child stack was refused for what its own template says. */
export class ChildTemplateFailure extends Error {
  constructor(
    reason: string,
    readonly location: Cause,
  ) {
    super(reason);
  }
}

/** Words a service's refusal as AWS's resource handlers pass it on. */
export function handlerMessage(record: ResourceRecord, error: ApiError): string {
  const request = `Service: ${record.type.split('::')[1]}, Status Code: ${error.status}, Request ID: ${randomUUID()}`;
  const outcome = `RequestToken: ${record.work?.token ?? randomUUID()}, HandlerErrorCode: ${handlerErrorCode(error)}`;
  return `Resource handler returned message: "${error.message} (${request})" (${outcome})`;
}

function handlerErrorCode(error: ApiError): string {
  const { code } = error;
  if (error instanceof MissingPermission) return 'AccessDenied';
  if (/AlreadyExists|Duplicate|AlreadyOwned/.test(code)) return 'AlreadyExists';
  return /NotFound|NoSuch/.test(code) ? 'NotFound' : 'InvalidRequest';
}
