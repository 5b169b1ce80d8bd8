import { Component, type ReactNode } from 'react';
import { Empty } from './empty.tsx';

/** Mostly for a part of the page that cannot be loaded, because the server has stopped or been rebuilt. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Empty title="Reload the page to see this">{error.message}</Empty> : this.props.children;
  }
}
