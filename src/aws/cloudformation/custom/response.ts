import { type Attributes, ResourceFailure } from '../../../engine/contract.ts';
import { isJsonObject } from '../../../lib/json.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import type { CustomRequest } from './requests.ts';

export const MAX_RESPONSE_BYTES = 4096;
const MAX_PHYSICAL_ID_BYTES = 1024;

export interface CustomResponse {
  physicalId: string;
  attributes: Attributes;
  noEcho: boolean;
  /** Set if the provider said FAILED. Its physical id counts even so. */
  failure?: ResourceFailure;
}

/** Reads what a provider put to its ResponseURL, and throws if CloudFormation would not accept that as a response. */
export function readResponse(request: CustomRequest, { text, bytes }: { text: string; bytes: number }): CustomResponse {
  if (bytes > MAX_RESPONSE_BYTES) {
    refuse('Response object is too long.', `The response has ${bytes} bytes, and may have ${MAX_RESPONSE_BYTES}.`);
  }
  const response = parseJsonObject(text);
  if (!response) refuse('Response is not valid JSON', 'What the provider put to the ResponseURL is not a JSON object.');
  const { Status: status, PhysicalResourceId: physicalId, Reason: reason, NoEcho: noEcho } = response;
  if (status !== 'SUCCESS' && status !== 'FAILED') {
    refuse(
      'Invalid Response object: Status must be SUCCESS or FAILED',
      'Status must be SUCCESS or FAILED, in capitals.',
    );
  }
  const echoed = { StackId: request.stackId, RequestId: request.id, LogicalResourceId: request.logicalId };
  for (const [name, value] of Object.entries(echoed)) {
    if (response[name] !== value) refuse(`Invalid ${name}`, `The response must have the ${name} of the request.`);
  }
  const said = typeof reason === 'string' ? reason : '';
  if (typeof physicalId !== 'string' || physicalId === '' || Buffer.byteLength(physicalId) > MAX_PHYSICAL_ID_BYTES) {
    const hidden = status === 'FAILED' ? ` That hides the failure which it reports: ${said}` : '';
    refuse('Invalid PhysicalResourceId', `Every response needs a PhysicalResourceId of 1 to 1,024 bytes.${hidden}`);
  }
  const data = response.Data ?? {};
  if (!isJsonObject(data)) {
    refuse('Invalid Response object: Value of property Data must be an object', 'Data must hold names and values.');
  }
  const failure = new ResourceFailure(
    `Received response status [FAILED] from custom resource. Message returned: ${said} (RequestId: ${request.id})`,
    { rule: 'provider-failed', explanation: `Its provider answered FAILED${said ? `: ${said}` : '.'}` },
  );
  return {
    physicalId,
    // The engine would take an attribute named Ref for the value of `Ref`.
    attributes: Object.fromEntries(Object.entries(data).filter(([name, value]) => name !== 'Ref' && value !== null)),
    noEcho: noEcho === true || noEcho === 'true',
    failure: status === 'FAILED' ? failure : undefined,
  };
}

function refuse(reason: string, explanation: string): never {
  throw new ResourceFailure(reason, { rule: 'malformed-response', explanation });
}
