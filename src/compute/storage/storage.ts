/**
 * Volumes, which hold the data that outlives machines. A file system's volume has the file system's id, and is made when
 * a network's plan first has a mount target for it, and never again. A guest's volume has the guest's id. Every method is safe to call
 * twice, and removing what is absent succeeds.
 */
export interface Storage {
  has(id: string): Promise<boolean>;
  /** Makes the volume `to` anew, as a copy of one moment of `from`. A guest that runs on `from` is paused meanwhile. */
  copy(from: string, to: string): Promise<void>;
  /** Whether the guest exists and was made without a volume. */
  lacksVolume(guestId: string): Promise<boolean>;
  /** Makes the volume of such a guest anew, from a folder of its disk. Stop the guest first. Owners may be lost. */
  copyFromGuest(guestId: string, folder: string): Promise<void>;
  /** Removes the volume, and whatever container still holds it. */
  remove(id: string): Promise<void>;
}
