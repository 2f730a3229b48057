import { type ReactNode, useEffect } from 'react';
import './ui.css';

/** Names the browser's tab. */
export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Countersign`;
  }, [title]);
}

interface PageProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** For tables. The default width suits reading. */
  wide?: boolean;
  children?: ReactNode;
}

function Header({ as: Heading, title, description, actions }: PageProps & { as: 'h1' | 'h2' }) {
  return (
    <header className="page-header">
      <div>
        <Heading>{title}</Heading>
        {description && <p>{description}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </header>
  );
}

export function Page({ wide, children, ...header }: PageProps) {
  useTitle(header.title);
  return (
    <div className={wide ? 'page page-wide' : 'page'}>
      <Header as="h1" {...header} />
      {children}
    </div>
  );
}

/** One titled sheet of a page. */
export function Section({ children, ...header }: Omit<PageProps, 'wide'>) {
  return (
    <section className="section sheet" aria-label={header.title}>
      <Header as="h2" {...header} />
      {children}
    </section>
  );
}
