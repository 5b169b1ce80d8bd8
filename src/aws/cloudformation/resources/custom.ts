import { type Attributes, type ExistingResource, type Resource, ResourceFailure } from '../../../engine/contract.ts';
import { isOwnLimit } from '../../../lib/api-error.ts';
import type { JsonObject } from '../../../lib/json.ts';
import type { GivenCustomResource } from '../../../protocol/control/given.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Services } from '../../services.ts';
import { GIVE_AN_ANSWER, invocationsFor, receive, send, serviceTokenOf } from '../custom/provider.ts';
import type { CustomRequest } from '../custom/requests.ts';
import type { CustomResponse } from '../custom/response.ts';

const MAX_NAME_LENGTH = 128;

/** A custom resource is whatever its provider answers, or what the user has given in the provider's place. */
export const custom: Handler<JsonObject> = {
  choosesReplacement: true,

  async create(resource, services) {
    const given = givenFor(resource, services);
    if (given) {
      resource.identify(given.physicalId ?? resource.generateName(MAX_NAME_LENGTH));
      return given.attributes;
    }
    const request = send(resource, services, 'Create');
    const response = await receive(resource, services, request).catch((error: unknown) => {
      // AWS makes up an id for a resource that gave it none, and sends the provider a Delete for that.
      if (!resource.stopping.aborted && !isOwnLimit((error as Error).message)) {
        setProvided(resource, services, resource.identify(resource.generateName(MAX_NAME_LENGTH)), true);
      }
      throw error;
    });
    setProvided(resource, services, resource.identify(response.physicalId), true);
    return attributesOf(resource, services, request, response);
  },

  async update(resource, services, previous) {
    if (previous.ServiceToken !== resource.properties.ServiceToken) {
      // The provider never heard of the change that is being undone.
      if (resource.rollingBack) return resource.attributes;
      throw new ResourceFailure('Modifying service token is not allowed.', {
        rule: 'service-token',
        explanation: 'A custom resource cannot move to another provider. Give it a new logical id.',
        path: ['Properties', 'ServiceToken'],
      });
    }
    const given = givenFor(resource, services);
    if (given)
      return given.physicalId === undefined ? given.attributes : { ...given.attributes, Ref: given.physicalId };
    if (!isProvided(resource, services)) {
      if (resource.rollingBack) return resource.attributes;
      throw new ResourceFailure('Stackyard made this custom resource from a given answer, and now has none.', {
        rule: 'unsupported',
        explanation: `Its provider has never heard of it. ${GIVE_AN_ANSWER} Or give it a new logical id.`,
      });
    }
    const request = send(resource, services, 'Update', previous);
    const response = await receive(resource, services, request);
    if (response.physicalId !== resource.physicalId) {
      setProvided(resource, services, response.physicalId, true);
      resource.replaceWith(response.physicalId);
    }
    return attributesOf(resource, services, request, response);
  },

  async delete(resource, services) {
    const { stack, logicalId, physicalId } = resource;
    if (isProvided(resource, services) && !services.customAnswers.find(stack.region, stack.name, logicalId)) {
      const { failure } = await receive(resource, services, send(resource, services, 'Delete'));
      if (failure) throw failure;
    }
    setProvided(resource, services, physicalId, false);
  },
};

function givenFor(resource: Resource<JsonObject>, { customAnswers }: Services): GivenCustomResource | undefined {
  const answer = customAnswers.find(resource.stack.region, resource.stack.name, resource.logicalId);
  if (!answer) return undefined;
  serviceTokenOf(resource);
  resource.notice({
    kind: 'note',
    message: `Its provider did not run: its id and attributes were ${answer.assumed ? 'assumed' : 'given'}.`,
  });
  return answer;
}

function isProvided({ stack, logicalId, physicalId }: ExistingResource<JsonObject>, services: Services): boolean {
  return services.customRequests.isProvided(stack.id, logicalId, physicalId);
}

function setProvided({ stack, logicalId }: Resource<JsonObject>, services: Services, id: string, is: boolean): void {
  services.customRequests.setProvided(stack.id, logicalId, id, is);
}

function attributesOf(
  resource: Resource<JsonObject>,
  services: Services,
  request: CustomRequest,
  { attributes, noEcho, failure }: CustomResponse,
): Attributes {
  for (const value of noEcho ? Object.values(attributes).flat() : []) {
    services.redactor.remember(resource.stack.id, typeof value === 'string' ? value : JSON.stringify(value));
  }
  if (failure) throw failure;
  const invocations = invocationsFor(services, request);
  for (const { substitution, requestId } of invocations.filter((each) => each.substitution)) {
    // Of a stack's resources, only the first that met a substitute says so.
    const [first] = services.lambda.invocations.list(
      (each) => each.substitution === substitution && each.origin?.stackId === resource.stack.id,
    );
    if (first?.requestId === requestId) resource.notice({ kind: 'note', message: substitution! });
  }
  // A provider that catches its errors may answer SUCCESS without having done its work.
  for (const obstacle of invocations.flatMap(({ obstacles }) => obstacles)) {
    const limit =
      obstacle.kind === 'blocked'
        ? (obstacle.reason ?? `The egress mode kept it from ${obstacle.host}.`)
        : obstacle.message;
    if (obstacle.kind === 'refused' && !isOwnLimit(limit)) continue;
    const message = `Its provider answered SUCCESS, but may do otherwise on AWS. ${limit}`;
    resource.notice({ kind: 'lenient', name: 'provider-limit', message, path: ['Properties'] });
  }
  return attributes;
}
