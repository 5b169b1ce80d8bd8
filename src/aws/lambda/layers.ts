import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { invalid } from './errors.ts';
import type { FunctionVersion, LayerVersion } from './model.ts';

const MAX_LAYERS = 5;
const VERSION_ARN = /^arn:[a-z-]+:lambda:([a-z0-9-]+):(\d{12}):layer:[\w-]+:\d+$/;

export type NewLayerVersion = Pick<LayerVersion, 'code' | 'description' | 'compatibleRuntimes'>;

export class Layers {
  private readonly versions: Collection<LayerVersion>;
  /** A version's number is never used again. */
  private readonly lastVersions: Collection<number>;

  constructor(private readonly context: ServiceContext) {
    this.versions = context.store.collection('lambda.layer-versions');
    this.lastVersions = context.store.collection('lambda.last-layer-versions');
  }

  arnOf(region: string, nameOrArn: string): string {
    if (nameOrArn.startsWith('arn:')) return nameOrArn;
    return arn({ service: 'lambda', region, account: this.context.accountId, resource: `layer:${nameOrArn}` });
  }

  find(versionArn: string): LayerVersion | undefined {
    return this.versions.get('', versionArn);
  }

  all(): LayerVersion[] {
    return this.versions.list('');
  }

  publish(region: string, nameOrArn: string, content: NewLayerVersion): LayerVersion {
    const name = nameOrArn.split(':').at(-1)!;
    checkLimits('ValidationException', 'layerName', name, { min: 1, max: 140, pattern: '[a-zA-Z0-9-_]+' });
    const version = (this.lastVersions.get(region, name) ?? 0) + 1;
    const versionArn = `${this.arnOf(region, name)}:${version}`;
    const layer = { ...content, region, name, version, arn: versionArn, createdAt: Date.now() };
    this.lastVersions.put(region, name, version);
    this.versions.put('', versionArn, layer);
    return layer;
  }

  delete(versionArn: string): void {
    this.versions.delete('', versionArn);
  }

  /** Finds the layers that a function names. It may keep those that it `had`, even if they have been deleted. */
  resolve(region: string, arns: string[], had: FunctionVersion['layers'] = []): FunctionVersion['layers'] {
    if (arns.length > MAX_LAYERS) throw invalid(`Cannot reference more than ${MAX_LAYERS} layers.`);
    return arns.map((layerArn) => {
      const [, layerRegion, account] = VERSION_ARN.exec(layerArn) ?? [];
      if (!account) throw invalid(`Layer version ${layerArn} does not exist.`, "A layer's ARN ends in its version.");
      if (layerRegion !== region) throw invalid('Layers are not in the same region as the function.');
      if (account !== this.context.accountId) return { arn: layerArn };
      const code = this.find(layerArn)?.code ?? had.find((each) => each.arn === layerArn)?.code;
      if (!code) throw invalid(`Layer version ${layerArn} does not exist.`);
      return { arn: layerArn, code };
    });
  }
}
