import { Button } from 'antd';
import { FileText, Globe } from 'lucide-react';
import { useState } from 'react';
import { isList, isRecord, toText } from '../api/json';
import { Badge, Note } from '../ui/Note';
import { Result } from '../ui/Result';
import { useCommonText } from '../ui/text';
import { Scroller } from '../ui/Value';
import { useKnowledgeText } from './text';
import './knowledge.css';

type Fields = Record<string, unknown>;

const textOf = (value: unknown) => (value === undefined ? '' : toText(value));

interface Props {
  /** Empty for an attachment. */
  capability: string;
  result: unknown;
  /** The number of the passage that an answer cites. */
  cited?: number;
}

/** What was read: passages and web pages as such, and anything else as records. */
export function Reading({ capability, result, cited }: Props) {
  if (isRecord(result)) {
    const { passages, results, file, pagesWithoutText } = result;
    if ((capability === 'knowledge_search' || capability === '') && isList(passages) && passages.every(isRecord))
      return <Passages passages={passages} file={textOf(file)} unread={Number(pagesWithoutText ?? 0)} cited={cited} />;
    if (capability === 'web_search' && isList(results) && results.every(isRecord)) return <WebPages pages={results} />;
  }
  return <Result value={result} />;
}

const passagesPerStep = 20;

function Passages(props: { passages: Fields[]; file: string; unread: number; cited?: number }) {
  const { passages, file, unread, cited } = props;
  const t = useKnowledgeText();
  const common = useCommonText();
  const chosen = cited ? passages[cited - 1] : undefined;
  const [limit, setLimit] = useState(chosen ? 0 : passagesPerStep);
  const others = passages.filter((passage) => passage !== chosen);
  return (
    <div className="passages">
      {passages.length === 0 && <Note>{t('noPassages')}</Note>}
      {unread > 0 && <Note tone="warn">{t('unread', { count: unread })}</Note>}
      {cited !== undefined && !chosen && <Note tone="warn">{t('noSuchPassage', { number: cited })}</Note>}
      {chosen && <Passage cited passage={chosen} file={file} />}
      {others.slice(0, limit).map((passage) => (
        <Passage key={textOf(passage.passage)} passage={passage} file={file} />
      ))}
      {others.length > limit && (
        <Button type="text" block onClick={() => setLimit(limit + passagesPerStep)}>
          {limit === 0 ? t('others') : common('more')} ({others.length - limit})
        </Button>
      )}
    </div>
  );
}

function Passage({ passage, file, cited }: { passage: Fields; file: string; cited?: boolean }) {
  const t = useKnowledgeText();
  const document = textOf(passage.document) || file;
  const place = [
    textOf(passage.heading),
    passage.page !== undefined && t('page', { page: textOf(passage.page) }),
    passage.sheet !== undefined && t('sheet', { sheet: textOf(passage.sheet) }),
    passage.rows !== undefined && t('rows', { rows: textOf(passage.rows) }),
  ].filter(Boolean);
  return (
    <article className="passage sheet" data-cited={cited} aria-label={[document, ...place].join(' · ')}>
      <header>
        <FileText />
        <strong>{document}</strong>
        <span className="faint">{place.join(' · ')}</span>
        {cited && <Badge tone="info">{t('cited')}</Badge>}
      </header>
      <PassageText text={textOf(passage.text)} />
    </article>
  );
}

/** A passage is plain text, which may end in the rows of a table. */
function PassageText({ text }: { text: string }) {
  const lines = text.split('\n');
  const firstRow = 1 + lines.findLastIndex((line) => !line.startsWith('| ') || !line.endsWith(' |'));
  return (
    <>
      {firstRow > 0 && <p>{lines.slice(0, firstRow).join('\n')}</p>}
      {firstRow < lines.length && <Rows lines={lines.slice(firstRow)} />}
    </>
  );
}

function Rows({ lines }: { lines: string[] }) {
  return (
    <Scroller>
      <tbody>
        {lines.map((line, row) => (
          <tr key={row}>
            {line
              .slice(2, -2)
              .split(' | ')
              .map((cell, column) => (
                <td key={column}>{cell.replaceAll('\\|', '|')}</td>
              ))}
          </tr>
        ))}
      </tbody>
    </Scroller>
  );
}

function WebPages({ pages }: { pages: Fields[] }) {
  const t = useKnowledgeText();
  return (
    <div className="passages">
      <Note>{t(pages.length === 0 ? 'noPages' : 'fromTheWeb')}</Note>
      {pages.map(({ title, url, snippet }, index) => {
        const address = /^https?:/i.test(textOf(url)) ? URL.parse(textOf(url)) : null;
        return (
          <article key={index} className="passage sheet">
            <header>
              <Globe />
              <a href={address?.href} target="_blank" rel="noreferrer">
                {textOf(title)}
              </a>
              <span className="faint">{address?.host}</span>
            </header>
            <p>{textOf(snippet)}</p>
          </article>
        );
      })}
    </div>
  );
}
