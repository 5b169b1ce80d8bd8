import { type ReactNode, useRef } from 'react';
import useSWRMutation from 'swr/mutation';
import type { StackView, Started } from '../../protocol/control/console.ts';
import { post } from '../client.ts';

export function DeleteButton({ stack }: { stack: StackView }): ReactNode {
  const { id, region, name, status } = stack;
  const dialog = useRef<HTMLDialogElement>(null);
  // The stack is named by its id, so that one which has taken its name meanwhile is safe.
  const deletion = useSWRMutation<Started, Error>(
    `delete ${id}`,
    () => post<Started>('console/delete', { region, name: id }),
    {
      onSuccess: ({ refusals }) => refusals.length === 0 && dialog.current?.close(),
    },
  );
  const problem = deletion.error?.message ?? deletion.data?.refusals[0];
  return (
    <>
      <button
        type="button"
        className="button danger"
        disabled={status === 'DELETE_IN_PROGRESS'}
        onClick={() => dialog.current?.showModal()}
      >
        Delete
      </button>
      <dialog ref={dialog} aria-labelledby="deletion" onClose={deletion.reset}>
        <h2 id="deletion">Delete {name}?</h2>
        <p>
          Its resources and nested stacks go with it, instances' disks included, unless a DeletionPolicy retains them.
          This cannot be undone.
        </p>
        {status.startsWith('UPDATE') && status.endsWith('PROGRESS') && <p>The update under way ends first.</p>}
        {problem && (
          <p className="notice bad" role="alert">
            {problem}
          </p>
        )}
        <footer className="row">
          <button type="button" className="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button
            type="button"
            className="button primary danger"
            disabled={deletion.isMutating}
            onClick={() => void deletion.trigger(undefined, { throwOnError: false })}
          >
            Delete the stack
          </button>
        </footer>
      </dialog>
    </>
  );
}
