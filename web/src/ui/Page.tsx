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

export function Page({ title, description, actions, wide, children }: PageProps) {
  useTitle(title);
  return (
    <div className={wide ? 'page page-wide' : 'page'}>
      <header className="page-header">
        <div>
          <h1>{title}</h1>
          {description && <p>{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

/** One titled sheet of a page. */
export function Section({ title, description, actions, children }: Omit<PageProps, 'wide'>) {
  return (
    <section className="section sheet" aria-label={title}>
      <header className="page-header">
        <div>
          <h2>{title}</h2>
          {description && <p>{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}
