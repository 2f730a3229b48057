import type { Root } from 'mdast';
import { findAndReplace } from 'mdast-util-find-and-replace';
import type { ReactNode } from 'react';
import ReactMarkdown, { type Components, defaultUrlTransform, type Options } from 'react-markdown';
import remarkCjkFriendly from 'remark-cjk-friendly';
import remarkGfm from 'remark-gfm';
import { RecordLink } from '../app/RecordLink';
import { Scroller } from '../ui/Value';
import { Citation } from './Sources';
import './markdown.css';

/** Turns [1], [1, 2] and [1.2], which is a passage of a source, into cite elements, outside code and links. */
function remarkCitations() {
  const cite = (value: string) => ({
    type: 'emphasis' as const,
    data: { hName: 'cite' },
    children: [{ type: 'text' as const, value }],
  });
  return (tree: Root) =>
    findAndReplace(
      tree,
      [
        /[[【](\d{1,4}(?:\.\d{1,5})?(?:\s*[,，]\s*\d{1,4}(?:\.\d{1,5})?)*)[\]】]/g,
        (_: string, numbers: string) => numbers.split(/\s*[,，]\s*/).map(cite),
      ],
      {
        ignore: ['link', 'linkReference'],
      },
    );
}

function hostOf(address: string) {
  try {
    const { protocol, host } = new URL(address);
    return protocol === 'https:' || protocol === 'http:' ? host : undefined;
  } catch {
    return undefined;
  }
}

const isReference = (address: string) => address.startsWith('k3://');

const safeAddress = (address: string) => (isReference(address) ? address : defaultUrlTransform(address));

/** A link names its host, since the model chose both its words and where it leads. */
function Link({ href = '', children }: { href?: string; children?: ReactNode }) {
  if (isReference(href)) return <RecordLink href={href}>{children}</RecordLink>;
  const host = hostOf(href);
  if (!host) return children;
  return (
    <>
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
      {children !== href && <span className="faint"> ({host})</span>}
    </>
  );
}

// Markdown that closes ** after Chinese punctuation needs the second plugin.
const plugins = [
  [remarkGfm, { singleTilde: false }],
  remarkCjkFriendly,
  remarkCitations,
] satisfies Options['remarkPlugins'];

// Raw HTML is shown as text, and an image as its description: fetching one would tell its host what was read.
const components: Components = {
  a: Link,
  img: ({ alt }) => alt,
  table: ({ children }) => <Scroller>{children}</Scroller>,
  pre: ({ children }) => (
    <pre className="raw" tabIndex={0}>
      {children}
    </pre>
  ),
  cite: ({ children }) => {
    const [number = 0, passage] = typeof children === 'string' ? children.split('.').map(Number) : [];
    return <Citation number={number} passage={passage} />;
  },
  h1: 'h3',
  h2: 'h3',
};

export function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={plugins} components={components} urlTransform={safeAddress}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
