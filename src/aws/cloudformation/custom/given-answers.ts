import type { GivenCustomResource, GivenRequest } from '../../../protocol/control/given.ts';
import type { Collection } from '../../../store/collection.ts';
import type { Store } from '../../../store/store.ts';

/** A nested stack is named after its parent and its logical id there. */
const NESTED_NAME = /^(.+)-([A-Za-z\d]+)-[A-Z\d]{12}$/;

/** What the providers of custom resources would have answered, for each root stack. */
export class CustomAnswers {
  private readonly answers: Collection<GivenCustomResource[]>;

  constructor(store: Store) {
    this.answers = store.collection('given.custom-resources');
  }

  replace({ region, stack, given }: GivenRequest): void {
    this.answers.put(region, stack, given.customResources);
  }

  of(region: string, stack: string): GivenCustomResource[] {
    return this.answers.get(region, stack) ?? [];
  }

  /** A later stack of the same name must not have its providers passed over. */
  forgetAssumed(region: string, stack: string): void {
    const answers = this.of(region, stack);
    const given = answers.filter(({ assumed }) => !assumed);
    if (given.length < answers.length) this.answers.put(region, stack, given);
  }

  find(region: string, stackName: string, path: string): GivenCustomResource | undefined {
    const answer = this.answers.get(region, stackName)?.find(({ name }) => name === path);
    const [, parent, logicalId] = NESTED_NAME.exec(stackName) ?? [];
    return answer ?? (parent === undefined ? undefined : this.find(region, parent, `${logicalId}/${path}`));
  }
}
