import type { Locator, Page } from '@playwright/test';
import { listen } from './loopback';

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });

/** The dialog or panel on top. */
export const dialog = (page: Page) => page.getByRole('dialog').last();

/** Picks from a drop-down by typing, as someone at a keyboard would. */
export async function pick(select: Locator, typed: string) {
  await select.fill(typed);
  await select
    .page()
    .locator('.ant-select-dropdown:visible .ant-select-item-option-active', { hasText: typed })
    .waitFor();
  await select.press('Enter');
}

const operation = (tag: string, operationId: string, summary: string, more: object = {}) => ({
  tags: [tag],
  operationId,
  summary,
  responses: { 200: { description: 'Done' } },
  ...more,
});
const parameter = (name: string, place: string) => ({
  name,
  in: place,
  required: place === 'path',
  schema: { type: 'string' },
});
const body = (type: string, properties: object) => ({
  requestBody: { content: { [type]: { schema: { type: 'object', properties } } } },
});

/** A small system's description. Its second edition gives one read another argument. */
export const crmDocument = (edition = 1) =>
  JSON.stringify({
    openapi: '3.0.3',
    info: { title: 'Customer book', version: '1' },
    paths: {
      '/customers': {
        get: operation('customers', 'listCustomers', 'List customers', {
          parameters: ['owner', ...(edition > 1 ? ['region'] : [])].map((name) => parameter(name, 'query')),
        }),
      },
      '/customers/{id}': {
        parameters: [parameter('id', 'path')],
        get: operation('customers', 'getCustomer', 'Get a customer'),
        patch: operation(
          'customers',
          'updateCustomer',
          'Change a customer',
          body('application/json', { name: { type: 'string' } }),
        ),
      },
      '/customers/{id}/logo': {
        put: operation('customers', 'setLogo', 'Set a logo', {
          parameters: [{ $ref: '#/components/parameters/missing' }],
        }),
      },
      '/refunds': { post: operation('money', 'refund', 'Refund a payment') },
    },
  });

/** The system behind that description. It ignores the owner that it is asked for, and keeps what it is sent. */
export async function startCrm() {
  const requests: string[] = [];
  const list = [
    { id: '1', name: 'Birch Bakery', owner: 'A1', phone: '555-0101' },
    { id: '2', name: 'Cedar Cycles', owner: 'L7', phone: '555-0102' },
  ];
  const server = await listen(({ method = '', url = '', headers }, _, response) => {
    requests.push(`${method} ${url} ${headers.authorization ?? ''}`.trim());
    response.setHeader('Content-Type', 'application/json');
    if (url === '/openapi.json') return response.end(crmDocument());
    return response.end(JSON.stringify(list.find(({ id }) => url === `/customers/${id}`) ?? { list }));
  });
  return { ...server, requests };
}
