import { Eye, PenLine, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Brand } from '../shell/Brand';
import { LanguageChoice } from '../shell/preferences';
import { useTitle } from '../ui/Page';
import { useSessionText } from './text';
import './entrance.css';

/** The page around every form that comes before a sign-in. */
export function Entrance({ title, children }: { title: string; children: ReactNode }) {
  const t = useSessionText();
  useTitle(title);
  return (
    <div className="entrance">
      <header>
        <Brand />
        <div className="entrance-pitch">
          <p>{t('motto')}</p>
          <ul>
            <li>
              <Eye />
              {t('promise.read')}
            </li>
            <li>
              <PenLine />
              {t('promise.confirm')}
            </li>
            <li>
              <ScrollText />
              {t('promise.record')}
            </li>
          </ul>
        </div>
      </header>
      <main>
        <div className="entrance-language">
          <LanguageChoice />
        </div>
        <div className="entrance-form">
          <h1>{title}</h1>
          {children}
        </div>
      </main>
    </div>
  );
}
