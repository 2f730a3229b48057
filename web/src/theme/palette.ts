// Ink on paper, and one seal. The seal's red is kept for the act of countersigning
// and what waits for it. Each colour is also a CSS variable: inkSoft is --ink-soft.

const light = {
  paper: '#faf8f4',
  margin: '#f2efe8',
  sheet: '#ffffff',
  wash: '#ebe7de',
  line: '#e2ddd2',
  lineStrong: '#c6bfb1',
  ink: '#21252b',
  inkSoft: '#4f545c',
  inkFaint: '#63666b',
  onInk: '#fdfcf9',
  link: '#2a5885',
  linkWash: '#eaf0f6',
  seal: '#b23a2b',
  sealText: '#a83426',
  sealWash: '#faeeea',
  good: '#2a6846',
  goodWash: '#e9f3ec',
  warn: '#80560a',
  warnWash: '#fbf2dc',
  bad: '#a52a3a',
  badWash: '#fbecee',
};

const dark: typeof light = {
  paper: '#17191c',
  margin: '#121316',
  sheet: '#1f2226',
  wash: '#2a2d32',
  line: '#2f3339',
  lineStrong: '#4c5159',
  ink: '#e9e6df',
  inkSoft: '#b9b7b1',
  inkFaint: '#9c9b97',
  onInk: '#17191c',
  link: '#93bbe3',
  linkWash: '#1e2a37',
  seal: '#bd4332',
  sealText: '#f0917f',
  sealWash: '#35221f',
  good: '#86c9a1',
  goodWash: '#1b2d24',
  warn: '#e2bb6c',
  warnWash: '#322a19',
  bad: '#f2949e',
  badWash: '#371f24',
};

export const palettes = { light, dark };
export type Scheme = keyof typeof palettes;
