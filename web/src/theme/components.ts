import { theme, type ThemeConfig } from 'antd';
import { palettes, type Scheme } from './palette';

/** Dresses antd's components in the palette. */
export function componentTheme(scheme: Scheme): ThemeConfig {
  const colour = palettes[scheme];
  const base = scheme === 'dark' ? theme.darkAlgorithm : theme.defaultAlgorithm;
  const onInk = { colorTextLightSolid: colour.onInk, colorWhite: colour.onInk };
  return {
    // The base algorithm derives shades from seeds; the palette already names them.
    algorithm: (seed) => ({
      ...base(seed),
      colorPrimary: colour.ink,
      colorPrimaryHover: colour.inkSoft,
      colorPrimaryActive: colour.ink,
      colorPrimaryBg: colour.wash,
      colorPrimaryBgHover: colour.line,
      colorPrimaryBorder: colour.link,
      colorLink: colour.link,
      colorInfo: colour.link,
      colorInfoBg: colour.linkWash,
      colorInfoBorder: colour.linkWash,
      colorSuccess: colour.good,
      colorSuccessBg: colour.goodWash,
      colorSuccessBorder: colour.goodWash,
      colorWarning: colour.warn,
      colorWarningBg: colour.warnWash,
      colorWarningBorder: colour.warnWash,
      colorError: colour.bad,
      colorErrorHover: colour.bad,
      colorErrorActive: colour.bad,
      colorErrorBg: colour.badWash,
      colorErrorBorder: colour.badWash,
      colorText: colour.ink,
      colorTextSecondary: colour.inkSoft,
      colorTextTertiary: colour.inkFaint,
      colorBgMask: scheme === 'dark' ? 'rgb(0 0 0 / 60%)' : 'rgb(33 30 24 / 32%)',
      colorBgLayout: colour.paper,
      colorBgContainer: colour.sheet,
      colorBgElevated: colour.sheet,
      colorBorder: colour.lineStrong,
      colorBorderSecondary: colour.line,
    }),
    token: {
      fontFamily: 'var(--sans)',
      fontFamilyCode: 'var(--mono)',
      borderRadius: 7,
      controlHeight: 36,
      controlHeightSM: 28,
      lineWidthFocus: 2,
      colorTextPlaceholder: colour.inkFaint,
      controlOutline: colour.wash,
      motion: !matchMedia('(prefers-reduced-motion: reduce)').matches,
    },
    components: {
      Button: {
        primaryColor: colour.onInk,
        dangerColor: colour.onInk,
        fontWeight: 500,
        primaryShadow: 'none',
        defaultShadow: 'none',
        dangerShadow: 'none',
      },
      Checkbox: onInk,
      Radio: { ...onInk, buttonSolidCheckedColor: colour.onInk },
      Switch: { ...onInk, handleBg: colour.onInk },
      DatePicker: onInk,
      Form: { itemMarginBottom: 18, verticalLabelPadding: '0 0 4px' },
      Segmented: { trackBg: colour.wash, itemSelectedBg: scheme === 'dark' ? colour.lineStrong : colour.sheet },
      Table: {
        headerBg: colour.sheet,
        headerColor: colour.inkFaint,
        headerSplitColor: 'transparent',
        rowHoverBg: colour.paper,
      },
    },
  };
}
