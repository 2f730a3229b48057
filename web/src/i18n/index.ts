// Each feature keeps its words in a text.ts beside it, which is loaded with it.
import i18next, { type TFunction } from 'i18next';
import { initReactI18next, useTranslation } from 'react-i18next';

export const languages = { zh: '中文', en: 'English' };
export type Language = keyof typeof languages;

/** Each text file adds its English here, which makes its keys known to the compiler. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled by declaration merging
export interface Namespaces {}

declare module 'i18next' {
  interface CustomTypeOptions {
    resources: Namespaces;
  }
}

/** The same keys as the English. Chinese has no singular. */
export type Chinese<English> = {
  [Key in keyof English as Key extends `${string}_one` ? never : Key]: English[Key] extends string
    ? string
    : Chinese<English[Key]>;
};

const storageKey = 'countersign.language';

i18next.on('languageChanged', (language) => {
  document.documentElement.lang = language === 'zh' ? 'zh-CN' : 'en';
});

void i18next.use(initReactI18next).init({
  lng: (localStorage.getItem(storageKey) ?? navigator.language).startsWith('zh') ? 'zh' : 'en',
  resources: {},
  initAsync: false,
  interpolation: { escapeValue: false }, // React escapes
});

export function setLanguage(language: Language) {
  localStorage.setItem(storageKey, language);
  void i18next.changeLanguage(language);
}

export const useLanguage = () => useTranslation().i18n.language as Language;

/** Registers a feature's words, and returns the hook that gives its `t`. */
export function defineText<Name extends keyof Namespaces>(
  name: Name,
  en: Namespaces[Name],
  zh: Chinese<Namespaces[Name]>,
) {
  i18next.addResourceBundle('en', name, en).addResourceBundle('zh', name, zh);
  return function useText() {
    return useTranslation(name).t as TFunction<Name>;
  };
}
