const [form, problem, list] = ['form', '[role=alert]', 'ul'].map((selector) => document.querySelector(selector));
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function request(url, body) {
  const response = await k3.fetch(url, {
    headers: { Accept: 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// A page's address is also where its records are read: /tasks?done=false, or /tasks/01.
async function draw() {
  const reply = await request(location.pathname === '/' ? '/tasks' : location.href);
  list.replaceChildren(...(reply.items ?? [reply]).map(row));
  k3.present({
    selection: reply.items ? [] : [{ type: 'task', id: reply.id, fields: reply }],
    form: { op: 'addTask' },
  });
}

function row({ id, title, done }) {
  const box = element('input', { type: 'checkbox', checked: done, ariaLabel: `Done: ${title}` });
  box.onchange = () => save('changeTask', { id, done: box.checked });
  const item = element('li');
  item.append(box, element('a', { href: `/tasks/${encodeURIComponent(id)}`, textContent: title }));
  return item;
}

async function save(op, input) {
  problem.textContent = '';
  await request(`/api/ops/${op}/execute`, { input, idempotencyKey: crypto.randomUUID() });
  await draw();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await save('addTask', { title: form.elements.title.value });
  form.reset();
};
const report = ({ message }) => (problem.textContent = message);
addEventListener('unhandledrejection', ({ reason }) => report(reason));

k3.on('changed', draw);
k3.on('fill', ({ values }) => (form.elements.title.value = values.title ?? ''));
k3.on('context', adopt);
function adopt({ theme }) {
  document.documentElement.style.colorScheme = theme;
}

// Only Countersign's panel can sign this page in.
if (k3.framed) k3.ready.then(adopt).then(draw, report);
else form.replaceWith(element('a', { href: `${k3.home}/apps/APP_ID`, textContent: 'Open this app in Countersign' }));
