import * as v from 'valibot';
import { readBody } from '../../../api/wire/read-body.ts';
import { jsonOf } from '../../../api/wire/read-json.ts';
import type { HttpRequest, HttpResponse } from '../../../lib/http.ts';
import { endOf } from '../../../lib/mask.ts';
import { textResponse } from '../../../lib/node-http.ts';
import { EVENTS_AGE_HEADER, GUEST_EVENTS_PATH, LARGEST_EVENT_BATCH } from '../../../protocol/guest/guest-events.ts';
import type { ReportedEvent } from '../../../protocol/guest/reported-events.ts';
import { LENIENCIES, type LeniencyName } from '../../../protocol/leniencies.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import type { Services } from '../../services.ts';

// This file answers what a router passes on from the metadata address: requests for a role's keys, and guests' events.

const CREDENTIALS_PATH = /^\/latest\/meta-data\/iam\/security-credentials\/([^/?]+)/;
const MAX_TEXT_LENGTH = 4096;
/** The size limit of one event, in characters of JSON. */
const MAX_EVENT_LENGTH = 32 * 1024;
const MAX_EVENTS = 1000;

const text = v.pipe(
  v.string(),
  v.transform((value) => endOf(value, MAX_TEXT_LENGTH)),
);
const path = v.pipe(v.array(v.union([v.pipe(v.string(), v.maxLength(4096)), v.number()])), v.maxLength(16));
const guestEvents: v.GenericSchema<ReportedEvent[]> = v.array(
  v.variant('kind', [
    v.object({
      kind: v.literal('step'),
      state: v.picklist(['started', 'succeeded', 'skipped', 'failed']),
      resource: v.optional(text),
      path,
      title: text,
      command: v.optional(text),
      at: v.optional(v.number()),
      message: v.optional(text),
      output: v.optional(text),
    }),
    v.object({
      kind: v.literal('warning'),
      message: text,
      lenient: v.boolean(),
      // The guests of an earlier release send no name.
      name: v.fallback(v.picklist(Object.keys(LENIENCIES) as LeniencyName[]), 'unnamed'),
      resource: v.optional(text),
      path: v.optional(path),
    }),
    v.object({
      kind: v.literal('cloud-init'),
      state: v.picklist(['started', 'finished']),
      errors: v.optional(
        v.pipe(
          v.array(text),
          v.transform((errors) => errors.slice(0, 5)),
        ),
      ),
    }),
    v.object({
      kind: v.literal('metadata-refused'),
      path: text,
      reason: v.picklist(['no-token', 'bad-token', 'disabled']),
    }),
    v.object({ kind: v.literal('script-error'), line: v.number(), status: v.number() }),
  ]),
);

/** Answers what a router cannot answer by itself on the metadata address: a role's keys, and a guest's reports. */
export async function answerMetadata(services: Services, request: HttpRequest): Promise<HttpResponse> {
  const instance = services.ec2.instances.find(request.instanceId ?? '');
  if (instance && request.url === GUEST_EVENTS_PATH) {
    let events: ReportedEvent[];
    try {
      events = v.parse(guestEvents, jsonOf((await readBody(request, LARGEST_EVENT_BATCH)).toString()));
    } catch {
      return textResponse(400, 'These are not guest events.');
    }
    const heardAt = Date.now() - (Number(request.headers[EVENTS_AGE_HEADER]) || 0);
    for (const event of events.slice(0, MAX_EVENTS)) {
      if (JSON.stringify(event).length <= MAX_EVENT_LENGTH) services.guestReports.add(instance, event, heardAt);
    }
    // The router keeps the events until it has this answer, so they are stored first.
    await services.context.store.synced();
    return { status: 204 };
  }
  const role = CREDENTIALS_PATH.exec(request.url)?.[1];
  const keys =
    role &&
    instance?.instanceProfileArn &&
    services.iam.instanceCredentials(instance.instanceProfileArn, role, instance.id);
  if (!keys) return textResponse(404, 'Not Found');
  const expiresAt = Date.parse(keys.Expiration!);
  for (const secret of [keys.SecretAccessKey!, keys.Token!])
    rememberGuestSecret({ request, services }, secret, expiresAt);
  return textResponse(200, JSON.stringify(keys, null, 2));
}
