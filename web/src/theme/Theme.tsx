import { App, ConfigProvider } from 'antd';
import en from 'antd/es/locale/en_GB';
import zh from 'antd/es/locale/zh_CN';
import { createContext, type ReactNode, use, useLayoutEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { useLanguage } from '../i18n';
import { componentTheme } from './components';
import { palettes, type Scheme } from './palette';
import './base.css';

export const themeChoices = ['light', 'dark', 'system'] as const;
type Choice = (typeof themeChoices)[number];

const storageKey = 'countersign.theme';
const systemDark = matchMedia('(prefers-color-scheme: dark)');

function watchSystem(changed: () => void) {
  systemDark.addEventListener('change', changed);
  return () => systemDark.removeEventListener('change', changed);
}

const ChoiceContext = createContext<[Choice, (choice: Choice) => void]>(['system', () => undefined]);

export const useThemeChoice = () => use(ChoiceContext);

const SchemeContext = createContext<Scheme>('light');

/** What the choice comes to. */
export const useScheme = () => use(SchemeContext);

export function Theme({ children }: { children: ReactNode }) {
  const [choice, setChoice] = useState(
    () => themeChoices.find((name) => name === localStorage.getItem(storageKey)) ?? 'system',
  );
  const system = useSyncExternalStore(watchSystem, () => (systemDark.matches ? 'dark' : 'light'));
  const scheme = choice === 'system' ? system : choice;
  const theme = useMemo(() => componentTheme(scheme), [scheme]);

  useLayoutEffect(() => {
    const { style } = document.documentElement;
    style.colorScheme = scheme;
    for (const [name, colour] of Object.entries(palettes[scheme])) {
      style.setProperty(`--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`, colour);
    }
  }, [scheme]);

  function choose(next: Choice) {
    localStorage.setItem(storageKey, next);
    setChoice(next);
  }

  return (
    <ChoiceContext value={[choice, choose]}>
      <ConfigProvider
        theme={theme}
        locale={{ en, zh }[useLanguage()]}
        button={{ autoInsertSpace: false }}
        wave={{ disabled: true }}
      >
        <SchemeContext value={scheme}>
          <App>{children}</App>
        </SchemeContext>
      </ConfigProvider>
    </ChoiceContext>
  );
}
