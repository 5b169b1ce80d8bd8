import { Readable } from 'node:stream';
import { readBody } from '../../../api/wire/read-body.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import { maskerOf } from '../../../lib/masking/masker.ts';
import type { Services } from '../../services.ts';
import { MAX_RESPONSE_BYTES } from './response.ts';

// This file answers at a custom resource's ResponseURL, and notices when a provider passes that URL on.

const RESPONSE_PATH = /^(\/cloudformation-custom-resource-response-\w+)?\/arn(:|%3A)[^?]+(\||%7C)/i;
const MAX_BODY_BYTES = 8 * 1024 * 1024;
/** No event or message is longer than this. */
const MOST_SCANNED_BYTES = 1024 * 1024;

export function isResponseUrl({ url }: HttpRequest): boolean {
  return RESPONSE_PATH.test(url);
}

/** Stores what is put to a custom resource's ResponseURL, and answers as AWS's S3 bucket does. The first put counts. */
export async function putResponse(request: HttpRequest, { customRequests, context }: Services): Promise<HttpResponse> {
  const signed = customRequests.signedBy(request.url);
  if (!signed || request.method !== 'PUT') {
    request.body.resume();
    const message =
      'The request signature we calculated does not match the signature you provided. Check your key and signing method.';
    return refusal(new ApiError('SignatureDoesNotMatch', message, { status: 403, explanation: WRONG_URL }));
  }
  try {
    const body = await readBody(request, MAX_BODY_BYTES);
    const pending = customRequests.get(signed.stackId, signed.id);
    const response = { text: body.toString('utf8', 0, MAX_RESPONSE_BYTES), bytes: body.length };
    if (pending && !pending.response) customRequests.save({ ...pending, response });
    await context.store.synced();
    return { status: 200 };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return refusal(new ApiError('EntityTooLarge', 'Your proposed upload exceeds the maximum allowed size'));
  }
}

const WRONG_URL = 'A response must be sent with PUT to the whole ResponseURL, with its query.';

function refusal(error: ApiError): HttpResponse {
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${error.code}</Code><Message>${error.message}</Message></Error>`;
  return { status: error.status, headers: { 'content-type': 'application/xml' }, body, refusal: error };
}

/**
 * Watches a provider's call to AWS for its ResponseURL. A function that passes the URL on, as to a state machine or an
 * instance, may rightly return without answering.
 */
export function watchingForHandover(request: HttpRequest, { lambda, customRequests }: Services): HttpRequest {
  const origin = lambda.callerOf(request.instanceId)?.origin;
  const waiting = origin ? customRequests.list(origin.stackId) : [];
  const pending = waiting.findLast(({ logicalId }) => logicalId === origin?.logicalId);
  if (!pending || pending.handedOver) return request;
  // A masker knows the forms that a text takes when it is encoded, as in user data.
  const mask = maskerOf([customRequests.signatureOf(pending)]);

  async function* scanning(): AsyncGenerator<Buffer> {
    const kept: Buffer[] = [];
    let length = 0;
    for await (const chunk of request.body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if (length < MOST_SCANNED_BYTES) kept.push(chunk);
      length += chunk.length;
      yield chunk;
    }
    const text = Buffer.concat(kept).toString();
    const current = mask(text) === text ? undefined : customRequests.get(pending!.stackId, pending!.id);
    if (current) customRequests.save({ ...current, handedOver: true });
  }
  return { ...request, body: Readable.from(scanning()) };
}
