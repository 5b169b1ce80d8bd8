import type { Store } from '../../store/store.ts';

export interface AccessKey {
  accessKeyId: string;
  secretAccessKey: string;
}

/** Says that a home began as a copy of another, which has the disks of all that was made before. */
export interface HomeCopy {
  original: string;
  noticedAt: number;
}

/** What every service is built from. */
export interface ServiceContext {
  store: Store;
  accountId: string;
  copy?: HomeCopy;
  /** The account's own keys, which `stackyard env` prints. */
  rootKey: AccessKey;
  /** A random secret of this home, from which signing keys are derived. */
  secret: string;
  /** A private folder for what does not belong in the store: object bodies, logs. */
  dataFolder: string;
  /** The value of `--time-scale`. Read it through `scaledMs`. */
  timeScale?: number;
  /** The values of `--tls-name`, which are what other machines call the server. */
  sharedNames?: string[];
  /** The server's own log. */
  log: (message: string) => void;
}

/**
 * Returns how long we wait where AWS waits `seconds`. A signal's time-out is never scaled, since guests get no faster.
 */
export const scaledMs = ({ timeScale = 1 }: Pick<ServiceContext, 'timeScale'>, seconds: number): number =>
  (seconds * 1000) / timeScale;
