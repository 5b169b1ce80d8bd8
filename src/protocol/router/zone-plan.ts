/** A hosted zone as a resolver needs it. Names are in lower case, with no final dot. */
export interface ZonePlan {
  name: string;
  isPrivate: boolean;
  records: RecordPlan[];
}

export interface RecordPlan {
  name: string;
  type: string;
  ttl: number;
  values: string[];
  /** The name whose records stand for this one's. */
  alias?: string;
  /** Of several records with one name and type, one is drawn by this. With none, all answer. */
  weight?: number;
}
