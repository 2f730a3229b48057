import { AxeBuilder } from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

export async function expectAccessible(page: Page, within = 'html') {
  // Describing every element that passes is most of axe's work.
  const axe = new AxeBuilder({ page }).options({ resultTypes: ['violations'] });
  const { violations } = await axe.include(within).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(
    serious.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary ?? ''}`),
    ),
  ).toEqual([]);
}

/** Only tables and raw JSON may scroll sideways, each by itself. */
export async function expectNoSidewaysScrolling(page: Page) {
  const scrolling = () =>
    page.evaluate(() =>
      [...document.querySelectorAll('html, body *:not(.records, pre, input, textarea, .ant-table *)')]
        .filter((element) => element === document.documentElement || getComputedStyle(element).overflowX === 'auto')
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => `${element.tagName}.${element.className}`),
    );
  await expect.poll(scrolling).toEqual([]);
}
