import type { Schemas } from '../../api/client';
import { isList, isRecord, toJson, toText } from '../../api/json';
import { Section } from '../../ui/Page';
import { useReviewText } from './text';

interface Difference {
  path: string[];
  approved: unknown;
  current: unknown;
}

/** A list of named things is compared by name, so that adding one does not make all that follow differ. */
function partsOf(value: unknown) {
  if (isRecord(value)) return new Map(Object.entries(value));
  if (!isList(value) || !value.every(isRecord)) return undefined;
  const byName = new Map(value.map((part, index) => [toText(part.argument ?? part.name ?? index), part]));
  return byName.size === value.length ? byName : new Map(value.map((part, index) => [String(index), part]));
}

function differences(approved: unknown, current: unknown, path: string[] = []): Difference[] {
  const [before, after] = [partsOf(approved), partsOf(current)];
  if (!before || !after || isList(approved) !== isList(current)) {
    return toJson(approved) === toJson(current) ? [] : [{ path, approved, current }];
  }
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) =>
    differences(before.get(name), after.get(name), [...path, name]),
  );
}

interface Props {
  approved: Schemas['Pin'];
  current: Schemas['Pin'];
  /** Shows nothing if nothing differs. */
  quiet: boolean;
}

export function Diff({ approved, current, quiet }: Props) {
  const t = useReviewText();
  const found = differences(approved, current);
  if (quiet && found.length === 0) return null;
  return (
    <Section title={t('diff.title')} description={t(found.length > 0 ? 'diff.description' : 'diff.same')}>
      {found.map(({ path, approved, current }) => (
        <Changed
          key={toJson(path)}
          path={path.join(' › ')}
          before={approved}
          after={current}
          labels={[t('diff.approved'), t('diff.current')]}
        />
      ))}
    </Section>
  );
}

/** One value before and after. What was added has no before, and what was removed no after. */
export function Changed(props: { path: string; before: unknown; after: unknown; labels: [string, string] }) {
  const { path, before, after, labels } = props;
  return (
    <div className="difference">
      <code>{path}</code>
      {before !== undefined && (
        <del>
          <small>{labels[0]}</small> <pre>{toJson(before, 2)}</pre>
        </del>
      )}
      {after !== undefined && (
        <ins>
          <small>{labels[1]}</small> <pre>{toJson(after, 2)}</pre>
        </ins>
      )}
    </div>
  );
}
