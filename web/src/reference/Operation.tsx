import { type ReactNode, useState } from 'react';
import { toJson } from '../api/json';
import { Copyable } from '../ui/Copyable';
import { Badge, type Tone } from '../ui/Note';
import { exampleOf, objectOf, type Operation, type Schema, type Schemas, shortPath, typeOf } from './description';
import { useReferenceText } from './text';

const tones: Record<string, Tone> = { GET: 'info', POST: 'good', DELETE: 'bad' };

interface FoldProps {
  summary: ReactNode;
  id?: string;
  children: ReactNode;
}

const scrollTo = (element: HTMLElement | null) => element?.scrollIntoView();

/** Draws its content only while it is open, since schemas are many and may contain themselves. */
function Fold({ summary, id, children }: FoldProps) {
  const [linked] = useState(() => !!id && location.hash === `#${id}`);
  const [open, setOpen] = useState(linked);
  return (
    <details
      id={id}
      ref={linked ? scrollTo : undefined}
      open={open}
      onToggle={(event) => {
        event.stopPropagation();
        setOpen(event.currentTarget.open);
      }}
    >
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

interface FieldProps {
  name: string;
  schema: Schema;
  schemas: Schemas;
  required?: boolean;
}

function Field({ name, schema, schemas, required }: FieldProps) {
  const t = useReferenceText();
  const choices = schema.enum ?? schema.items?.enum;
  const heading = (
    <>
      <code>{name}</code> <span className="reference-type">{typeOf(schema)}</span>{' '}
      {required && <Badge>{t('required')}</Badge>}
      <span className="reference-about">
        {schema.description} {choices && <code>{choices.join(' | ')}</code>}{' '}
        {schema.maximum !== undefined && t('atMost', { value: schema.maximum })}{' '}
        {schema.default !== undefined && t('default', { value: schema.default })}
      </span>
    </>
  );
  return (
    <li>
      {objectOf(schema, schemas) ? (
        <Fold summary={heading}>
          <Fields schema={schema} schemas={schemas} />
        </Fold>
      ) : (
        heading
      )}
    </li>
  );
}

export function Fields({ schema, schemas }: { schema: Schema; schemas: Schemas }) {
  const { properties = {}, required = [] } = objectOf(schema, schemas) ?? {};
  return (
    <ul className="reference-fields">
      {Object.entries(properties).map(([name, field]) => (
        <Field key={name} name={name} schema={field} schemas={schemas} required={required.includes(name)} />
      ))}
    </ul>
  );
}

function curlOf({ method, path, requestBody, parameters = [], 'x-access': access }: Operation, schemas: Schemas) {
  const body = requestBody?.content['application/json']?.schema;
  const query = parameters.filter((p) => p.in === 'query' && p.required).map(({ name }) => `${name}=…`);
  // The gate refuses a token most of what it decides, and a browser none of it.
  const inPerson = access.endsWith('in-person') || access === 'gated';
  return [
    `curl${method === 'GET' ? '' : ` -X ${method}`}`,
    `'${document.baseURI}${path.slice(1)}${query.length ? `?${query.join('&')}` : ''}'`,
    access !== 'public' && (inPerson ? '-b cookies' : '-H "Authorization: Bearer $TOKEN"'),
    body && `--json '${toJson(exampleOf(body, schemas))}'`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function OperationFold({ operation, schemas }: { operation: Operation; schemas: Schemas }) {
  const t = useReferenceText();
  const { method, path, summary, operationId, parameters, requestBody, responses } = operation;
  const parts = [
    { title: t('body'), content: requestBody?.content },
    ...Object.entries(responses)
      .filter(([status]) => status !== 'default')
      .map(([status, { description, content = {} }]) => ({ title: `${status} ${description}`, content })),
  ];
  return (
    <Fold
      id={operationId}
      summary={
        <>
          <Badge tone={tones[method] ?? 'warn'}>{method}</Badge> <code>{shortPath(path)}</code>
          <span className="reference-about" lang="en">
            {summary}
          </span>
        </>
      }
    >
      <div className="reference-operation">
        <p>
          {t(`access.${operation['x-access']}`)} <a href={`${location.pathname}#${operationId}`}>#{operationId}</a>
        </p>
        <Copyable text={curlOf(operation, schemas)} />
        {parameters && (
          <div>
            <h3>{t('parameters')}</h3>
            <ul className="reference-fields">
              {parameters.map(({ name, schema, required }) => (
                <Field key={name} name={name} schema={schema} schemas={schemas} required={required} />
              ))}
            </ul>
          </div>
        )}
        {parts.map(
          ({ title, content }) =>
            content && (
              <div key={title}>
                <h3>{title}</h3>
                {Object.entries(content).map(([mediaType, { schema = {} }]) => (
                  <div key={mediaType}>
                    <span className="reference-type">
                      {mediaType}: {typeOf(schema)}
                    </span>
                    <Fields schema={schema} schemas={schemas} />
                  </div>
                ))}
              </div>
            ),
        )}
      </div>
    </Fold>
  );
}
