import type { Api } from './api';

/** The rows of the sample office's own page, read without Countersign: `301 zhangwei … ¥146.00 draft v1`. */
export async function officeRows(admin: Api) {
  const { items } = await admin.get<{ items: { code: string; baseUrl: string }[] }>('/admin/connections');
  const page = await fetch(new URL('/', items.find(({ code }) => code === 'office')?.baseUrl));
  return (await page.text()).split('<tr>').map((row) => row.replace(/(<[^>]*>|\s)+/g, ' ').trim());
}
