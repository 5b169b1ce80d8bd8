import { readBody } from '../../../api/wire/read-body.ts';
import { ApiError } from '../../../lib/api-error.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import type { Services } from '../../services.ts';
import type { HandleSignal } from '../wait-handles.ts';

const MAX_DATA_BYTES = 4096;
const MAX_BODY_BYTES = 64 * 1024;
const HANDLE_PATH = /^(\/cloudformation-waitcondition-[\w-]+)?\/arn(:|%3A)[\w-]+(:|%3A)cloudformation(:|%3A)/i;

export function isForWaitHandle({ url }: HttpRequest): boolean {
  return HANDLE_PATH.test(url);
}

/** Stores the signal that is put to a wait handle's URL, and answers as AWS's S3 bucket does. */
export async function putToWaitHandle(
  request: HttpRequest,
  { waitHandles, context, ec2 }: Services,
): Promise<HttpResponse> {
  try {
    const body = await readBody(request, MAX_BODY_BYTES);
    const handle = waitHandles.find(request.url);
    // The URL is signed for PUT alone.
    if (!handle || request.method !== 'PUT') {
      const message =
        'The request signature we calculated does not match the signature you provided. Check your key and signing method.';
      return refusal(403, 'SignatureDoesNotMatch', message);
    }
    // A renewed guest replays its instance's first boot, which came in time, so the expiry does not apply to it.
    const renewed = ec2.instances.find(request.instanceId ?? '')?.renewed;
    if (Date.now() > handle.expiresAt && !renewed) return refusal(403, 'AccessDenied', 'Request has expired');
    const signal = readSignal(body.toString());
    if (signal) waitHandles.signal(handle, signal);
    else waitHandles.mark(request.url, { unparsable: true });
    await context.store.synced();
    return { status: 200 };
  } catch (error) {
    if (error instanceof ApiError)
      return refusal(400, 'EntityTooLarge', 'Your proposed upload exceeds the maximum allowed size');
    throw error;
  }
}

export function readSignal(text: string): HandleSignal | undefined {
  const document = parseJsonObject(text);
  if (!document) return undefined;
  const [status, uniqueId, reason, data] = ['Status', 'UniqueId', 'Reason', 'Data'].map((name) => {
    const value = document[name] ?? '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  }) as [string, string, string, string];
  if ((status !== 'SUCCESS' && status !== 'FAILURE') || uniqueId === '') return undefined;
  return Buffer.byteLength(data) > MAX_DATA_BYTES ? undefined : { status, uniqueId, reason, data };
}

function refusal(status: number, code: string, message: string): HttpResponse {
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  return { status, headers: { 'content-type': 'application/xml' }, body };
}
