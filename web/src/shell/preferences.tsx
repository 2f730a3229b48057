import { Segmented } from 'antd';
import { type Language, languages, setLanguage, useLanguage } from '../i18n';
import { themeChoices, useThemeChoice } from '../theme/Theme';
import { useShellText } from './text';

export function LanguageChoice() {
  const t = useShellText();
  const options = Object.entries(languages).map(([value, label]) => ({ value: value as Language, label }));
  return <Segmented aria-label={t('language')} options={options} value={useLanguage()} onChange={setLanguage} />;
}

export function ThemeChoice() {
  const t = useShellText();
  const [choice, choose] = useThemeChoice();
  const options = themeChoices.map((value) => ({ value, label: t(`theme.${value}`) }));
  return <Segmented aria-label={t('theme.label')} options={options} value={choice} onChange={choose} />;
}
