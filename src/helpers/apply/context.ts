import type { Changes } from '../../init/model.ts';
import type { JsonPath } from '../../lib/json.ts';
import type { Warner } from '../common/events.ts';
import type { Downloader } from '../download/downloader.ts';

export const STATE_DIRECTORY = '/var/lib/cfn-init';

/** What a step may use while it is applied. */
export interface StepContext extends Warner {
  path: JsonPath;
  /** What the config has changed so far. */
  changes: Changes;
  downloader: () => Promise<Downloader>;
}
