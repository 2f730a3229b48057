import { expect, type Page } from '@playwright/test';

export const composer = (page: Page) => page.getByRole('textbox', { name: 'Message' });
export const messages = (page: Page) => page.getByRole('region', { name: 'Messages' });

export async function say(page: Page, text: string) {
  await composer(page).fill(text);
  await expect(page.getByRole('button', { name: 'Send' })).toBeEnabled();
  await composer(page).press('Enter');
}

export async function pickCapability(page: Page, search: string) {
  await page.getByRole('button', { name: 'Run a capability' }).click();
  await page.getByLabel('Search capabilities').fill(search);
  await page.getByRole('dialog').getByRole('button', { name: search }).click();
}
