import { type ReactNode, useId } from 'react';
import type { ParameterField } from '../../protocol/console.ts';
import { MASK } from '../../protocol/mask.ts';
import type { Draft } from './draft.ts';

interface Props {
  draft: Draft;
  fields: ParameterField[];
  onChange: (changes: Partial<Draft>) => void;
}

const SUPPLIED = /AWS::EC2::(KeyPair::KeyName|VPC::Id|Subnet::Id)/;

export function Fields({ draft, fields, onChange }: Props): ReactNode {
  const given = new Map(Object.entries(draft.parameters));
  const give = (name: string, value: string | undefined): void => {
    if (value === undefined) given.delete(name);
    else given.set(name, value);
    onChange({ parameters: Object.fromEntries(given) });
  };
  return (
    <>
      <div className="row">
        <label className="field grows">
          Stack name
          <input
            required
            pattern="[A-Za-z][A-Za-z0-9\-]*"
            title="Letters, digits and hyphens, starting with a letter"
            maxLength={128}
            value={draft.name}
            onChange={({ target }) => onChange({ name: target.value.trim() })}
          />
        </label>
        <label className="field">
          Region
          <input
            required
            size={12}
            value={draft.region}
            onChange={({ target }) => onChange({ region: target.value.trim() })}
          />
        </label>
      </div>
      <label className="row">
        <input type="checkbox" checked={draft.keep} onChange={({ target }) => onChange({ keep: target.checked })} />
        Turn rollback off, so that a failed guest stays
      </label>
      {fields.length > 0 && <h2>Parameters</h2>}
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          given={given.get(field.name)}
          onGive={(value) => give(field.name, value)}
        />
      ))}
    </>
  );
}

/** Only what the user has touched is sent, so a masked value is never sent back as if it were the real one. */
function Field(props: { field: ParameterField; given?: string; onGive: (value?: string) => void }): ReactNode {
  const { field, given, onGive } = props;
  const { name, type, description, noEcho, initial, allowedValues, suggestions } = field;
  const id = useId();
  const isSupplied = initial === undefined && SUPPLIED.test(type);
  const isMasked = initial?.includes(MASK) === true;
  const value = given ?? (isMasked ? '' : (initial ?? ''));
  const common = { id, value, 'aria-describedby': `${id}-help` };
  const give = (entered: string): void => onGive(entered === '' && (isMasked || isSupplied) ? undefined : entered);
  return (
    <div className="field">
      <span className="row">
        <label htmlFor={id} className="grows">
          {name}
        </label>
        <span className="muted clipped">{type}</span>
      </span>
      {allowedValues && !/List/.test(type) ? (
        <select {...common} onChange={({ target }) => give(target.value)}>
          {!allowedValues.includes(value) && <option disabled>{value}</option>}
          {allowedValues.map((each) => (
            <option key={each} value={each}>
              {each}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...common}
          type={noEcho ? 'password' : 'text'}
          autoComplete={noEcho ? 'new-password' : 'off'}
          list={`${id}-values`}
          placeholder={
            isMasked ? 'Leave empty to keep its value' : isSupplied ? 'Leave empty to have one supplied' : ''
          }
          onChange={({ target }) => give(target.value)}
        />
      )}
      <datalist id={`${id}-values`}>
        {suggestions.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      <small id={`${id}-help`} className="muted">
        {description}
      </small>
    </div>
  );
}
