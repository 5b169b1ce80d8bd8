import type { Sources, VisitorSources } from '../diagnose/collect/sources.ts';
import type { Home } from '../lib/home.ts';
import type { CfnHupPrompts } from './guests/cfn-hup-prompts.ts';

// These types name the parts of the server that operations take.

/** What it takes to wait for a stack's guests, and to bring them in line with it. */
export interface GuestControl extends Sources {
  prompts: CfnHupPrompts;
}

/** What a deployment uses. The home holds the private keys that it supplies. */
export interface Deployer extends GuestControl, VisitorSources {
  home: Home;
}

/** What a plan uses. It touches no guest. */
export type Planner = Pick<Deployer, 'home' | 'services' | 'engine'>;
