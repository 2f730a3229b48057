import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Select } from 'antd';
import { useState } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { Loaded } from '../../ui/states';
import { Operation } from '../capabilities/badges';
import { addressOf, type Detail, getCapability, listAll } from '../capabilities/queries';
import { Labelled } from '../kit/fields';
import { BindingField, type Source } from './BindingField';
import { neededBy, rankReads, suggestBindings } from './suggest';
import { useReviewText } from './text';

type BoundRead = Pick<Schemas['Preview'], 'read' | 'arguments'>;

interface Props {
  write: Detail;
  value: BoundRead | undefined;
  onChange: (value: BoundRead | undefined) => void;
  /** Offers the read that seems to show the write's record. */
  suggest?: boolean;
  /** An undo picks a write. */
  risk?: 'read' | 'write';
  sources?: Source[];
}

/** Chooses one of the connection's reads or writes, and binds its arguments. */
export function ReadPicker({ write, value, onChange, suggest, risk = 'read', sources }: Props) {
  const t = useReviewText();
  const query = useQuery({
    queryKey: ['admin', 'reads', write.connection, risk],
    queryFn: () => listAll({ connection: write.connection, risk }),
  });
  const { reads, suggested } = rankReads(write, query.data ?? []);
  const choose = useMutation({
    mutationFn: getCapability,
    onSuccess: (read) => onChange({ read: read.code, arguments: suggestBindings(write, read) }),
  });
  return (
    <>
      <Labelled label={t(risk === 'read' ? 'read.label' : 'read.write')}>
        <Select
          allowClear
          showSearch={{ optionFilterProp: ['label', 'value', 'operation'] }}
          loading={query.isPending || choose.isPending}
          placeholder={t('read.none')}
          options={reads.map(({ code, title, operation }) => ({ value: code, label: title, operation }))}
          optionRender={({ data }) => (
            <>
              {data.label} <Operation>{data.operation}</Operation>
            </>
          )}
          value={value?.read}
          onChange={(code?: string) => (code ? choose.mutate(code) : onChange(undefined))}
        />
      </Labelled>
      <Problem error={query.error ?? choose.error} />
      {suggest && suggested && !value && (
        <Note
          tone="info"
          action={
            <Button size="small" onClick={() => choose.mutate(suggested.code)}>
              {t('read.use')}
            </Button>
          }
        >
          <p>{t('read.suggestion', { title: suggested.title })}</p>
          <Operation>{suggested.operation}</Operation>
        </Note>
      )}
      {value && <Bindings key={value.read} sources={sources} write={write} value={value} onChange={onChange} />}
    </>
  );
}

function Bindings({ write, sources, value, onChange }: Props & { value: BoundRead }) {
  const t = useReviewText();
  const roleNames = useRoleNames();
  const query = useQuery({ queryKey: ['admin', 'read', value.read], queryFn: () => getCapability(value.read) });
  const bound = new Map(Object.entries(value.arguments ?? {}));
  const [optional, setOptional] = useState([...bound.keys()]);

  function bind(name: string, binding: Schemas['Binding'] | undefined) {
    const entries = [...new Map<string, typeof binding>(bound).set(name, binding)];
    onChange({ ...value, arguments: Object.fromEntries(entries.flatMap(([name, one]) => (one ? [[name, one]] : []))) });
  }

  return (
    <Loaded query={query}>
      {(read) => {
        const needed = neededBy(read);
        const shown = [...new Set([...needed, ...optional])];
        const others = read.arguments.filter((name) => !shown.includes(name));
        const open = (
          <Link to={addressOf(read.code)} target="_blank">
            {t('read.open')}
          </Link>
        );
        return (
          <>
            {read.status !== 'published' && (
              <Note tone="warn" action={open}>
                {t(read.review.risk === 'read' ? 'read.unpublished' : 'read.writeUnpublished')}
              </Note>
            )}
            {read.review.roles && (
              <Note tone="warn" action={open}>
                {t('read.limited', { roles: roleNames(read.review.roles) })}
              </Note>
            )}
            <div className="pair">
              {shown.map((name) => (
                <BindingField
                  key={name}
                  label={t(read.review.risk === 'read' ? 'read.argument' : 'read.writeArgument', { name })}
                  hint={needed.includes(name) && !bound.has(name) ? t('read.missing') : undefined}
                  none={t('read.unbound')}
                  write={write}
                  sources={sources}
                  value={bound.get(name)}
                  onChange={(binding) => bind(name, binding)}
                />
              ))}
              {others.length > 0 && (
                <Labelled label={t('read.addArgument')}>
                  <Select<string | null>
                    showSearch
                    options={others.map((name) => ({ value: name }))}
                    value={null}
                    onChange={(name) => name && setOptional([...optional, name])}
                  />
                </Labelled>
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
