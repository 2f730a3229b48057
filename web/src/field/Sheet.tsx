import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import '../proposal/proposal.css';
import './field.css';

interface Props {
  icon: LucideIcon;
  title: string;
  /** A badge that says how it stands. */
  state?: ReactNode;
  children: ReactNode;
}

/** The frame of something to fill in or choose from, in a conversation or a preview. */
export function Sheet({ icon: Icon, title, state, children }: Props) {
  return (
    <section className="proposal sheet field-sheet" aria-label={title}>
      <div className="proposal-head">
        <strong>
          <Icon />
          {title}
        </strong>
        <span aria-live="polite">{state}</span>
      </div>
      <div className="item">{children}</div>
    </section>
  );
}
